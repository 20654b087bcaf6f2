"""The tables, as migrations for either database: the files in `migrations`, in order of name.

A released migration never changes: add another. {key} and {bytes} stand for the types that the
databases spell differently. Times are seconds since the Unix epoch.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from dateline.server.errors import failed_precondition

MIGRATIONS = {
    path.stem: path.read_text().split(";\n")[:-1]
    for path in sorted(Path(__file__).with_name("migrations").glob("*.sql"))
}
TABLES = re.findall(r"CREATE TABLE (\w+)", str(MIGRATIONS))


def refuse_newer(applied: Iterable[str]) -> None:
    if unknown := sorted(set(applied) - set(MIGRATIONS)):
        raise failed_precondition(
            "DATABASE_TOO_NEW",
            f"The database was written by a newer version of Dateline (it has {unknown[-1]}). "
            "Upgrade Dateline, or restore a backup made before that version ran.",
        )
