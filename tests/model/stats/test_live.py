"""The running counts equal what a pass over all the events would give."""

import math

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from dateline.model import events
from dateline.model.decay import DAY, HOUR, MINUTE
from dateline.model.events import Kind
from dateline.model.geo import NO_FIX, Fix
from dateline.model.stats import counters, covisitation, live, regions, tables
from tests.model import logs
from tests.model.logs import NOW

HERE = Fix(52.37, 4.89, 15.0)


def log_of(*rows):
    return logs.log_of([logs.entry(*row) for row in rows])


def recorded(*logs, counted=None):
    counted = counted or live.empty()
    for entries in logs:
        live.record(counted, entries, np.zeros((len(entries), 2), np.int64))
    return counted


def tables_of(stats):
    return [t for part in stats for t in (tables_of(part) if isinstance(part, tuple) else [part])]


def hitters(table, key):
    found = table[tables.find(table, key)]
    return dict(zip(found["articles"][: found["size"]].tolist(), found["slow"], strict=False))


rows = st.tuples(
    st.integers(1, 9),
    st.integers(1, 8),
    st.sampled_from([NOW, NOW - MINUTE]) | st.floats(NOW - 2 * DAY, NOW),
    st.sampled_from([HERE, NO_FIX]),
    st.sampled_from([Kind.READ] * 3 + [Kind.SEEN, Kind.LIKE]),
    st.sampled_from([math.nan, 2.0, 300.0]),
)


@settings(max_examples=30, phases=[Phase.generate])
@given(st.lists(rows, min_size=20, max_size=60), st.integers(0, 60))
def test_online_counts_equal_batch(rows, cut):
    entries = log_of(*rows)
    counted = recorded(entries[:cut], entries[cut:])
    firsts = {row[:2]: row for row in reversed(rows) if row[4] == Kind.READ}
    expected = np.zeros(9)
    for _, article, time, _, _, dwell in firsts.values():
        for span in (30 * MINUTE, 3 * HOUR, DAY):
            expected[article] += (
                events.strength(dwell) * math.exp((time - NOW) / span) * 30 * MINUTE / span
            )
    found = counters.recent_reads(counted.counts, np.arange(9, dtype=np.int32), NOW)
    assert found == pytest.approx(expected, rel=1e-4, abs=1e-9)
    assert counters.totals(counted.counts).reads == len(firsts)


def test_a_checkpoint_and_the_rest_of_the_log_equal_the_whole_log():
    rng = np.random.default_rng(0)
    entries = log_of(*((*rng.integers(1, 99, 2), NOW + 9 * n, HERE) for n in range(3000)))
    first = recorded(entries[:2000])
    covisitation.forget(first.covisitation, 7)
    resumed = live.from_arrays(live.to_arrays(first))
    for each in (first, resumed):
        recorded(entries[2000:], counted=each)
    for mine, theirs in zip(tables_of(first), tables_of(resumed), strict=True):
        assert np.array_equal(mine, theirs)


def test_what_is_read_next_is_counted_within_a_visit_alone():
    counted = recorded(
        log_of(
            *[(1, 10, NOW), (1, 11, NOW + 60), (1, 12, NOW + 60 + 30 * MINUTE)],
            *[(2, 10, NOW), (2, 11, NOW + 60), (2, 11, NOW + 61), (2, 13, NOW + 62)],
        )
    )
    assert hitters(counted.covisitation.next_reads, 10) == {11: pytest.approx(2, rel=1e-3)}
    assert set(hitters(counted.covisitation.next_reads, 11)) == {13}
    assert set(hitters(counted.covisitation.pairs, 10)) == {11, 12, 13}
    assert counters.totals(counted.counts).visits == 3


def test_a_forgotten_reader_leaves_no_trail():
    counted = recorded(log_of((1, 10, NOW), (2, 11, NOW)))
    covisitation.forget(counted.covisitation, 1)
    trails = counted.covisitation.trails["articles"]
    assert 10 not in trails and 11 in trails


def test_a_full_region_keeps_its_leader_and_credits_no_new_article_with_a_crowd():
    crowd = [(reader, 1000, NOW, HERE) for reader in range(1, 6)]
    singles = [(article, article, NOW, HERE) for article in range(10, 500)]
    counted = recorded(log_of(*crowd, *singles))
    assert regions.shares(counted.regions, regions.key(0, HERE), NOW, 2) == {1000: 1}


def test_regions_wrap_at_the_date_line_and_need_a_fix_that_is_exact_enough():
    assert regions.key(0, Fix(10.0, 180.0, 0.0)) == regions.key(0, Fix(10.0, -180.0, 0.0)) != 0
    assert regions.key(0, Fix(52.0, 5.0, 20_000.0)) == 0 != regions.key(1, Fix(52.0, 5.0, 20_000.0))
    assert regions.key(1, NO_FIX) == 0
