"""What the pipeline is asked, and what its stages share."""

from typing import NamedTuple

import numpy as np

from dateline.model.compiled import Array
from dateline.model.geo import Fix
from dateline.model.ranking.articles import Articles
from dateline.model.ranking.eligibility import NO_NUMBERS, Scope
from dateline.model.ranking.history import History
from dateline.model.ranking.profile import Profile
from dateline.model.ranking.selection import Selection
from dateline.model.ranking.stories import Seen
from dateline.model.stats.live import Stats

CATEGORY_SCORE = np.dtype([("category", "i8"), ("score", "f8")])  # a value's id, and 0 to 1
PROMOTION = np.dtype([("article", "i8"), ("log_boost", "f8")])


class Feedback(NamedTuple):
    """Explicit feedback: what readers and editors have said outright."""

    votes: Array = NO_NUMBERS  # int32, by article's number: likes less dislikes, of everyone
    cluster_votes: Array = NO_NUMBERS  # the same, of the reader's cluster
    cluster_favourites: Array = NO_NUMBERS  # the numbers of some articles that it likes most
    category_scores: Array = np.empty(0, CATEGORY_SCORE)  # the reader's own
    promotions: Array = np.empty(0, PROMOTION)  # the boosts that hold here and now
    followed: Array = NO_NUMBERS  # the rows of the latest articles on what the reader follows
    updated: Array = NO_NUMBERS  # the numbers of those that have changed since the reader's read


class Query(NamedTuple):
    """One reader at one time and place, and the page that is wanted."""

    scope: Scope
    fix: Fix
    history: History
    feedback: Feedback
    weights: Array  # see `score`
    crowd_size: int  # the distinct readers that must stand behind a regional count
    size: int  # of the page
    retrieve: int  # how many candidates the first stage is to find; 0 skips it
    given: Array = NO_NUMBERS  # int32: the rows of distinct articles that are candidates anyway
    pool: Array = NO_NUMBERS  # rows; if there are any, the scope holds no others
    diversify: bool = True  # if not, stories play no part, and the scores alone order the page
    told: Array = NO_NUMBERS  # the numbers of the articles whose news the reader has had
    served: Array = NO_NUMBERS  # the numbers above this page
    is_first_page: bool = True
    includes_read: bool = False  # whether the scope holds articles that are in the history
    off: int = 0  # the groups of signals that play no part; see `switches`


class Context(NamedTuple):
    """All that a stage or a signal may know, apart from the candidates."""

    articles: Articles
    stats: Stats
    now: float
    fix: Fix
    history: History
    profile: Profile
    feedback: Feedback
    selection: Selection
    crowd_size: int
    told: Seen  # the stories that the reader has read
    served: Seen  # and those on earlier pages
