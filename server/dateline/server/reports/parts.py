"""What the reports share: their numbers and their headlines."""

from dateline.server.actions.articles import is_tombstone
from dateline.server.store import labels, totals
from dateline.server.store.database import Sql
from dateline.server.store.totals import Counts
from dateline.v1.article_pb2 import Article
from dateline.v1.report_service_pb2 import Performance

_LONGEST_SUMMARY = 200


def performance_of(counts: Counts) -> Performance:
    found = Performance(
        reads=counts.reads, impressions=counts.impressions, timed_reads=counts.timed_reads
    )
    # More reads than impressions means that readers came another way, such as from a push.
    if counts.impressions >= max(counts.reads, 1):
        found.click_through = counts.reads / counts.impressions
    if counts.timed_reads:
        found.reading_time.FromMilliseconds(round(counts.dwell_ms / counts.timed_reads))
    return found


def title_of(article: Article) -> str:
    if is_tombstone(article.id):
        return "A deleted article"
    return article.title.strip() or article.summary.strip()[:_LONGEST_SUMMARY] or article.id


def is_incomplete(sql: Sql) -> bool:
    return totals.is_behind(sql) or labels.are_missing(sql)
