"""Copies of a database, and the ways in which one can take its place under a running server."""

import shutil
import subprocess
from contextlib import closing

import apsw

from dateline.server.store.copies import back_up
from dateline.server.store.sqlite import FILE_NAME
from tests.server.postgres import binaries


class SqliteCopy:
    def __init__(self, live, folder):
        self._live, self._folder = live / FILE_NAME, folder
        self.settings = {"data": folder}
        back_up(live, folder)

    def restore_in_place(self):
        """As `.restore` in the sqlite3 shell does."""
        with (
            closing(apsw.Connection(str(self._folder / FILE_NAME))) as source,
            closing(apsw.Connection(str(self._live))) as target,
        ):
            target.set_busy_timeout(60_000)
            with target.backup("main", source, "main") as backup:
                backup.step()

    def swap_in(self):
        draft = shutil.copy(self._folder / FILE_NAME, self._live.with_name("draft"))
        draft.replace(self._live)


class PostgresCopy:
    def __init__(self, live, folder, cluster):
        self._live, self._copy = live, cluster.new_database()
        self.settings = {"data": folder, "database": self._copy}
        _pour(live, self._copy)

    def restore_in_place(self):
        """No connection breaks."""
        _pour(self._copy, self._live, "--clean")

    def swap_in(self):
        """As in a failover, connections break, and new ones reach the copy."""
        import psycopg

        (server, _, live), copy = self._live.rpartition("/"), self._copy.rpartition("/")[2]
        with psycopg.connect(f"{server}/postgres", autocommit=True) as operator:
            operator.execute(f"DROP DATABASE {live} WITH (FORCE)")
            operator.execute(f"ALTER DATABASE {copy} RENAME TO {live}")


def _pour(source, target, *options):
    dump = subprocess.check_output([binaries() / "pg_dump", "--format=custom", source])
    subprocess.run([binaries() / "pg_restore", *options, "-d", target], input=dump, check=True)
