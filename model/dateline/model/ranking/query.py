"""What the pipeline is asked, and what its stages share."""

from typing import NamedTuple

import numpy as np

from dateline.model.compiled import Array
from dateline.model.geo import Fix
from dateline.model.ranking.articles import Articles
from dateline.model.ranking.eligibility import NO_NUMBERS, Scope
from dateline.model.ranking.history import History
from dateline.model.ranking.profile import Profile
from dateline.model.ranking.stories import Seen
from dateline.model.stats.live import Stats

CATEGORY_SCORE = np.dtype([("category", "i8"), ("score", "f8")])  # a value's id, and 0 to 1
PROMOTION = np.dtype([("article", "i8"), ("log_boost", "f8")])
PINNED = 1000.0  # the log_boost of a pin


class Feedback(NamedTuple):
    """Explicit feedback: what readers and editors have said outright."""

    votes: Array = NO_NUMBERS  # int32, by article's number: likes less dislikes, of everyone
    cluster_votes: Array = NO_NUMBERS  # the same, of the reader's cluster
    cluster_favourites: Array = NO_NUMBERS  # the numbers of some articles that it likes most
    category_scores: Array = np.empty(0, CATEGORY_SCORE)  # the reader's own
    promotions: Array = np.empty(0, PROMOTION)  # those that hold here and now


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
    diversify: bool = (
        True  # if not, stories play no part, and the page is in the order of the scores
    )
    served: Array = NO_NUMBERS  # the numbers on earlier pages


class Context(NamedTuple):
    """All that a stage or a signal may know, apart from the candidates."""

    articles: Articles
    stats: Stats
    now: float
    fix: Fix
    history: History
    profile: Profile
    feedback: Feedback
    crowd_size: int
    told: Seen  # the stories that the reader has read
    served: Seen  # and those on earlier pages
