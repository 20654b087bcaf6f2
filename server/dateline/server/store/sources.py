"""The sources, each with what its next poll must remember."""

from collections.abc import Iterable
from typing import NamedTuple

from dateline.server.store.database import Sql, run_among
from dateline.v1.source_service_pb2 import Source


class SourceRow(NamedTuple):
    url: str
    source: bytes  # the serialised Source
    due_time: float
    failures: int = 0  # in a row
    etag: str = ""
    last_modified: str = ""
    entries: bytes = b""  # a digest of each entry that the last poll left stored


_COLUMNS = ", ".join(SourceRow._fields)
_SET = ", ".join(f"{column} = ?" for column in SourceRow._fields)


def put(sql: Sql, row: SourceRow) -> None:
    remove(sql, row.url)
    sql.run(f"INSERT INTO sources ({_COLUMNS}) VALUES ({','.join('?' * len(row))})", row)


def update(sql: Sql, old: SourceRow, new: SourceRow) -> None:
    """Replace a row, unless the source has been changed or removed since `old` was read."""
    sql.run(f"UPDATE sources SET {_SET} WHERE url = ? AND source = ?", (*new, old.url, old.source))


def remove(sql: Sql, url: str) -> bool:
    return bool(sql.run("DELETE FROM sources WHERE url = ? RETURNING url", (url,)))


def get(sql: Sql, url: str) -> SourceRow | None:
    found = sql.run(f"SELECT {_COLUMNS} FROM sources WHERE url = ?", (url,))
    return SourceRow._make(found[0]) if found else None


def known(sql: Sql, urls: Iterable[str]) -> set[str]:
    return {url for (url,) in run_among(sql, "SELECT url FROM sources WHERE url IN ({})", urls)}


def count(sql: Sql) -> int:
    return int(sql.run("SELECT count(*) FROM sources")[0][0])


def listed(sql: Sql) -> list[Source]:
    rows = sorted(sql.run("SELECT url, source FROM sources"))
    return [Source.FromString(source) for _, source in rows]


def after(sql: Sql, url: str, limit: int) -> list[Source]:
    """The sources whose URLs come next, in the order in which this database sorts text."""
    query = "SELECT source FROM sources WHERE url > ? ORDER BY url LIMIT ?"
    return [Source.FromString(source) for (source,) in sql.run(query, (url, limit))]


def due(sql: Sql, now: float, longest_pause: float) -> list[str]:
    """The sources to poll, those that work first. A wrong clock set any time past the pause."""
    query = (
        "SELECT url FROM sources WHERE due_time <= ? OR due_time > ? ORDER BY failures, due_time"
    )
    return [url for (url,) in sql.run(query, (now, now + longest_pause))]
