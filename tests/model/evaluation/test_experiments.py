import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from dateline.model.evaluation.experiments import FEWEST_READERS, Outcome, Sample, analyse

TRIALS = 2000
CLEAR = {Outcome.BETTER, Outcome.WORSE}


def simulated_arm(random, readers, lift=1.0, who_read=1.0):
    """Readers differ widely in how often they come, and in how much they then read."""
    feeds = np.ceil(random.lognormal(2, 1.2, readers))
    reads = random.poisson(feeds * lift * random.gamma(2, 0.25, readers))
    return Sample(reads * (random.random(readers) < who_read) if who_read < 1 else reads, feeds)


def with_one_feed_each(reads):
    return Sample(np.array(reads), np.ones(len(reads)))


def outcomes(*arms):
    return [comparison.outcome for comparison in analyse(arms)[1]]


def share_with_a_difference(readers, lifts, trials=TRIALS, who_read=1.0):
    random = np.random.default_rng(7)
    found = 0
    for _ in range(trials):
        arms = [simulated_arm(random, readers, lift, who_read) for lift in lifts]
        found += bool(CLEAR.intersection(outcomes(*arms)))
    return found / trials


# 0.065 is 5% and three standard errors. With few readers the test errs on the safe side.
@pytest.mark.parametrize(
    ("readers", "arms", "least"), [(6, 2, 0.001), (30, 2, 0.02), (500, 2, 0.035), (200, 4, 0.025)]
)
def test_an_a_a_test_keeps_its_false_positive_rate(readers, arms, least):
    assert least < share_with_a_difference(readers, [1] * arms) < 0.065


@pytest.mark.parametrize(("readers", "who_read"), [(10, 0.3), (100, 0.03), (100, 0.1)])
def test_it_does_so_where_arms_often_have_no_reads(readers, who_read):
    assert share_with_a_difference(readers, [1, 1], who_read=who_read) < 0.05


def test_counting_feeds_as_independent_would_not():
    random = np.random.default_rng(7)
    found = 0
    for _ in range(200):
        (a, m), (b, n) = (map(np.sum, simulated_arm(random, 500)) for _ in "AA")
        found += abs(a / m - b / n) > 1.96 * math.sqrt(a / m**2 + b / n**2)
    assert found / 200 > 0.4


def test_a_real_difference_is_found():
    assert share_with_a_difference(2000, [1, 1.25], trials=200) > 0.95
    assert share_with_a_difference(100, [1, 0], trials=200) == 1


@pytest.mark.parametrize(
    ("more", "fewer"),
    [
        ([0, 1] * 50, [0] * 100),
        ([1] * 100, [0] * 100),
        ([2] * 100, [1] * 100),
        ([0, 1] * 50, [1] + [0] * 99),
        ([5000] + [1] * 20 + [0] * 79, [0] * 100),
        ([1] * 6 + [0] * 94, [0] * 100),
    ],
)
def test_an_arm_whose_readers_are_all_alike_is_compared_like_any_other(more, fewer):
    more, fewer = with_one_feed_each(more), with_one_feed_each(fewer)
    rates, [(lead, outcome)] = analyse([more, fewer])
    assert outcome == Outcome.WORSE and lead.low < lead.value < lead.high <= 0
    assert all(0 <= rate.low <= rate.value < rate.high < math.inf for rate in rates)
    assert outcomes(fewer, more) == [Outcome.BETTER]


@pytest.mark.parametrize("who_read", range(6))
def test_a_few_reads_against_none_may_be_chance(who_read):
    some = with_one_feed_each([1] * who_read + [0] * (100 - who_read))
    assert outcomes(some, with_one_feed_each([0] * 100)) == [Outcome.NO_CLEAR_DIFFERENCE]


def test_an_arms_interval_holds_the_true_rate():
    random = np.random.default_rng(7)
    found = [analyse([simulated_arm(random, 500)])[0][0] for _ in range(TRIALS)]
    assert 0.925 < np.mean([low < 0.5 < high for _, low, high in found]) < 0.97


def test_with_one_feed_each_it_is_welchs_t_test():
    a, b = np.array([0, 1, 1, 2, 5, 3]), np.array([4, 2, 7, 7, 9, 1, 6])
    _, [(lead, _)] = analyse([with_one_feed_each(a), with_one_feed_each(b)])
    expected = stats.ttest_ind(b, a, equal_var=False).confidence_interval()
    assert lead == pytest.approx((b.mean() - a.mean(), *expected))


def test_too_few_readers_bound_nothing():
    plenty = Sample(np.arange(50), np.full(50, 10))
    few, none = with_one_feed_each(range(FEWEST_READERS - 1)), with_one_feed_each([])
    for arms in [(few, plenty), (plenty, few), (few, none), (none, none)]:
        _, [(lead, outcome)] = analyse(arms)
        assert outcome == Outcome.TOO_FEW_READERS and not lead.bounded
    assert outcomes(plenty) == []


def test_without_impressions_an_arm_with_no_reads_has_no_readers_and_is_still_worse():
    plenty, none = with_one_feed_each([1] * 100), with_one_feed_each([])
    assert outcomes(plenty, none) + outcomes(none, plenty) == [Outcome.WORSE, Outcome.BETTER]


READERS = st.lists(st.tuples(st.integers(0, 10**6), st.integers(1, 10**6)), min_size=1, max_size=30)


@given(READERS, READERS)
def test_the_estimate_is_all_reads_over_all_feeds_and_enough_readers_bound_it(one, other):
    arms = [Sample(*np.array(readers).T) for readers in (one, other)]
    rates, [(lead, _)] = analyse(arms)
    for (reads, feeds), (value, low, high) in zip(arms, rates, strict=True):
        assert low <= value == reads.sum() / feeds.sum() <= high
    assert lead.bounded == (min(len(one), len(other)) >= FEWEST_READERS)
