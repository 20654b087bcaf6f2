"""Whether an article was read more once it was pinned or boosted.

Its share of all reads is compared, so that the time of day makes no difference.
"""

import math

from google.protobuf.duration_pb2 import Duration

from dateline.server.actions import checks
from dateline.server.actions.articles import number_of
from dateline.server.backend import Backend
from dateline.server.reports.parts import is_incomplete, performance_of, title_of
from dateline.server.store import articles, comparisons, promotions
from dateline.server.store.comparisons import Comparison, Stretch
from dateline.server.store.promotions import Run
from dateline.v1 import report_service_pb2 as pb
from dateline.v1.article_pb2 import Article
from dateline.v1.catalog_service_pb2 import Promotion

MOST_A_PAGE = 50
FEWEST_READS = 20  # of the article, and of the others
_FEWEST_EXPECTED = 5  # in each cell of the table, for the normal approximation to hold
_Z_AT_95 = 1.96


def report(
    backend: Backend, request: pb.ListPromotionResultsRequest
) -> pb.ListPromotionResultsResponse:
    database, id = backend.database, request.article_id
    size = min(checks.page_size(request.page_size), MOST_A_PAGE)
    skip, incomplete = checks.page_number(request.page_token, 0), is_incomplete(database)
    article = number_of(database, "article_id", id) if id else None
    found = promotions.runs(database, article, skip, size + 1)
    runs = found[:size]
    cards = articles.cards(database, {run.article for run in runs})
    compared = zip(runs, comparisons.of(database, runs, backend.now()), strict=True)
    return pb.ListPromotionResultsResponse(
        results=[_result(run, cards[run.article], comparison) for run, comparison in compared],
        next_page_token=str(skip + size) if len(found) > size else "",
        incomplete=incomplete,
    )


def effect(during: Stretch, before: Stretch | None) -> pb.PromotionEffect.ValueType:
    """The z-test of two proportions."""
    if before is None:
        return pb.PROMOTION_EFFECT_NOTHING_TO_COMPARE
    own, everything = during.counts.reads + before.counts.reads, during.all_reads + before.all_reads
    rarer, quieter = min(own, everything - own), min(during.all_reads, before.all_reads)
    if rarer < FEWEST_READS or rarer * quieter / everything < _FEWEST_EXPECTED:
        return pb.PROMOTION_EFFECT_TOO_FEW_READS
    share = own / everything
    error = math.sqrt(share * (1 - share) * (1 / during.all_reads + 1 / before.all_reads))
    change = during.counts.reads / during.all_reads - before.counts.reads / before.all_reads
    if abs(change) <= _Z_AT_95 * error:
        return pb.PROMOTION_EFFECT_NO_CLEAR_CHANGE
    return pb.PROMOTION_EFFECT_ROSE if change > 0 else pb.PROMOTION_EFFECT_FELL


def _result(run: Run, article: Article, comparison: Comparison) -> pb.PromotionResult:
    during, before = comparison
    result = pb.PromotionResult(
        promotion=Promotion.FromString(run.promotion),
        title=title_of(article),
        during=_stretch(during),
        before=before and _stretch(before),
        effect=effect(during, before),
        settled=run.comparison is not None,
    )
    result.start_time.FromMicroseconds(round(run.start_time * 1e6))
    if run.end_time < result.promotion.end_time.ToMicroseconds() / 1e6:
        result.promotion.end_time.FromMicroseconds(round(run.end_time * 1e6))
    return result


def _stretch(stretch: Stretch) -> pb.PromotionStretch:
    return pb.PromotionStretch(
        length=Duration(seconds=stretch.seconds),
        performance=performance_of(stretch.counts),
        all_reads=stretch.all_reads,
    )
