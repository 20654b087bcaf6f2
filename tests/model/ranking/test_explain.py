"""Reasons that a reader would believe."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dateline.model.content.representations import LSI
from dateline.model.geo import Fix
from dateline.model.ranking.reasons import Reason
from tests.model.logs import NOW, entry
from tests.model.ranking.world import READER, World, article

HOME, OFFICE = Fix(52.37, 4.89, 15.0), Fix(-33.9, 151.2, 15.0)
SPORT, MONEY, QUAKE = range(3)


def on(subject, *words, **fields):
    """It has two words of its subject, then its own."""
    terms = [*words, 10 + subject, 20 + subject]
    weights = dict.fromkeys(terms, len(terms) ** -0.5)
    return article(vectors={LSI: np.eye(3)[subject]}, words=weights, **fields)


def explained(reads, offered, fix=HOME):
    """For each offered article: its reason, the index of its read, and its shared words' places."""
    log = [entry(READER, n, NOW - 3600, at) for n, (_, at) in enumerate(reads, 1)]
    world = World([each for each, _ in reads] + offered, log)
    rows = np.arange(len(reads), len(reads) + len(offered), dtype=np.int32)
    found = world.rank(fix=fix, retrieve=0, given=rows, diversify=False)
    return [
        (Reason(found.reasons[k]), found.like[k], [w for w in found.words[k] if w >= 0])
        for k in np.argsort(found.page)
    ]


AT_HOME = [(on(SPORT, 100 + n), HOME) for n in range(3)]
AT_THE_OFFICE = [(on(MONEY, 200 + n), OFFICE) for n in range(3)]


def test_read_here_is_for_what_the_place_lifted_and_names_the_closest_read():
    sport, money = explained(AT_HOME + AT_THE_OFFICE, [on(SPORT, 101), on(MONEY, 202)])
    assert sport == (Reason.READ_HERE, 1, [0, 1, 2])
    assert money == (Reason.INTERESTS, 5, [0, 1, 2])


def test_a_place_changes_nothing_for_a_reader_who_has_no_other():
    assert explained(AT_HOME, [on(SPORT, 101)])[0][:2] == (Reason.INTERESTS, 1)


def test_one_read_makes_no_habit():
    assert explained(AT_HOME[:1] + AT_THE_OFFICE, [on(SPORT, 7)])[0][:2] == (Reason.INTERESTS, 0)


def test_a_word_shared_by_chance_gives_a_plain_reason():
    quake = on(QUAKE, 100, 101, 102)
    assert explained(AT_HOME + AT_THE_OFFICE, [quake]) == [(Reason.FRESH, -1, [])]


def test_a_subject_with_no_close_read_is_an_interest_and_no_more():
    other = article(vectors={LSI: np.eye(3)[SPORT]}, words={7: 1})
    assert explained(AT_HOME + AT_THE_OFFICE, [other]) == [(Reason.INTERESTS, -1, [])]


@pytest.mark.parametrize(
    "hidden", [{"retracted": True}, {"age": -60}, {"expire_time": {"seconds": int(NOW)}}]
)
def test_a_read_that_readers_can_no_longer_get_is_never_named(hidden):
    reads = [(on(SPORT, 100), HOME), (on(SPORT, 101, **hidden), HOME)]
    assert explained(reads, [on(SPORT, 101)])[0][1] == 0


words = st.lists(st.integers(100, 112), min_size=1, max_size=6, unique=True)


@settings(max_examples=25, deadline=None)
@given(st.lists(words, min_size=1, max_size=6), st.lists(words, min_size=1, max_size=4))
def test_the_read_that_is_named_has_the_highest_cosine(read, offered):
    def cosine(one, other):
        return (len({*one} & {*other}) + 2) / ((len(one) + 2) * (len(other) + 2)) ** 0.5

    reads = [(on(SPORT, *own), HOME) for own in read]
    found = explained(reads, [on(SPORT, *own) for own in offered])
    for own, (_, like, _) in zip(offered, found, strict=True):
        assert cosine(own, read[like]) > max(cosine(own, each) for each in read) - 0.02
