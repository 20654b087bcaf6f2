"""The largest replies that the limits allow reach a client that takes gRPC's usual 4 MiB."""

import pytest

from dateline.client import AdminClient
from tests.server.in_process import InProcess, ids_in, pages, story, whole
from tests.support import ADMIN, HOME, NOW, event

COUNT = 160  # of 30 KB each


def largest(number):
    """Dots make no words, so these are quick to publish."""
    return story(f"sports-{number}", "sports", NOW - number) | {
        "id": str(number).ljust(2048, "."),
        "summary": "." * 4096,
        "url": "https://news.example/".ljust(4090, ".") + str(number),
        "image_url": "." * 4096,
        "tags": ["." * 256] * 64,
        "place": {"latitude": HOME["latitude"], "longitude": HOME["longitude"]},
    }


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with InProcess(tmp_path_factory.mktemp("largest") / "data") as started:
        started.publish(map(largest, range(COUNT)))
        started.advance(NOW)
        yield started


@pytest.mark.parametrize(
    ("rpc", "fields"),
    [
        ("Recommend", {}),
        ("Recommend", {"explain": True}),
        ("Recommend", {"strategy": "STRATEGY_LATEST"}),
        ("Recommend", {"candidate_ids": [largest(n)["id"] for n in range(COUNT)]}),
        ("ListTrendingArticles", {"location": HOME}),
        ("ListLocalArticles", {"location": HOME}),
        ("ListTopStories", {}),
    ],
)
def test_a_page_ends_early_and_the_next_has_the_rest(server, rpc, fields):
    first, second = pages(server, rpc, page_size=1000, **fields)
    assert first.ByteSize() > 4_000_000
    ids = ids_in(first) + ids_in(second)
    assert len(set(ids)) == len(ids) == len(whole(server, rpc, page_size=100, **fields))
    assert all(bool(entry.signals) == ("explain" in fields) for entry in first.recommendations)


def test_the_articles_of_one_story_are_cut_too(start_in_process):
    server, told = start_in_process(), largest(0)
    server.publish(
        largest(n) | {"title": told["title"], "body": told["body"]} for n in range(COUNT)
    )
    server.advance(NOW)
    story_id = server.call("GetArticle", article_id=told["id"]).article.story_id
    first, second = pages(server, "ListStoryArticles", story_id=story_id, page_size=1000)
    assert len({*ids_in(first), *ids_in(second)}) == COUNT


def test_categories_come_in_pages(start_in_process):
    server, names = start_in_process(), [str(n).ljust(256, ".") for n in range(16_100)]
    server.publish({"id": name[:8], "title": "a", "category": name} for name in names)
    first, second = pages(server, "ListCategories")
    assert [each.name for each in (*first.categories, *second.categories)] == sorted(names)
    with AdminClient(server.address, ADMIN) as client:
        assert len(client.categories()) == len(names)


def test_an_article_and_an_export_fit_at_their_limits(start_in_process):
    server, article = start_in_process(), largest(0) | {"body": "." * (2 << 20)}
    server.publish([article])
    assert server.call("GetArticle", article_id=article["id"]).article.body
    names = [str(n).ljust(256, ".") for n in range(1000)]
    _, token = server.sign_up(
        id="r" * 256, preferences=dict.fromkeys(names, 5), muted_sources=names
    )
    fields = {"location": HOME, "dwell": {"seconds": 60}, "feed_id": "f" * 128}
    for kind in ("SEEN", "READ"):
        batch = [event(article["id"], kind, id=(kind + n)[:256], **fields) for n in names]
        server.record(batch, token)
    assert len(server.events(token)) == 2000
