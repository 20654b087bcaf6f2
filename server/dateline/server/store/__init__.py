"""All SQL. The store is the truth; everything in memory follows its log."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from dateline.server.errors import failed_precondition
from dateline.server.settings import Settings
from dateline.server.store.database import Database

if TYPE_CHECKING:
    from dateline.server.store.postgres import Postgres


def open_database(settings: Settings, create: bool = True) -> Database:
    """Open the configured database, creating or migrating it as needed.

    A running server must not `create`: an empty database is then one that is being restored.
    """
    if settings.database:
        return open_postgres(settings.database, create)
    from dateline.server.store.sqlite import Sqlite

    return Sqlite(settings.data, create)


def open_postgres(url: str, create: bool = True) -> "Postgres":
    if not find_spec("psycopg"):
        message = "PostgreSQL needs an extra. In Dateline's source, run: pip install '.[postgres]'"
        raise failed_precondition("EXTRA_MISSING", message)
    from dateline.server.store.postgres import Postgres

    return Postgres(url, create)
