"""Which one rule keeps an article out of a feed.

Serving applies all rules at once. Here the same `eligibility.verdict` is given one at a time.
"""

from google.protobuf.field_mask_pb2 import FieldMask
from google.protobuf.timestamp_pb2 import Timestamp

from dateline.model.events import Kind
from dateline.model.ranking.attributes import CATEGORY, ids_of, value_id
from dateline.model.ranking.eligibility import Scope, Verdict, verdict
from dateline.model.ranking.selection import MUTED, Selection
from dateline.server.feed.findings import Asked, Finding, filtered
from dateline.server.feed.query import FeedQuery
from dateline.server.state import subjects
from dateline.v1 import admin_service_pb2 as pb
from dateline.v1.feed_service_pb2 import Filter
from dateline.v1.reader_service_pb2 import Reader, Subject


def find(query: FeedQuery, wanted: Filter, asked: Asked) -> Finding | None:
    """None if the feed may hold the article. The query must not have been ranked yet."""
    if query.admits(asked.rows).all() and not _not_given(query, asked):
        return None
    return (
        _untimely(query, asked)
        or _behind(query, asked)
        or _not_given(query, asked)
        or _unwanted(query, asked)
        or _filtered(query, wanted, asked)
        or _foreign(query, asked)
    )


def _untimely(query: FeedQuery, asked: Asked) -> Finding | None:
    published = _moment(asked.article.publish_time)
    match verdict(query.scope, query.view.articles, asked.row):
        case Verdict.RETRACTED:
            return Finding(pb.VERDICT_RETRACTED, "An editor retracted it.")
        case Verdict.EXPIRED:
            expired = _moment(asked.article.expire_time)
            return Finding(pb.VERDICT_EXPIRED, f"It expired on {expired}.")
        case Verdict.NOT_YET_PUBLISHED:
            return Finding(pb.VERDICT_NOT_YET_PUBLISHED, f"It is not published until {published}.")
        case Verdict.TOO_OLD:
            days = query.state.settings.max_age_days
            message = f"It is from {published}, and feeds have a {days:g}-day limit (max_age_days)."
            return Finding(pb.VERDICT_TOO_OLD, message)
    return None


def _moment(time: Timestamp) -> str:
    moment = time.ToDatetime()
    return f"{moment.day} {moment:%B %Y at %H:%M} UTC"


def _behind(query: FeedQuery, asked: Asked) -> Finding | None:
    history, number = query.history, asked.number
    if query.is_personal and number in history.disliked:
        return Finding(pb.VERDICT_DISLIKED, "The reader disliked it.")
    if query.is_personal and not query.includes_read and number in history.consumed:
        kinds = history.entries["kind"][history.entries["article"] == number]
        did = "shared" if Kind.SHARE in kinds and Kind.READ not in kinds else "read"
        did = "liked" if number in history.liked else did
        return Finding(pb.VERDICT_ALREADY_READ, f"The reader has already {did} it.")
    if number in query.served:
        return Finding(pb.VERDICT_ALREADY_SERVED, "An earlier page had it.")
    return None


def _not_given(query: FeedQuery, asked: Asked) -> Finding | None:
    if query.given is None or asked.row in query.given:
        return None
    return filtered(pb.CAUSE_NOT_A_CANDIDATE, "It is not among the request's candidate_ids.")


def _unwanted(query: FeedQuery, asked: Asked) -> Finding | None:
    def bars(selection: Selection) -> bool:
        scope = Scope(query.now, selection=selection, forbidden=MUTED)
        return verdict(scope, query.view.articles, asked.row) == Verdict.FILTERED

    if not (query.is_personal and bars(query.scope.selection)):
        return None
    for mute in subjects.muted(query.reader.profile):
        if bars(subjects.selection_of(query.state.database, Reader(mutes=[mute]))):
            return filtered(pb.CAUSE_MUTED, f"The reader muted {_described(mute)}.")
    own = ids_of(CATEGORY, asked.article)
    for name, score in sorted(query.history.scores.items()):
        if not score and value_id(CATEGORY, name) in own:
            message = f"The reader gave the category “{name}” a score of 0."
            return filtered(pb.CAUSE_CATEGORY_SCORED_ZERO, message)
    return None


def _described(mute: Subject) -> str:
    match mute.WhichOneof("kind"):
        case "story_id":
            return "its story"
        case "place":
            name = mute.place.name
            return f"the place “{name}”" if name else "an area that it is about"
        case kind:
            return f"the {kind} “{getattr(mute, str(kind))}”"


def _filtered(query: FeedQuery, wanted: Filter, asked: Asked) -> Finding | None:
    for field, _ in wanted.ListFields():
        alone, trial = Filter(), FeedQuery(query.state, query.reader, query.fix)
        FieldMask(paths=[field.name]).MergeMessage(wanted, alone)
        trial.among([asked.article.id])
        trial.narrow(alone)
        if not len(trial.rows_in_scope()):
            message = f"The request's filter.{field.name} rules it out."
            return filtered(pb.CAUSE_REQUEST_FILTER, message)
    return None


def _foreign(query: FeedQuery, asked: Asked) -> Finding:
    chosen = ", ".join(query.reader.profile.languages)
    message = f"Its language is {asked.language}, and the reader chose only {chosen}."
    return filtered(pb.CAUSE_LANGUAGE_NOT_CHOSEN, message)
