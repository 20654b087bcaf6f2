"""Every function in store/ gives the same known answers on both databases."""

import base64
import importlib
import inspect
import math
import pkgutil
import random
from pathlib import Path

import numpy as np
import pytest

from dateline.model.content import text
from dateline.model.content.places.gazetteer import OwnPlace
from dateline.server import store
from dateline.server.errors import ApiError
from dateline.server.store import (
    articles,
    enrichments,
    export,
    fingerprints,
    history,
    log,
    merges,
    metadata,
    models,
    own_places,
    promotions,
    reader_models,
    readers,
    search,
    sources,
    standings,
    tokens,
)
from dateline.server.store.articles import Draft
from dateline.server.store.enrichments import Enrichment, OutletRow, Priority, Queued
from dateline.server.store.log import Change, EventRow
from dateline.server.store.model_cache import ModelCache
from dateline.server.store.reader_models import Fitted
from dateline.server.store.sources import SourceRow
from dateline.v1.article_pb2 import Article
from dateline.v1.catalog_service_pb2 import Promotion
from dateline.v1.source_service_pb2 import Source

SEEN, READ, LIKE = 1, 2, 3
T = 1_750_000_000.25


def story(id, seconds, **fields):
    article = Article(id=id, title=f"Tides {id}", body="Harbour 뉴스", **fields)
    article.publish_time.FromSeconds(seconds)
    return Draft(article, text.bag(article.title, article.body, ""), f"tides {id}")


def happening(id, reader, kind=READ, time=T, article=1, fix=(None, None, None)):
    return EventRow(kind, reader, article, time, *fix, None, id, None)


@pytest.fixture
def filled(database):
    """Articles a, b, c and readers ann, bo are numbered from 1. Events stand at 4 to 7."""

    def fill(sql):
        place = {"latitude": 52.5, "longitude": 4.25}
        news = [story("a", 10, category="sea", place=place), story("b", 30), story("c", 20)]
        assert articles.put(sql, news, T) == 3
        assert readers.ensure(sql, ["ann", "bo", "ann"], T) == {"ann": 1, "bo": 2}
        events = [
            happening("1", 1, fix=(52.3731, 4.8922, 15)),
            happening("2", 1, SEEN, T - 100),
            happening("3", 1, LIKE, T + 1, 2, fix=(-33.9, 151.2, 0.0)),
            happening("1", 2, article=3),
        ]
        log.append_events(sql, events)

    database.write(fill)
    return database


def positions(rows):
    return sorted(rows["position"].tolist())


def test_articles(filled):
    assert articles.numbers_of(filled, ["c", "nul\0", "unknown"]) == {"c": 3}
    [listing] = articles.listings(filled, [1, 99])
    assert listing == articles.Listing(
        1, version=1, retracted=0, publish_time=10, card=listing.card
    )
    assert Article.FromString(listing.card).title == "Tides a"
    assert [card.category for card in articles.cards(filled, [1, 2]).values()] == ["sea", ""]
    assert articles.published_since(filled, 20) == articles.published_since(filled, 19.5) == [2, 3]
    assert articles.published_since(filled, -math.inf) == [1, 2, 3]
    assert articles.newest(filled, 2) == [2, 3]
    [bag] = articles.bags(filled, [2])
    assert (bag.ids.tolist(), bag.labels) == (
        story("b", 0)[1].ids.tolist(),
        story("b", 0)[1].labels,
    )
    assert articles.bags(filled, [2], labelled=False)[0].labels == []

    assert filled.write(lambda sql: articles.put(sql, [story("b", 30), story("c", 21)], T)) == 1
    filled.write(lambda sql: articles.set_retracted(sql, [2], True))
    assert articles.changed_after(filled, 7) == [2, 3]
    assert articles.whole(filled, [3, 2]) == [(story("b", 30)[0], True), (story("c", 21)[0], False)]
    assert [article.id for article, _ in export.articles(filled)] == ["a", "b", "c"]
    filled.write(lambda sql: articles.put(sql, [story("c", 21, url="/c")], T))
    assert sorted(export.links(filled)) == [("a", "", False), ("b", "", True), ("c", "/c", False)]


def test_fingerprints(filled):
    assert [each.card.id for each in fingerprints.pending(filled, 2)] == ["a", "b"]
    filled.write(lambda sql: fingerprints.advance(sql, 2))
    assert [each[:2] for each in fingerprints.pending(filled, 2)] == [(3, 3)]
    assert fingerprints.cards(filled, ["b", "unknown"])["b"].publish_time.seconds == 30

    filled.write(lambda sql: fingerprints.put(sql, {-(2**63): 1, 5: 1, 6: fingerprints.NO_ARTICLE}))
    filled.write(lambda sql: fingerprints.put(sql, {5: 2}))
    assert fingerprints.owners(filled, [-(2**63), 5, 6, 7]) == {-(2**63): "a", 5: "b"}
    assert fingerprints.known(filled, [5, 6, 7]) == {5, 6}


def test_what_an_edit_starts_from(filled):
    before = articles.revisions(filled, ["a", "unknown"])
    undated = Draft(Article(id="d", title="D", body="Text"), text.bag("D", "", ""), "", b"home")
    kept = story("a", 10, category="sea", place={"latitude": 52.5, "longitude": 4.25})
    drafts = [undated, kept._replace(provenance="{}")]
    assert filled.write(lambda sql: articles.put(sql, drafts, T)) == 1
    assert articles.published(filled, ["a", "d", "unknown"]) == {
        "a": (kept.article, b"", "{}"),
        "d": (undated.article, b"home", ""),
    }
    assert list(before) == ["a"] and articles.revisions(filled, ["a"]) != before
    filled.write(lambda sql: articles.rename(sql, 2, "gone"))
    assert articles.ids_after(filled, 1, 2) == {2: "gone", 3: "c"}
    assert [list(articles.under(filled, "go", after, 5)) for after in ("", "gone")] == [
        ["gone"],
        [],
    ]
    assert articles.count_under(filled, "go") == 1


def test_search(filled, monkeypatch):
    def found(expression, since=-math.inf, until=math.inf):
        return list(search.newest(filled, expression, since, until))

    monkeypatch.setattr(search, "_FIRST_FETCH", 1)
    assert (found("tides"), found("tides", 20, 29), found("none")) == ([2, 3, 1], [3], [])
    assert found(search.all_of(["tides", search.any_of(["a", "c"])])) == [3, 1]
    filled.write(lambda sql: articles.put(sql, [story("a", 40)._replace(tokens="tides z")], T))
    assert (found("tides"), found("a"), found("z")) == ([1, 2, 3], [], [1])
    filled.write(lambda sql: search.remove(sql, [2, 3]))
    assert (found("tides"), search.unindexed(filled, 5)) == ([1], [2, 3])
    filled.write(lambda sql: search.put(sql, {1: "stale", 2: "new", 3: ""}))
    assert (found("stale"), found("new"), search.unindexed(filled, 5)) == ([], [2], [])


def test_saves_stand_apart_from_what_can_be_forgotten(filled):
    filled.write(lambda sql: log.append_events(sql, [happening("s", 1, 7), happening("u", 1, 8)]))
    assert history.all_saves(filled, 1)["position"].tolist() == [8, 9]
    assert sorted(history.to_forget(filled, 1, None)) == [4, 5, 6]
    assert (history.to_forget(filled, 1, [2, 3]), history.to_forget(filled, 1, [])) == ([6], [])


def test_enrichments(filled):
    assert enrichments.queued(filled, 9, 2) == [1, 2] and enrichments.awaits_languages(filled)
    [first, second] = enrichments.load(filled, [2, 1])
    assert (first.number, first.home, first.enrichment) == (1, b"", None)
    assert articles.digests(filled, [1, 2]) == {1: first.digest, 2: second.digest}
    inferred = Article(detected_language="en").SerializeToString()
    done = [
        Enrichment(1, first.digest, 7, inferred, 10, 10, 0),
        Enrichment(2, b"old", 7, b"", 11, 9, 1),
    ]
    head = log.head(filled)
    filled.write(lambda sql: (enrichments.put(sql, done), enrichments.dequeue(sql, [1, 2, 3])))
    assert not enrichments.awaits_languages(filled) and articles.changed_after(filled, head) == [
        1,
        2,
    ]
    assert enrichments.recent(filled, 0, 9) == [1] and enrichments.recent(filled, 11, 9) == []

    filled.write(lambda sql: enrichments.merge_stories(sql, {1: 11, 2: 11}))
    filled.write(lambda sql: enrichments.merge_stories(sql, {1: 2**63 - 1, 2: 2**63 - 1}))
    assert enrichments.merged_into(filled, [10, 5]) == {10: [10, 11, 2**63 - 1], 5: [5]}
    card = articles.cards(filled, [1])[1]
    assert (articles.story_number(card.story_id), card.detected_language) == (2**63 - 1, "en")
    assert not articles.whole(filled, [1])[0][0].story_id
    assert articles.story_id(2**63 - 1) == card.story_id

    filled.write(lambda sql: enrichments.redo_outlet(sql, 7, 1))
    assert enrichments.queued(filled, 9, 9) == [2]
    filled.write(lambda sql: enrichments.redo(sql, range(1, 4), 15))
    filled.write(lambda sql: enrichments.enqueue(sql, [Queued(3, Priority.NEW, 0)]))
    assert enrichments.queued(filled, 9, 9) == [3, 2, 1]

    filled.write(lambda sql: articles.set_words(sql, {1: text.bag("Other words", "", "en")}))
    assert articles.bags(filled, [1])[0].labels == ["words"]
    outlet = OutletRow(-4, b"\0", "{}", "null", 3, 2)
    filled.write(lambda sql: enrichments.put_outlets(sql, [outlet]))
    assert enrichments.outlets(filled, [-4, 5]) == [outlet]
    filled.write(lambda sql: enrichments.expire_homes(sql))
    assert enrichments.outlets(filled, [-4]) == [outlet._replace(articles_at_home=0)]
    filled.write(lambda sql: enrichments.delete(sql, [1]))
    assert [n for n, card in articles.cards(filled, [1, 2]).items() if card.story_id] == [2]


def test_own_places(database):
    places, before = [OwnPlace("Café", ["Kaffee"], 1.5, 2.5, 300.0)], own_places.digest(database)
    for _ in range(2):
        database.write(lambda sql: own_places.replace(sql, places))
    assert own_places.load(database) == places and own_places.digest(database) != before


def test_log(filled):
    sent = [happening("1", 1), happening("4", 1)] * 2
    filled.write(lambda sql: log.append_events(sql, log.unsent(sql, sent)))
    assert log.head(filled) == 8
    [first] = log.after(filled, 3, 1)
    assert first[["position", "kind", "reader", "article", "time"]].item() == (4, READ, 1, 1, T)
    assert first[["latitude", "longitude", "accuracy"]].item() == (52.3731, 4.8922, 15.0)
    assert math.isnan(first["dwell"])
    assert positions(log.after(filled, 6, 10)) == [7, 8]
    assert positions(history.latest(filled, 1, T - 1)) == [4, 6, 8]
    assert positions(history.latest(filled, 1, -math.inf)) == [4, 5, 6, 8]
    assert positions(log.votes_since(filled, T)) == [6]
    assert [log.has_more_than(filled, 1, count) for count in (3, 4)] == [True, False]
    assert log.latest_reads(filled, 7, 2)["position"].tolist() == [7, 6]
    assert filled.write(lambda sql: log.record_change(sql, Change.READER, readers=[1, 1])) == range(
        9, 11
    )
    exported = [(row.event_id, *ids) for row, *ids in export.events(filled)]
    assert exported[2:] == [("3", "ann", "b"), ("1", "bo", "c"), ("4", "ann", "a")]


def test_readers(filled):
    assert readers.numbers_of(filled, ["bo", "Bo", "b\0"]) == {"bo": 2}
    [row] = readers.rows(filled, [2, 3])
    assert row == (2, "bo", T, b"", None, 0)
    changed = row._replace(profile=b"\0p", scored_time=T, scored_position=7)
    filled.write(lambda sql: readers.save(sql, changed))
    assert readers.rows(filled, [2]) == [changed]
    filled.write(lambda sql: standings.save(sql, [standings.Standing(2, 0, event_time=T)]))
    assert standings.active_since(filled, T, range(1, 9), 5) == [(2, "bo", T, T)]
    assert standings.active_since(filled, 0, range(1, 9), 1) == [(1, "ann", T, 0)]


def test_a_history_is_read_moved_and_erased(filled):
    pages = [[(row.event_id, id) for row, id in page] for page in history.events(filled, 1, 2)]
    assert pages == [[("2", "a"), ("1", "a")], [("3", "b")]]
    assert history.articles_by(filled, ["a", "b"], 10) == {"a": 1}
    assert history.articles_by(filled, ["a", "b"], math.inf) == {"a": 1, "b": 2}
    assert history.vote_times(filled, 1, math.inf) == {}
    votes = [row for row in log.votes_since(filled, 0) if row["reader"] == 1]
    assert history.vote_times(filled, 1, 0) == {row["article"]: row["time"] for row in votes} != {}
    filled.write(lambda sql: log.append_events(sql, [happening("3", 2, LIKE, T + 1, 2)]))
    filled.write(lambda sql: merges.begin(sql, 2, 1))
    assert positions(history.latest(filled, 1, 0)) == [4, 5, 6, 7]
    filled.write(lambda sql: history.erase(sql, 1))
    assert log.after(filled, 3, 10)[["kind", "reader"]].tolist() == [
        (Change.ERASED, 2),
        (Change.ERASED, 1),
    ]
    assert filled.write(lambda sql: readers.ensure(sql, ["ann"], T)) == {"ann": 3}


def test_tokens(filled):
    for age, digest in enumerate([b"\0new", b"middle", b"old"]):
        filled.write(lambda sql, age=age, digest=digest: tokens.add(sql, digest, 1, T - age))
    filled.write(lambda sql: (tokens.keep_newest(sql, 1, 2), tokens.add(sql, b"middle", 2, T)))
    assert [readers.with_token(filled, d) for d in (b"\0new", b"middle", b"old")] == [1, 2, None]
    assert [tokens.holder_since(filled, b"\0new", time) for time in (T - 1, T)] == [1, None]
    filled.write(lambda sql: tokens.remove_all(sql, 1))
    assert readers.with_token(filled, b"\0new") is None
    filled.write(lambda sql: [tokens.set_revoked(sql, b"p", time, time) for time in (5, T, 6)])
    assert (tokens.revoked(filled, b"p", T), tokens.revoked(filled, b"q", T)) == (T, None)
    assert tokens.revoked(filled, b"p", horizon=7) == 6
    filled.write(lambda sql: [tokens.set_fallback(sql, b"p", time, 4) for time in (3, 2)])
    assert [tokens.revoked(filled, b"p", horizon) for horizon in (4, T)] == [3, T]


def test_reader_models(filled):
    filled.write(lambda sql: log.record_change(sql, Change.READER, readers=[2]))
    arrays = models.pack({"a": [1.5]})
    fits = [Fitted(1, 7, b"summary", arrays), Fitted(2, 7, b"", b"")]
    assert filled.write(lambda sql: reader_models.put(sql, fits)) == [2]
    assert reader_models.summaries(filled, [1, 2]) == {1: (7, b"summary")}
    assert reader_models.arrays(filled, 1) == arrays
    assert reader_models.in_other_layouts(filled) == reader_models.with_labels(filled, 9) == []
    filled.write(lambda sql: sql.run("UPDATE reader_models SET has_labels = 1"))
    assert reader_models.with_labels(filled, 9) == [1]
    bare = models.pack({"b": [1]})
    for data in (bare, b"too late"):
        filled.write(lambda sql, data=data: reader_models.replace_labelled(sql, {1: data}))
    assert (reader_models.arrays(filled, 1), reader_models.with_labels(filled, 9)) == (bare, [])
    filled.write(lambda sql: sql.run("UPDATE reader_models SET layout = 'other'"))
    assert (reader_models.summaries(filled, [1]), reader_models.arrays(filled, 1)) == ({}, None)
    assert reader_models.in_other_layouts(filled) == [1]
    filled.write(lambda sql: reader_models.set_clusters(sql, {2: 4}))
    assert reader_models.clusters(filled, [1, 2]) == {1: -1, 2: 4}
    assert log.kinds_after(filled, 8).tolist() == [(1, Change.READER)]
    assert reader_models.reader_count(filled) == 2
    assert reader_models.some_readers(filled, 1, 0) == [2]


def test_a_model_of_many_parts_replaces_the_last(database, tmp_path, monkeypatch):
    monkeypatch.setattr(models, "_PART_BYTES", 500)
    spec = models.Spec("lda", models.layout("topics"))
    models.save(database, spec, {"topics": np.zeros(3)}, 0, T)
    old = models.current(database)["lda"]
    models.save(database, spec, {"topics": np.arange(999)}, 5, T + 1)
    new = models.current(database)["lda"]
    assert (new.position, new.time) == (5, T + 1)
    assert models.usable({"lda": new}, spec) == new
    assert not models.usable({"lda": new}, spec._replace(layout=models.layout("words")))
    for arrays in (models.load(database, new), ModelCache(tmp_path / "cache").load(database, new)):
        assert arrays["topics"].tolist() == list(range(999))
    with pytest.raises(ApiError, match="replaced"):
        models.load(database, old)
    assert models.unpack(models.pack({"a": [1.5]})) == {"a": [1.5]}


def test_facts(connect):
    mine, theirs = connect(), connect()
    assert metadata.signing_key(mine) == metadata.signing_key(theirs)
    assert mine.write(lambda sql: [metadata.put(sql, "a", value) for value in (b"1", b"")]) == [
        1,
        2,
    ]
    assert metadata.load(theirs)["a"] == b""
    assert metadata.manual_time(metadata.load(theirs)) == 0
    mine.write(lambda sql: metadata.remove(sql, "a"))
    assert "a" not in metadata.load(theirs)


def test_promotions(filled):
    early, late = (Promotion(end_time={"seconds": seconds}) for seconds in (100, 200))
    filled.write(
        lambda sql: [promotions.put(sql, *p, 0) for p in [(1, early), (1, late), (2, early)]]
    )
    assert list(promotions.running(filled, 99).items()) == [(2, early), (1, late)]
    filled.write(lambda sql: promotions.end(sql, 1, 50))
    assert promotions.running(filled, 100) == {}


def test_sources(database):
    a, b = (
        SourceRow(url, Source(url=url).SerializeToString(), T) for url in ("https://a", "https://b")
    )
    database.write(lambda sql: [sources.put(sql, row) for row in (b, a, a)])
    failed = a._replace(failures=2, etag='"x"', entries=b"\0")
    database.write(lambda sql: sources.update(sql, a, failed))
    assert (sources.get(database, a.url), sources.get(database, "https://c")) == (failed, None)
    assert [sources.due(database, now, 60) for now in (T - 1, T)] == [[], [b.url, a.url]]
    assert [source.url for source in sources.listed(database)] == [a.url, b.url]
    assert sources.known(database, [a.url, "https://c"]) == {a.url}
    assert database.write(lambda sql: [sources.remove(sql, a.url) for _ in "12"]) == [True, False]
    assert sources.count(database) == 1


def test_sources_come_a_page_at_a_time_and_the_longest_url_fits_the_index(database):
    noise = base64.urlsafe_b64encode(random.Random(0).randbytes(2048)).decode()
    urls = ["https://a", "https://b", f"https://c/{noise}"[:2048]]
    rows = [SourceRow(url, Source(url=url).SerializeToString(), T) for url in reversed(urls)]
    database.write(lambda sql: [sources.put(sql, row) for row in rows])
    pages = [[each.url for each in sources.after(database, url, 2)] for url in ("", *urls[1:])]
    assert pages == [urls[:2], urls[2:], []]


def test_no_query_is_left_out_of_this_suite():
    """SQL that was only ever run on SQLite would fail first on a publisher's PostgreSQL."""
    suite = "".join(path.read_text() for path in Path(__file__).parent.glob("test_*.py"))
    engines = {"copies", "database", "folder", "postgres", "residue", "schema", "sqlite"}
    engines |= {"marks", "postgres_connection", "sqlite_migrations"}
    missing = []
    for name in {found.name for found in pkgutil.iter_modules(store.__path__)} - engines:
        module = importlib.import_module(f"{store.__name__}.{name}")
        for function, value in inspect.getmembers(module, inspect.isfunction):
            own = value.__module__ == module.__name__ and not function.startswith("_")
            if own and f"{name}.{function}(" not in suite:
                missing.append(f"{name}.{function}")
    assert missing == []
