import pytest

from tests.server.api.issuer import running
from tests.server.in_process import start_in_process  # noqa: F401
from tests.support import NOW, Server, articles


@pytest.fixture(scope="session")
def manual_server(tmp_path_factory):
    """A server whose clock stands at NOW, and must stay there."""
    with Server(tmp_path_factory.mktemp("manual") / "data", manual_clock=True) as server:
        server.advance(NOW)
        server.publish(articles(time=NOW - 86_400))
        yield server


@pytest.fixture(scope="module")
def issuer():
    with running() as started:
        yield started
