"""Each test runs on SQLite and on PostgreSQL."""

from tests.server.in_process import start_in_process  # noqa: F401
from tests.server.retention.conftest import database, server, start  # noqa: F401
