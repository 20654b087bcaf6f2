"""Two servers, each with its own folder, on one PostgreSQL."""

import shutil

import pytest

from tests.server.postgres import PASSWORD
from tests.server.processes import Phones, logged, total
from tests.support import HOME, NOW, OFFICE, articles, event, refused

pytestmark = pytest.mark.postgres


@pytest.fixture
def pair(cluster, start_server, tmp_path):
    """The first does the learning."""
    settings = {"database": cluster.new_schema(), "manual_clock": True}
    first = start_server(data=tmp_path / "first", **settings)
    first.publish(articles(time=NOW))
    first.advance(NOW)
    return first, start_server(data=tmp_path / "second", **settings)


def popularity(server):
    page = server.call("Recommend", strategy="STRATEGY_TRENDING", page_size=5)
    return {entry.article.id: entry.score for entry in page.recommendations}


def assert_none_skipped(follower, other):
    """A server that followed the log throughout counts as one that reads it afresh."""
    other.restart()
    followed = popularity(follower)
    assert followed == pytest.approx(popularity(other), rel=1e-5)
    other.record([event("sports-1", reader_id="one more")])
    assert followed != pytest.approx(popularity(follower), rel=1e-5), "a single read must show"


def read_one_by_one(writer, follower, token, subject):
    for number in range(10):
        assert f"{subject}-{number}" in follower.feed(token, page_size=50)
        writer.record([event(f"{subject}-{number}")], token)
        assert f"{subject}-{number}" not in follower.feed(token, page_size=50)


def test_a_change_on_one_server_counts_in_the_next_call_on_the_other(pair):
    first, second = pair
    _, token = first.sign_up(id="ann")
    at_home = [event(f"cooking-{n}", time=NOW - n, location=HOME) for n in range(8)]
    at_work = [event(f"finance-{n}", time=NOW - n, location=OFFICE) for n in range(8)]
    second.record(at_home + at_work, token)
    second.advance(NOW + 3600)
    for server in pair:
        assert server.feed(token, location=HOME)[0].startswith("cooking")
        assert server.feed(token, location=OFFICE)[0].startswith("finance")
    read_one_by_one(first, second, token, "science")
    first.call("RetractArticles", article_ids=["sports-1"])
    assert "sports-1" not in second.feed(token, page_size=50)
    first.call("DeleteReader", token)
    with refused("UNAUTHENTICATED"):
        second.feed(token)


def test_one_of_two_servers_is_killed_under_load(pair):
    first, second = pair
    with Phones(pair).uploading() as phones:
        phones.wait_for_more(first)
        first.kill()
        phones.wait_for_more(second)
    phones.assert_each_stored_once()
    second.advance(NOW + 60)  # returns only once the learning has moved over
    shutil.rmtree(first.data)
    assert_none_skipped(second, first)


def test_postgresql_crashes_under_load(cluster, pair):
    first, second = pair
    with Phones(pair).uploading() as phones:
        phones.wait_for_more(first)
        cluster.crash()
        try:
            with refused("UNAVAILABLE", "STORE_UNAVAILABLE"):
                second.feed()
            assert total(second, "dateline_store_up") == 0
            second.wait_until(lambda: not second.is_serving())
        finally:
            cluster.start()
        phones.wait_for_more(first)
    phones.assert_each_stored_once()
    second.advance(NOW + 60)
    assert total(first, "dateline_restarts_total") == 0
    second.wait_until(second.is_serving)
    assert len(logged(second, "serving")) == 1, "no commit was lost, so it need not reload"
    assert PASSWORD not in first.log + second.log
    assert_none_skipped(second, first)
