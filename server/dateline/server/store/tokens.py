"""Digests of readers' tokens, and when each reader's tokens were last revoked. Times are real."""

from dateline.server.store.database import Sql


def add(sql: Sql, digest: bytes, reader: int, time: float) -> None:
    statement = (
        "INSERT INTO tokens VALUES (?, ?, ?) ON CONFLICT (digest) "
        "DO UPDATE SET reader = excluded.reader, create_time = excluded.create_time"
    )
    sql.run(statement, (digest, reader, time))


def holder_since(sql: Sql, digest: bytes, time: float) -> int | None:
    """The reader who was given this digest after a time."""
    found = sql.run(
        "SELECT reader FROM tokens WHERE digest = ? AND create_time > ?", (digest, time)
    )
    return int(found[0][0]) if found else None


def keep_newest(sql: Sql, reader: int, count: int) -> None:
    statement = (
        "DELETE FROM tokens WHERE reader = ? AND digest NOT IN "
        "(SELECT digest FROM tokens WHERE reader = ? ORDER BY create_time DESC LIMIT ?)"
    )
    sql.run(statement, (reader, reader, count))


def remove_all(sql: Sql, reader: int) -> None:
    sql.run("DELETE FROM tokens WHERE reader = ?", (reader,))


def set_revoked(sql: Sql, pseudonym: bytes, time: float, fallback: float) -> None:
    statement = (
        "INSERT INTO revocations VALUES (?, ?, ?) ON CONFLICT (digest) DO UPDATE SET "
        "fallback = excluded.fallback, time = "
        "CASE WHEN excluded.time > revocations.time THEN excluded.time ELSE revocations.time END"
    )
    sql.run(statement, (pseudonym, time, fallback))


def revoked(sql: Sql, pseudonym: bytes, horizon: float) -> float | None:
    """The latest revocation's time or, while that lies past the horizon, its fallback."""
    query = (
        "SELECT CASE WHEN time > ? THEN coalesce(fallback, time) ELSE time END "
        "FROM revocations WHERE digest = ?"
    )
    found = sql.run(query, (horizon, pseudonym))
    return float(found[0][0]) if found else None


def set_fallback(sql: Sql, pseudonym: bytes, time: float, horizon: float) -> None:
    """Replace a fallback that lies past the horizon too."""
    statement = (
        "UPDATE revocations SET fallback = ? WHERE digest = ? AND coalesce(fallback, time) > ?"
    )
    sql.run(statement, (time, pseudonym, horizon))
