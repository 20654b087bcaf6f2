import itertools
import math

import numpy as np
import pytest
from scipy.stats import entropy

from dateline.model.evaluation import metrics


@pytest.mark.parametrize(
    ("ranked", "relevant", "ndcg", "hit"),
    [
        ("abc", "abcd", 1, 1),
        ("xya", "a", 0.5, 1),
        ("xab", "ab", (1 / math.log2(3) + 0.5) / (1 + 1 / math.log2(3)), 1),
        ("aaa", "a", 1, 1),
        ("xyza", "a", 0, 0),
        ("", "a", 0, 0),
        ("a", "", 0, 0),
    ],
)
def test_rankings(ranked, relevant, ndcg, hit):
    assert metrics.ndcg(list(ranked), set(relevant), 3) == pytest.approx(ndcg)
    assert metrics.hit(list(ranked), set(relevant), 3) == hit


def test_mean_kl_agrees_with_scipy():
    counts = np.random.default_rng(0).uniform(0.01, 9, (5, 30))
    expected = np.mean([entropy(p, q) for p, q in itertools.permutations(counts, 2)])
    assert metrics.mean_kl(counts) == pytest.approx(expected)


def test_mean_kl_is_finite():
    assert metrics.mean_kl(np.eye(2)) == pytest.approx(math.log(1e12))
    assert metrics.mean_kl(np.ones((1, 3))) == metrics.mean_kl(np.zeros((2, 3))) == 0


def test_an_interval_is_as_wide_as_its_groups_warrant():
    values = np.random.default_rng(0).normal(size=400)
    mean, low, high = metrics.interval(values, range(400), seed=0)
    assert mean == pytest.approx(values.mean())
    assert (mean - low, high - mean) == pytest.approx([1.96 * values.std() / 20] * 2, rel=0.1)
    # Ten copies of each reader's value are no more evidence than one.
    readers = [f"reader {n}" for n in range(400) for _ in range(10)]
    assert metrics.interval(np.repeat(values, 10), readers, 0) == pytest.approx((mean, low, high))


def test_an_interval_of_little_or_nothing():
    assert metrics.interval([0.5], ["a"], 0) == (0.5, 0.5, 0.5)
    assert metrics.interval([], [], 0) == (0, 0, 0)
