import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dateline.model.events import Kind
from dateline.model.ranking import history
from tests.model.logs import entry, log_of

NOWHERE = (math.nan,) * 3
happenings = st.lists(
    st.tuples(
        st.integers(Kind.SEEN, Kind.VOTE_WITHDRAWN),
        st.integers(1, 5),
        st.integers(0, 6),
        st.sampled_from([NOWHERE, (52.4, 4.9, 10), (-33.9, 151.2, 0)]),
        st.sampled_from([math.nan, 1, 60]),
    ),
    max_size=30,
)


def entries_of(happened):
    return log_of(
        [entry(1, article, time, fix, kind, dwell) for kind, article, time, fix, dwell in happened]
    )


@given(happenings, st.randoms())
def test_the_order_of_arrival_does_not_matter(happened, rng):
    orderly, shuffled = (
        history.interactions(entries_of(each))
        for each in (happened, rng.sample(happened, len(happened)))
    )
    for name in set(history.INTERACTION.names) - {"vote_position"}:
        assert orderly[name].tolist() == shuffled[name].tolist(), name


@given(happenings)
def test_the_newest_vote_stands_and_decides_what_is_hidden(happened):
    happened = [(kind, article, n, *rest) for n, (kind, article, _, *rest) in enumerate(happened)]
    worth = {Kind.LIKE: 1, Kind.DISLIKE: -1, Kind.VOTE_WITHDRAWN: 0}
    votes = {article: worth[kind] for kind, article, *_ in happened if kind in worth}
    liked, disliked = ({a for a, vote in votes.items() if vote == sign} for sign in (1, -1))
    read = {article for kind, article, *_ in happened if kind == Kind.READ}

    found, hidden = history.summarise(history.interactions(entries_of(happened)), history.NO_STPM)
    assert sorted(hidden) == sorted(read | liked | disliked)
    assert sorted(found.reads["article"]) == sorted((read | liked) - disliked)
    assert sorted(found.disliked) == sorted(disliked)


def test_a_long_history_is_cut_to_its_newest_but_hides_everything():
    kinds = [Kind.READ, Kind.DISLIKE, Kind.SEEN]
    happened = [(kinds[n % 3], n, n, NOWHERE, math.nan) for n in range(1, 50_001)]
    found, hidden = history.summarise(history.interactions(entries_of(happened)), history.NO_STPM)
    assert found.reads["article"].tolist() == list(range(49_998, 0, -3))[: history.READS]
    assert found.disliked.tolist() == list(range(49_999, 0, -3))[: history.DISLIKES]
    assert len(hidden) == 33_333


def test_a_summary_survives_storage():
    rng = np.random.default_rng(0)
    width = history.NO_STPM.gaussians.shape[1]
    summary = history.StpmSummary(*(rng.random(shape) for shape in ((3, width), 3, 7, (7, 3))))
    for stored, given_ in zip(
        history.StpmSummary.from_bytes(summary.to_bytes()), summary, strict=True
    ):
        assert np.array_equal(stored, given_)
