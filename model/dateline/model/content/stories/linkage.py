"""How alike two stories must be to count as one."""

import math

from dateline.model.compiled import Array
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
LEAST_THRESHOLD = _HEADLINES
# A summary is part headline. A body that adds this many distinct words is a full text.
_FULL_TEXT_WORDS = 15
# The cosine that must be left without the words that may be shared by chance.
_BEYOND_CHANCE = 0.1
# A story has shown its main word to matter once it has this many articles, and they are more alike
# than headlines that share one word in six.
_ESTABLISHED, _ALIKE = 5, 0.18
# Above this cosine, two stories have no words but those that they share.
_SAME_WORDS = 0.95


def threshold(one: Story, other: Story) -> float:
    """The least cosine between their centroids at which two stories merge."""
    gap = max(one.start - other.end, other.start - one.end, 0)
    span = max(one.end, other.end) - min(one.start, other.start)
    if gap > MAX_GAP or span > MAX_SPAN:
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


def is_chance(one: Story, other: Story, parts: Array, by_meaning: float) -> bool:
    """Whether their cosine rests on a town's name and one more word, as any local news may.

    `parts` has the part in that cosine of each of the first story's words.
    """
    if parts.sum() >= _SAME_WORDS:
        return False
    towns = one.towns & other.towns
    parts = parts * [word not in towns for word in one.vector.ids.tolist()]
    larger = max(one, other, key=len)
    is_established = len(larger) >= _ESTABLISHED and larger.likeness >= _ALIKE
    return bool(by_meaning + parts.sum() - (0 if is_established else parts.max()) < _BEYOND_CHANCE)
