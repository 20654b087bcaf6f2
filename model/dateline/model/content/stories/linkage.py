"""How alike two stories must be to count as one."""

import math

from dateline.model.content.stories.story import Story
from dateline.model.decay import DAY

# The longest silence within a story.
MAX_GAP = 3 * DAY
# Without an end, a daily report would be one story for ever.
MAX_SPAN = 7 * DAY

# The least cosine, for headlines and for full texts. Full texts on one subject share many words.
_HEADLINES, _FULL_TEXTS = 0.2, 0.3
# One outlet seldom tells a story twice, and its articles share templates and boilerplate.
_OWN_HEADLINES, _OWN_FULL_TEXTS = 0.35, 0.55
# A summary is part headline. A body that adds this many distinct words is a full text.
_FULL_TEXT_WORDS = 15
# One shared word is chance, unless a story of this many articles has shown that word to matter.
_ESTABLISHED = 4


def threshold(one: Story, other: Story, shared_words: int) -> float:
    """The least cosine between their centroids at which two stories merge."""
    gap = max(one.start - other.end, other.start - one.end, 0)
    span = max(one.end, other.end) - min(one.start, other.start)
    if gap > MAX_GAP or span > MAX_SPAN:
        return math.inf
    is_chance = shared_words < min(2, max(one.words, other.words))
    if is_chance and max(len(one), len(other)) < _ESTABLISHED:
        return math.inf

    fullness = min(min(one.body_words, other.body_words) / _FULL_TEXT_WORDS, 1)
    if one.outlet is not None and one.outlet == other.outlet:
        fullness = math.ceil(fullness)
        cosine = _OWN_FULL_TEXTS if fullness else _OWN_HEADLINES
    else:
        cosine = _HEADLINES + (_FULL_TEXTS - _HEADLINES) * fullness
    # The centroid of many full texts is near everything on their subject. Dividing by the
    # cohesions asks for that cosine between their articles, on average: group-average linkage.
    cosine /= math.pow(one.cohesion * other.cohesion, fullness)
    # A night's silence costs little. The longest takes the threshold halfway to 1.
    return cosine + (1 - cosine) * (gap / MAX_GAP) ** 2 / 2
