"""The most read articles, stories, sections, sources and regions of the last hour, day or week."""

from functools import lru_cache
from typing import NamedTuple

from dateline.model.content.places.gazetteer import Gazetteer
from dateline.model.ranking.attributes import caseless, outlet_of
from dateline.server import replies
from dateline.server.actions import checks
from dateline.server.actions.articles import number_of
from dateline.server.backend import Backend
from dateline.server.errors import invalid
from dateline.server.regions import Region
from dateline.server.reports.parts import is_incomplete, performance_of, title_of
from dateline.server.state import localities
from dateline.server.store import articles, leaders, regional_totals, retention, totals
from dateline.server.store.database import Sql, last_number
from dateline.server.store.leaders import By, Leader
from dateline.server.store.totals import Span
from dateline.v1 import report_service_pb2 as pb
from dateline.v1.article_pb2 import Article

# How long each period is, and the rows of the totals that it is summed from.
_PERIODS = {
    pb.PERIOD_HOUR: (Span.HOUR, Span.MINUTE),
    pb.PERIOD_DAY: (Span.DAY, Span.HOUR),
    pb.PERIOD_WEEK: (7 * Span.DAY, Span.DAY),
}
_BREAKDOWNS = {pb.Breakdown.Value(f"BREAKDOWN_{by.name}"): by for by in By}


class _Window(NamedTuple):
    start: int
    end: float
    rows: str
    is_counted: bool = True


def report(backend: Backend, request: pb.ListPerformanceRequest) -> pb.ListPerformanceResponse:
    size, skip = checks.page_size(request.page_size), checks.page_number(request.page_token, 0)
    reply = counted(backend, request, skip, size + 1)
    if (shown := min(size, replies.fitting(reply.rows))) < len(reply.rows):
        del reply.rows[shown:]
        reply.next_page_token = str(skip + shown)
    return reply


def counted(
    backend: Backend, request: pb.ListPerformanceRequest, skip: int, limit: int
) -> pb.ListPerformanceResponse:
    """Any number of rows, all of one moment."""
    database = backend.database
    if (by := _BREAKDOWNS.get(request.breakdown or pb.BREAKDOWN_ARTICLE)) is None:
        message = "breakdown is unknown to this server. Set one, such as BREAKDOWN_STORY."
        raise invalid("OUT_OF_RANGE", message)
    section, source = (
        caseless(checks.prose(field, getattr(request, field), checks.NAME_BYTES)) or None
        for field in ("section", "source")
    )
    incomplete, window = is_incomplete(database), _window(backend, request, by)
    among = leaders.Among(window.rows, section, source)
    found, total = leaders.page(database, among, by, skip, limit)
    cards = articles.cards(database, {leader.most_read for leader in found})
    reply = pb.ListPerformanceResponse(
        rows=[_row(database, by, each, cards.get(each.most_read, Article())) for each in found],
        total=performance_of(total),
        incomplete=incomplete or not window.is_counted,
    )
    reply.start_time.FromSeconds(max(window.start, 0))
    reply.end_time.FromSeconds(max(int(window.end), 0))
    return reply


def region_name(sql: Sql, region: Region) -> str:
    return _region_name(localities.gazetteer(sql), region)


def _window(backend: Backend, request: pb.ListPerformanceRequest, by: By) -> _Window:
    """The period, cut to what is still kept."""
    database, settings, now = backend.database, backend.settings, backend.now()
    if (period := _PERIODS.get(request.period or pb.PERIOD_DAY)) is None:
        raise invalid(
            "OUT_OF_RANGE", "period is unknown to this server. Set one, such as PERIOD_DAY."
        )
    length, span = period
    only = [number_of(database, "article_id", request.article_id)] if request.article_id else None
    if by is not By.REGION and not request.region_id:
        starts = span.starts(
            max(now - length, retention.cutoffs(database, settings, now).totals), now
        )
        return _Window(starts.start, now, totals.rows(span, starts, only))
    region = Region.with_id(request.region_id)
    if request.region_id and not region:
        raise invalid("INVALID_ID", "region_id is malformed. Send the id of a row of regions.")
    last_round = last_number(database, retention.EXPIRED_TIME)
    end = regional_totals.closed_until(min(last_round or now, now))
    start = min(max(end - length, regional_totals.kept_since(database, settings, now)), end)
    rows = regional_totals.rows(
        range(start, end), settings.crowd_size, region and region.number, only
    )
    return _Window(start, end, rows, is_counted=last_round > 0)


def _row(sql: Sql, by: By, leader: Leader, top: Article) -> pb.PerformanceRow:
    row = pb.PerformanceRow(
        performance=performance_of(leader.counts),
        article_count=leader.articles,
        top_article_id=top.id,
    )
    if by is By.REGION:
        region = Region.numbered(leader.key)
        row.id, row.name = region.id, region_name(sql, region)
        row.area.latitude, row.area.longitude = region.centre
        row.area.radius_meters = region.radius
    elif by in (By.SECTION, By.SOURCE):
        row.id = row.name = leader.name
    else:
        row.id, row.name = top.story_id if by is By.STORY else top.id, title_of(top)
        row.section, row.source = top.category, outlet_of(top)
    return row


@lru_cache(maxsize=4096)
def _region_name(gazetteer: Gazetteer, region: Region) -> str:
    town = gazetteer.fitting_town(*region.centre, region.radius)
    name = town.full_name if town else "{:.2f}, {:.2f}".format(*region.centre)
    return f"Elsewhere around {name}" if region.grid else name
