"""Which stories are doing well, as pages and as CSV: the same reports that the API has."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from flask import Blueprint, Response, abort, render_template, request, url_for
from google.protobuf.timestamp_pb2 import Timestamp

from dateline.server.console import formats, roles, spreadsheets
from dateline.server.console.context import backend
from dateline.server.console.spreadsheets import Cell
from dateline.server.regions import Region
from dateline.server.reports import performance, promotions
from dateline.server.roles import Role
from dateline.v1 import report_service_pb2 as pb
from dateline.v1.article_pb2 import Article

Choice = TypeVar("Choice")
Reply = TypeVar("Reply", pb.ListPerformanceResponse, pb.ListPromotionResultsResponse)

pages = Blueprint("performance", __name__, url_prefix="/performance")
_to_inspect = roles.open_to(Role.EDIT, Role.ANALYSIS)

_ROWS_A_PAGE, _PROMOTIONS_A_PAGE = 50, 20
_ROWS_A_FILE, _PROMOTIONS_A_FILE = 10_000, 1000
_PERIODS = {"hour": pb.PERIOD_HOUR, "day": pb.PERIOD_DAY, "week": pb.PERIOD_WEEK}
_BREAKDOWNS = {
    "articles": pb.BREAKDOWN_ARTICLE,
    "stories": pb.BREAKDOWN_STORY,
    "sections": pb.BREAKDOWN_SECTION,
    "sources": pb.BREAKDOWN_SOURCE,
    "regions": pb.BREAKDOWN_REGION,
}
_FILTERS = "section", "source", "region"
_NUMBERS = "reads", "impressions", "click_through", "timed_reads", "reading_seconds"


class ArticleNumbers(NamedTuple):
    periods: dict[str, pb.Performance]
    promotions: pb.ListPromotionResultsResponse


@pages.get("")
@_to_inspect
def show() -> str:
    asked = _asked(_ROWS_A_PAGE, request.args.get("skip", ""))
    report = performance.report(backend(), asked)
    filters = {name: request.args[name] for name in _FILTERS if request.args.get(name)}
    if region := Region.with_id(asked.region_id):
        filters["region"] = performance.region_name(backend().database, region)
    return render_template(
        "performance.html",
        report=report,
        skip=int(asked.page_token or 0),
        by=request.args.get("by", "articles"),
        period=request.args.get("period", "day"),
        filters=filters,
        crowd_size=backend().settings.crowd_size,
        **_navigation(),
    )


@pages.get("/promotions")
@_to_inspect
def results() -> str:
    asked = pb.ListPromotionResultsRequest(
        page_size=_PROMOTIONS_A_PAGE, page_token=request.args.get("skip", "")
    )
    report = promotions.report(backend(), asked)
    return render_template("promotion_results.html", report=report, **_navigation())


@pages.get("/report.csv")
@_to_inspect
def download() -> Response:
    asked = _asked()
    report = _complete(performance.counted(backend(), asked, 0, _ROWS_A_FILE))
    about = "id", "name", "section", "source", "article_count", "top_article_id"
    times = _time(report.start_time), _time(report.end_time)
    is_regional = asked.breakdown == pb.BREAKDOWN_REGION or bool(asked.region_id)
    rows = (
        [*(getattr(row, field) for field in about), *_numbers(row.performance, is_regional), *times]
        for row in report.rows
    )
    name = f"{request.args.get('by', 'articles')}-{request.args.get('period', 'day')}"
    return spreadsheets.download(name, [*about, *_NUMBERS, "from_utc", "until_utc"], rows)


@pages.get("/promotions.csv")
@_to_inspect
def download_results() -> Response:
    header = ["article_id", "title", "promotion", "from_utc", "until_utc", "effect", "minutes"]
    header += [
        f"{name}_{when}" for when in ("before", "during") for name in (*_NUMBERS, "all_reads")
    ]
    rows = map(_result_cells, islice(_all_results(), _PROMOTIONS_A_FILE))
    return spreadsheets.download("promotions", header, rows)


@pages.app_template_global()
def article_numbers(article_id: str) -> ArticleNumbers:
    """For the macro `numbers` of performance_parts.html."""
    asked = {
        name: pb.ListPerformanceRequest(period=period, article_id=article_id)
        for name, period in _PERIODS.items()
    }
    last = pb.ListPromotionResultsRequest(article_id=article_id, page_size=5)
    return ArticleNumbers(
        {name: performance.report(backend(), each).total for name, each in asked.items()},
        promotions.report(backend(), last),
    )


@pages.app_template_global()
def article_stub(id: str, title: str) -> Article:
    """Enough of an article to link to it."""
    return Article(id=id, title=title)


@pages.app_template_filter()
def promotion_effect(result: pb.PromotionResult) -> str:
    return pb.PromotionEffect.Name(result.effect).removeprefix("PROMOTION_EFFECT_").lower()


def _asked(page_size: int = 0, page_token: str = "") -> pb.ListPerformanceRequest:
    section, source, region = (request.args.get(name, "") for name in _FILTERS)
    return pb.ListPerformanceRequest(
        period=_chosen("period", _PERIODS, "day"),
        breakdown=_chosen("by", _BREAKDOWNS, "articles"),
        section=section,
        source=source,
        region_id=region,
        page_size=page_size,
        page_token=page_token,
    )


def _chosen(name: str, choices: dict[str, Choice], default: str) -> Choice:
    if (given := request.args.get(name, default)) not in choices:
        abort(400, f"In the address, “{name}” must be one of: {', '.join(choices)}.")
    return choices[given]


def _navigation() -> dict[str, Any]:
    def address(endpoint: str = ".show", **changes: Any) -> str:
        """Of this report's first page, with some choices changed."""
        names = "by", "period", *_FILTERS
        chosen: dict[str, Any] = {name: request.args.get(name) or None for name in names}
        return url_for(endpoint, **chosen | changes)

    return {"address": address, "breakdowns": _BREAKDOWNS, "periods": _PERIODS}


def _all_results() -> Iterator[pb.PromotionResult]:
    asked = pb.ListPromotionResultsRequest()
    while True:
        page = _complete(promotions.report(backend(), asked))
        yield from page.results
        if not page.next_page_token:
            return
        asked.page_token = page.next_page_token


def _complete(report: Reply) -> Reply:
    """A file has no place for the page's warning."""
    if report.incomplete:
        abort(503, "The server is still counting older events. Try again in a while.")
    return report


def _numbers(found: pb.Performance, is_regional: bool = False) -> list[Cell]:
    return [
        found.reads,
        None if is_regional else found.impressions,
        round(found.click_through, 4) if found.HasField("click_through") else None,
        found.timed_reads,
        round(found.reading_time.ToMilliseconds() / 1000, 1) if found.timed_reads else None,
    ]


def _result_cells(result: pb.PromotionResult) -> list[Cell]:
    before, during = (
        [*_numbers(s.performance), s.all_reads] for s in (result.before, result.during)
    )
    return [
        result.promotion.article_id,
        result.title,
        formats.promotion_kind(result.promotion),
        _time(result.start_time),
        _time(result.promotion.end_time),
        promotion_effect(result),
        result.during.length.seconds // 60,
        *(before if result.HasField("before") else [None] * len(before)),
        *during,
    ]


def _time(stamp: Timestamp) -> datetime:
    return stamp.ToDatetime().replace(microsecond=0)
