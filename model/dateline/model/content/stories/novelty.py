"""What an article adds to its story: nothing (a copy), other words, or a development."""

from itertools import islice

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
    for number, other in islice(reversed(story.articles.items()), _LATEST):
        if article.numbers == other.numbers and jaccard(article, other) >= _COPY:
            return number
    return None


def is_development(article: Features, story: Story, frequencies: Frequencies) -> bool:
    """Whether an article comes hours into a story, with enough new words or a new figure."""
    # An article that arrives long after later ones is no news either.
    if article.time < max(story.start + _CATCHING_UP, story.end - _CATCHING_UP):
        return False
    figures = {n for a in islice(reversed(story.articles.values()), _LATEST) for n in a.numbers}
    if figures and not figures.issuperset(article.numbers):
        return True
    squares = frequencies.weights(article.vector, article.language) ** 2
    is_new = ~np.isin(article.vector.ids, story.vector.ids)
    return bool(squares[is_new].sum() >= _NEW_SHARE * squares.sum())
