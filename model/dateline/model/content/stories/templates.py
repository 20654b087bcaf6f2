"""Tells stories apart that share their wording: warnings, earnings, scores, daily reports."""

from collections.abc import Collection

from dateline.model import geo
from dateline.model.content.stories.features import Features
from dateline.model.content.stories.story import Story

# Of each story, this many articles are compared.
_SAMPLE = 3
# A story lies where its first articles with a place do, if they are at least this share of them.
# Among fewer, a name that was taken for a town would split the story.
_PLACE_SAMPLE, _PLACED = 12, 0.25
# The most words that fill a template's blank: New South Wales.
_BLANK = 3
# A day, less the hours by which a daily report may be early.
_DAILY = 20 * 3600


def conflict(one: Story, other: Story) -> bool:
    """Whether they lie apart, or half the pairs of their first articles tell other events."""
    here, there = _placed(one), _placed(other)
    if here and there and all(_other_place(a, b) for a in here for b in there):
        return True
    ours, theirs = set(one.vector.ids.tolist()), set(other.vector.ids.tolist())

    def exclusive(our_words: Collection[int], their_words: Collection[int]) -> bool:
        """Each side has such words, and the other story uses none of them."""
        both = bool(our_words and their_words)
        return both and theirs.isdisjoint(our_words) and ours.isdisjoint(their_words)

    votes = [
        _other_place(a, b)
        or _next_edition(a, b)
        or exclusive(a.names, b.names)
        or exclusive(a.subject, b.subject)
        or exclusive(*_names_in_blanks(a, b))
        for a in one.first(_SAMPLE)
        for b in other.first(_SAMPLE)
    ]
    return 2 * sum(votes) >= len(votes)


def _placed(story: Story) -> list[Features]:
    sample = story.first(_PLACE_SAMPLE)
    placed = [each for each in sample if each.places]
    return placed if len(placed) >= _PLACED * len(sample) else []


def _other_place(a: Features, b: Features) -> bool:
    """The main places lie apart, and neither article names the other's."""
    if not (a.places and b.places):
        return False
    here, there = a.places[0], b.places[0]
    if here in b.places or there in a.places:
        return False
    apart = geo.distance(here.latitude, here.longitude, there.latitude, there.longitude)
    return apart > here.radius + there.radius


def _next_edition(a: Features, b: Features) -> bool:
    """One outlet's "Stocks close lower", and a day later its "Stocks close higher"."""
    return a.outlet == b.outlet and abs(a.time - b.time) >= _DAILY and _blanks(a, b) is not None


def _names_in_blanks(a: Features, b: Features) -> tuple[set[int], set[int]]:
    """What may be names where two headlines differ. This works in scripts without capitals too."""
    ours, theirs = _blanks(a, b) or ((), ())
    return set(ours) - set(a.lower_case), set(theirs) - set(b.lower_case)


def _blanks(a: Features, b: Features) -> tuple[tuple[int, ...], tuple[int, ...]] | None:
    """If two headlines differ in one short run of words at most, each one's run."""
    ours, theirs = a.headline, b.headline
    while ours and theirs and ours[0] == theirs[0]:
        ours, theirs = ours[1:], theirs[1:]
    while ours and theirs and ours[-1] == theirs[-1]:
        ours, theirs = ours[:-1], theirs[:-1]
    shared = len(a.headline) - len(ours)
    return (ours, theirs) if max(len(ours), len(theirs)) <= min(_BLANK, shared) else None
