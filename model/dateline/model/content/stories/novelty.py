"""What an article adds to its story: nothing (a copy), other words, or a development."""

from collections.abc import Sequence

import numpy as np

from dateline.model.content.stories.features import Features, jaccard
from dateline.model.content.stories.story import Story
from dateline.model.content.stories.vectors import Frequencies

# A Jaccard index that lets one word in nine be changed.
_COPY = 0.8
# An article is compared with this many of its story's latest.
_LATEST = 200
# Other outlets take hours to catch up with the first report.
_CATCHING_UP = 3 * 3600
# Of an article's squared TF-IDF: two new words in a headline of five.
_NEW_SHARE = 0.4


def original(article: Features, story: Story) -> int | None:
    """The number of an article in the story that this one copies."""
    for number, other in story.last(_LATEST).items():
        if article.numbers == other.numbers and jaccard(article, other) >= _COPY:
            return number
    return None


def first_report(article: Features, story: Story) -> int | None:
    """The number of the story's earliest article with the figures in this one's headline."""
    figures = set(article.numbers)
    reports = {n: a.time for n, a in story.last(_LATEST).items() if figures.issubset(a.numbers)}
    return min(reports, key=reports.__getitem__) if figures and reports else None


def is_update(old: Features, new: Features, story: Story, frequencies: Frequencies) -> bool:
    """Whether an edit is more than a correction. The story still holds the old text."""
    if _has_new_figure(new, [old]):
        return True
    return _has_new_words(new, [old], frequencies) and is_development(new, story, frequencies)


def is_development(
    article: Features, story: Story, frequencies: Frequencies, is_edit: bool = False
) -> bool:
    """Whether an article comes hours into a story, with a new figure or enough new words.

    An edit often keeps the article's time, so it is taken to come late enough.
    """
    if not is_edit and article.time < story.start + _CATCHING_UP:
        return False
    known = _earlier(article, story)
    return _has_new_figure(article, known) or _has_new_words(article, known, frequencies)


def _has_new_figure(article: Features, known: Sequence[Features]) -> bool:
    return not {figure for each in known for figure in each.numbers}.issuperset(article.numbers)


def _has_new_words(article: Features, known: Sequence[Features], frequencies: Frequencies) -> bool:
    if not known:
        return False
    squares = frequencies.weights(article.vector, article.language) ** 2
    is_new = ~np.isin(article.vector.ids, np.concatenate([each.vector.ids for each in known]))
    return bool(squares[is_new].sum() > _NEW_SHARE * squares.sum())


def _earlier(article: Features, story: Story) -> list[Features]:
    """What the story had told by then. Its later articles may still be under embargo."""
    return [each for each in story.last(_LATEST).values() if each.time <= article.time]
