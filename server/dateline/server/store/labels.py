"""Each article's main section and source, apart from its card, so that SQL can group by them."""

from collections.abc import Iterable, Mapping

from dateline.model.ranking.attributes import caseless, outlet_of
from dateline.server.store.database import Sql, insert, last_number, run_among
from dateline.server.store.retention import set_counter
from dateline.v1.article_pb2 import Article

_A_COMMIT = 500


def put(sql: Sql, articles: Mapping[int, Article], arrival_time: float) -> None:
    """An article that has labels keeps its arrival time."""
    rows = [
        (number, *_spellings(each.category), *_spellings(outlet_of(each)), arrival_time)
        for number, each in articles.items()
    ]
    columns = "section", "section_key", "source", "source_key"
    updates = ", ".join(f"{column} = excluded.{column}" for column in columns)
    statement = f"INSERT INTO labels VALUES {{}} ON CONFLICT (article) DO UPDATE SET {updates}"
    insert(sql, statement, rows)


def are_missing(sql: Sql) -> bool:
    """Whether some articles from before an upgrade have none yet."""
    return last_number(sql, "unlabelled") > 0


def add_missing(sql: Sql) -> None:
    """For some more of those, the last to arrive first."""
    through = last_number(sql, "unlabelled")
    after = max(through - _A_COMMIT, 0)
    query = "SELECT number, card FROM articles WHERE number > ? AND number <= ?"
    put(sql, {n: Article.FromString(card) for n, card in sql.run(query, (after, through))}, 0.0)
    set_counter(sql, "unlabelled", after)


def available_times(sql: Sql, numbers: Iterable[int]) -> dict[int, float]:
    """From when on each article was both stored and published."""
    query = (
        "SELECT number, publish_time, coalesce(arrival_time, 0) FROM articles "
        "LEFT JOIN labels ON article = number WHERE number IN ({})"
    )
    return {number: max(times) for number, *times in run_among(sql, query, numbers)}


def _spellings(name: str) -> tuple[str, str]:
    return name.strip(), caseless(name)
