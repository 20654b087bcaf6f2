"""Who may make each call. The server refuses to start if an RPC has no line here."""

from enum import Enum
from typing import NamedTuple

from dateline.server.roles import Role


class Who(Enum):
    ANYONE = "anyone, with a token or without"
    READER = "a reader's token, or a key"
    KEY = "a key"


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
    # The roles, besides admin, whose keys may make it.
    roles: tuple[Role, ...] = ()


_ANY_ROLE = Role.PUBLISH, Role.EDIT, Role.ANALYSIS
_FEED = Rule(Who.READER, "reader_id", strangers=True, roles=_ANY_ROLE)
_OWN = Rule(Who.READER, "reader_id")
_CHANGE_OWN = Rule(Who.READER, "reader_id", writes=True)
_CATALOG = Rule(Who.READER, strangers=True, roles=_ANY_ROLE)
_ADMIN_READ = Rule(Who.KEY)
_ADMIN_WRITE = Rule(Who.KEY, writes=True)
_PUBLISH = _ADMIN_WRITE._replace(roles=(Role.PUBLISH, Role.EDIT))
_EDIT = _ADMIN_WRITE._replace(roles=(Role.EDIT,))
_INSPECT = _ADMIN_READ._replace(roles=(Role.EDIT, Role.ANALYSIS))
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
        "SearchArticles": _FEED._replace(cost=5),
        "ListReaderArticles": _FEED._replace(roles=()),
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
        "ForgetHistory": _CHANGE_OWN._replace(cost=10),
        "ListReaders": _ADMIN_READ._replace(roles=(Role.ANALYSIS,)),
        "ExportReader": _OWN._replace(cost=_COSTLY),
    },
    "CatalogService": {
        "PublishArticles": _PUBLISH,
        "RetractArticles": _PUBLISH,
        "RestoreArticles": _PUBLISH,
        "DeleteArticles": _EDIT._replace(erases=True),
        "GetArticle": _CATALOG,
        "ListCategories": _CATALOG,
        "SearchPlaces": _CATALOG,
        "PromoteArticle": _EDIT,
        "EndPromotion": _EDIT,
        "ListPromotions": _INSPECT,
    },
    "ReportService": {"ListPerformance": _INSPECT, "ListPromotionResults": _INSPECT},
    "SourceService": {
        "AddSources": _ADMIN_WRITE,
        "ListSources": _ADMIN_READ,
        "RemoveSource": _ADMIN_WRITE,
    },
    "ExperimentService": {
        "StartExperiment": _ADMIN_WRITE,
        "StopExperiment": _ADMIN_WRITE,
        "GetExperiment": _INSPECT,
        "ListExperiments": _INSPECT,
    },
    "AdminService": {
        "AdvanceClock": _ADMIN_WRITE,
        "ExplainArticle": _INSPECT._replace(names="feed.reader_id", strangers=True),
    },
}
