"""Who may make each call. The server refuses to start if an RPC has no line here."""

from enum import Enum
from typing import NamedTuple


class Who(Enum):
    ANYONE = "anyone, with a token or without"
    READER = "a reader's token, or the admin key"
    ADMIN = "the admin key"


class Rule(NamedTuple):
    who: Who
    # The request's field that names a reader. A reader's token may name none but its own.
    names: str = ""
    # Whether a reader who is not in the store is served, and left out of it.
    strangers: bool = False
    # Whether the call waits for the database's writer, and so shares the threads set aside for it.
    writes: bool = False
    # Whether it goes on to scrub the database's files.
    erases: bool = False
    # Whether the token must still be good once the work is done, lest a revocation be outrun.
    checked_twice: bool = False
    # How many calls it counts as against a reader's rate.
    cost: int = 1


_FEED = Rule(Who.READER, "reader_id", strangers=True)
_OWN = Rule(Who.READER, "reader_id")
_CHANGE_OWN = Rule(Who.READER, "reader_id", writes=True)
_CATALOG = Rule(Who.READER, strangers=True)
_ADMIN_READ = Rule(Who.ADMIN)
_ADMIN_WRITE = Rule(Who.ADMIN, writes=True)
_COSTLY = 100

RULES: dict[str, dict[str, Rule]] = {
    "FeedService": {
        # Each event names its own reader: `actions.events` holds them to the caller.
        "RecordEvents": Rule(Who.READER, writes=True),
        "Recommend": _FEED,
        "ListSimilarArticles": _FEED,
        "ListTrendingArticles": _FEED,
        "ListLocalArticles": _FEED,
        "ListTopStories": _FEED,
        "ListStoryArticles": _FEED,
    },
    "ReaderService": {
        "CreateReader": Rule(Who.ANYONE, strangers=True, writes=True),
        "GetReader": _OWN,
        "UpdateReader": Rule(Who.READER, "reader.id", writes=True),
        "DeleteReader": _CHANGE_OWN._replace(strangers=True, erases=True),
        "IssueToken": _CHANGE_OWN._replace(checked_twice=True),
        "RevokeTokens": _CHANGE_OWN,
        "MergeReader": _CHANGE_OWN._replace(erases=True, cost=_COSTLY),
        "ListPlaces": _OWN,
        "ForgetLocations": _CHANGE_OWN._replace(erases=True, cost=_COSTLY),
        "ExportReader": _OWN._replace(cost=_COSTLY),
    },
    "CatalogService": {
        "PublishArticles": _ADMIN_WRITE,
        "RetractArticles": _ADMIN_WRITE,
        "RestoreArticles": _ADMIN_WRITE,
        "GetArticle": _CATALOG,
        "ListCategories": _CATALOG,
        "SearchPlaces": _CATALOG,
        "PromoteArticle": _ADMIN_WRITE,
        "EndPromotion": _ADMIN_WRITE,
        "ListPromotions": _ADMIN_READ,
    },
    "SourceService": {
        "AddSources": _ADMIN_WRITE,
        "ListSources": _ADMIN_READ,
        "RemoveSource": _ADMIN_WRITE,
    },
    "AdminService": {
        "AdvanceClock": _ADMIN_WRITE,
        "ExplainArticle": Rule(Who.ADMIN, "feed.reader_id", strangers=True),
    },
}
