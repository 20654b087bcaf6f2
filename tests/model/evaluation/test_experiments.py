import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from dateline.model.evaluation.experiments import FEWEST_READERS, differences, ratio

TRIALS = 2000


def simulated_arm(random, readers, lift=1.0):
    """Readers differ widely in how often they come, and in how much they then read."""
    feeds = np.ceil(random.lognormal(2, 1.2, readers))
    return random.poisson(feeds * lift * random.gamma(2, 0.25, readers)), feeds


def share_with_a_difference(readers, lifts, trials=TRIALS):
    random = np.random.default_rng(7)
    found = 0
    for _ in range(trials):
        arms = [ratio(*simulated_arm(random, readers, lift)) for lift in lifts]
        found += any(lead.excludes_zero for lead in differences(arms))
    return found / trials


# 0.065 is 5% and three standard errors. With few readers the test errs on the safe side.
@pytest.mark.parametrize(
    ("readers", "arms", "least"), [(6, 2, 0.001), (30, 2, 0.02), (500, 2, 0.035), (200, 4, 0.025)]
)
def test_an_a_a_test_keeps_its_false_positive_rate(readers, arms, least):
    assert least < share_with_a_difference(readers, [1] * arms) < 0.065


def test_counting_feeds_as_independent_would_not():
    random = np.random.default_rng(7)
    found = 0
    for _ in range(200):
        (a, m), (b, n) = (map(np.sum, simulated_arm(random, 500)) for _ in "AA")
        found += abs(a / m - b / n) > 1.96 * math.sqrt(a / m**2 + b / n**2)
    assert found / 200 > 0.4


def test_a_real_difference_is_found():
    assert share_with_a_difference(2000, [1, 1.25], trials=200) > 0.95


def test_an_arms_interval_holds_the_true_rate():
    random = np.random.default_rng(7)
    found = [ratio(*simulated_arm(random, 500)).interval() for _ in range(TRIALS)]
    assert 0.925 < np.mean([low < 0.5 < high for _, low, high in found]) < 0.97


def test_with_one_feed_each_it_is_welchs_t_test():
    a, b = np.array([0, 1, 1, 2, 5, 3]), np.array([4, 2, 7, 7, 9, 1, 6])
    [lead] = differences([ratio(reads, np.ones(len(reads))) for reads in (a, b)])
    expected = stats.ttest_ind(b, a, equal_var=False).confidence_interval()
    assert lead == pytest.approx((b.mean() - a.mean(), *expected))


def test_too_little_data_bounds_nothing():
    plenty = ratio(np.arange(50), np.full(50, 10))
    few = np.arange(FEWEST_READERS - 1)
    for reads, feeds in [(few, few + 1), (np.zeros(99), np.ones(99)), (np.empty(0), np.empty(0))]:
        for arms in ([ratio(reads, feeds), plenty], [plenty, ratio(reads, feeds)]):
            [lead] = differences(arms)
            assert not lead.bounded and not lead.excludes_zero
    assert differences([plenty]) == []


@given(st.lists(st.tuples(st.integers(0, 10**6), st.integers(1, 10**6)), min_size=1, max_size=30))
def test_the_estimate_is_all_reads_over_all_feeds(readers):
    reads, feeds = np.array(readers).T
    value, low, high = ratio(reads, feeds).interval()
    assert low <= value == reads.sum() / feeds.sum() <= high
