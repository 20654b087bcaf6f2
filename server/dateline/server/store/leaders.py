"""Which articles, stories, sections, sources or regions have the most reads in some totals."""

from enum import Enum
from typing import Any, NamedTuple

from dateline.server.store.database import Sql
from dateline.server.store.regional_totals import OTHER_ARTICLES
from dateline.server.store.totals import SUMS, Counts

_NUMBERS = 2**32  # more than there are articles
_ARTICLE = f"nullif(own.article, {OTHER_ARTICLES})"


class By(Enum):
    """What to group by, and how that is spelled for people."""

    ARTICLE = "own.article", "''"
    STORY = "coalesce(story, -own.article)", "''"  # Until it is enriched, an article is alone.
    SECTION = "coalesce(section_key, '')", "coalesce(section, '')"
    SOURCE = "coalesce(source_key, '')", "coalesce(source, '')"
    REGION = "region", "''"


class Among(NamedTuple):
    rows: str  # from `totals.rows` or `regional_totals.rows`
    section_key: str | None
    source_key: str | None


class Leader(NamedTuple):
    key: Any
    name: str
    articles: int
    most_read: int  # that article's number; of equals, the last to arrive
    counts: Counts


def page(sql: Sql, among: Among, by: By, skip: int, limit: int) -> tuple[list[Leader], Counts]:
    """Some groups, most read first, and the sum over all groups. The database does all the work."""
    key, name = by.value
    filters = {"section_key": among.section_key, "source_key": among.source_key}
    filters = {column: value for column, value in filters.items() if value is not None}
    own = "region, article"
    if by is not By.REGION:  # A region's other articles then count in the sum alone.
        own, key = "article", f"CASE WHEN {_ARTICLE} IS NOT NULL THEN {key} END"
    tables = f"(SELECT {own}, {SUMS} FROM ({among.rows}) AS found GROUP BY {own}) AS own"
    if filters or by in (By.SECTION, By.SOURCE):
        tables += " LEFT JOIN labels ON labels.article = own.article"
    if by is By.STORY:
        tables += " LEFT JOIN enrichments ON enrichments.article = own.article"
    conditions = "".join(f" AND {column} = ?" for column in filters)
    grouped = (
        f"SELECT {key} AS name_key, min({name}) AS name, count({_ARTICLE}) AS articles, "
        f"coalesce(max(reads * {_NUMBERS} + {_ARTICLE}) % {_NUMBERS}, 0) AS most_read, {SUMS} "
        f"FROM {tables} WHERE impressions + reads > 0{conditions} GROUP BY 1"
    )
    order = "ORDER BY shown.reads DESC, shown.impressions DESC, name_key"
    shown = f"SELECT * FROM grouped AS shown WHERE name_key IS NOT NULL {order} LIMIT ? OFFSET ?"
    query = (
        f"WITH grouped AS ({grouped}) SELECT shown.*, whole.* FROM (SELECT {SUMS} FROM grouped) "
        f"AS whole LEFT JOIN ({shown}) AS shown ON true {order}"
    )
    found = sql.run(query, [*filters.values(), limit, skip])
    width = len(Counts._fields)
    leaders = [
        Leader(key, name, articles, most_read, Counts._make(counts[:width]))
        for key, name, articles, most_read, *counts in found
        if key is not None
    ]
    return leaders, Counts._make(count or 0 for count in found[0][-width:])
