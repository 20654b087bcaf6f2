"""Each test that takes `start` or `server` runs on SQLite and on PostgreSQL."""

import pytest

from tests.server.in_process import start_in_process, stories  # noqa: F401
from tests.support import NOW


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def database(request):
    return request.getfixturevalue("cluster").new_schema() if request.param == "postgres" else ""


@pytest.fixture
def start(start_in_process, database):  # noqa: F811
    """Starts a server with 80 `stories()`."""

    def started(**settings):
        server = start_in_process(database=database, **settings)
        server.publish(stories())
        server.advance(NOW)
        return server

    return started


@pytest.fixture
def server(start):
    return start()
