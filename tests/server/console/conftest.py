import itertools
from contextlib import ExitStack

import pytest

from tests.server.console.browser import chromium, sign_in, window
from tests.server.console.visitor import Visitor, signed_in
from tests.support import ADMIN, HOME, NOW, OFFICE, SUBJECTS, Server, articles, event

_addresses = (f"10.0.{n // 250}.{n % 250}" for n in itertools.count(1))


@pytest.fixture(scope="package")
def town(tmp_path_factory):
    """A server that has learned. Reader 1 reads sports at home and finance at the office."""
    with Server(
        tmp_path_factory.mktemp("town") / "data",
        manual_clock=True,
        clusters=3,
        lda_topics=8,
        experiment="blend,latest",
        proxy_hops=1,
        console_hosts="Console.Example",
    ) as server:
        server.advance(NOW)
        server.publish(articles(16, time=NOW - 7200))
        server.sign_up(id="ann")
        server.record(
            event(f"{subject}-{n}", time=NOW - 7000 + n, reader_id="ann", location=place)
            for subject, place in (("sports", HOME), ("finance", OFFICE))
            for n in range(8)
        )
        for n in range(8):
            liked = ("cooking", "science")[n % 2]
            scores = {subject: 10 if subject == liked else 1 for subject in SUBJECTS}
            server.sign_up(id=f"voter-{n}", preferences=scores)
            server.record([event(f"{liked}-1", "LIKE", NOW - 60, reader_id=f"voter-{n}")])
        server.advance(NOW + 1)
        yield server


@pytest.fixture
def stranger(town):
    """As if through a proxy, so that each test has sign-in attempts of its own."""
    return Visitor(town, X_Forwarded_For=next(_addresses))


@pytest.fixture
def operator(town):
    return signed_in(town, X_Forwarded_For=next(_addresses))


@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def browse(browser):
    """`browse(server, "/topics", viewport=PHONE)` gives a page that has signed in.

    A server that many tests share needs `proxy_hops=1`, as for `stranger`.
    """
    with ExitStack() as stack:

        def signed_in_page(server, path="/", key=ADMIN, **options):
            options["extra_http_headers"] = {"X-Forwarded-For": next(_addresses)}
            page = stack.enter_context(window(browser, server.http + path, **options))
            sign_in(page, key)
            return page

        yield signed_in_page
