"""The tables, as migrations for either database: the files in `migrations`, in order of name.

A released migration never changes: add another. {key} and {bytes} stand for the types that the
databases spell differently, and {clustered} keeps a table in the order of its key where that can
be done. A statement under "-- SQLite only" or "-- PostgreSQL only" is for that one. Times are
seconds since the Unix epoch.
"""

import re
from collections.abc import Collection
from pathlib import Path

from dateline.server.errors import failed_precondition
from dateline.server.store.database import StoreUnavailable

MIGRATIONS = {
    path.stem: path.read_text().split(";\n")[:-1]
    for path in sorted(Path(__file__).with_name("migrations").glob("*.sql"))
}


def statements(migration: str, database: str) -> list[str]:
    for_another = re.compile(rf"-- (?!{database})\w+ only\n")
    return [each for each in MIGRATIONS[migration] if not for_another.match(each)]


def tables_of(migration: str) -> list[str]:
    return re.findall(r"CREATE TABLE (\w+)", str(MIGRATIONS[migration]))


_DROPPED = re.findall(r"DROP TABLE (\w+)", str(MIGRATIONS))
TABLES = [table for each in MIGRATIONS for table in tables_of(each) if table not in _DROPPED]


def pending(applied: Collection[str], create: bool) -> list[str]:
    """The migrations that a database has yet to get."""
    if not (applied or create):
        raise StoreUnavailable("it has no tables")
    if unknown := sorted(set(applied) - set(MIGRATIONS)):
        raise failed_precondition(
            "DATABASE_TOO_NEW",
            f"The database was written by a newer version of Dateline (it has {unknown[-1]}). "
            "Upgrade Dateline, or restore a backup made before that version ran.",
        )
    return [name for name in MIGRATIONS if name not in applied]
