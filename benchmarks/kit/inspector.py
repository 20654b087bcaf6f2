"""Looking into the database of a running server."""

import sqlite3
from contextlib import closing

from dateline.server.store import open_postgres
from dateline.server.store.sqlite import FILE_NAME


class Inspector:
    """`flags` are from `servers.installed`. Python's own SQLite is used, as it has dbstat."""

    def __init__(self, flags):
        named = dict(flag.split("=", 1) for flag in flags)
        self._file = f"file:{named['--data']}/{FILE_NAME}?mode=ro"
        self._postgres = open_postgres(named["--database"]) if "--database" in named else None

    def run(self, query, parameters=()):
        if self._postgres:
            return self._postgres.run(query, parameters)
        with closing(sqlite3.connect(self._file, uri=True, timeout=60)) as connection:
            return connection.execute(query, parameters).fetchall()

    def bytes_of(self, table):
        """With its indexes."""
        if self._postgres:
            return self.run(f"SELECT pg_total_relation_size('{table}')")[0][0]
        own = "SELECT name FROM sqlite_schema WHERE tbl_name = ?"
        return self.run(f"SELECT sum(pgsize) FROM dbstat WHERE name IN ({own})", (table,))[0][0]

    def close(self):
        if self._postgres:
            self._postgres.close()
