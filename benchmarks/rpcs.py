"""Every strategy, and every RPC that `screens` leaves, one call at a time from a grpcio client.

CPU is the server's, with its database's; the ratio is to the empty handler's, called in the same
way. The times are the client's, and include its own work. The calls of a row follow each other at
once. A slow call is made few times, so its p99 is the longest of those.

The catalog's own articles name no places. Before the calls on places and stories, and so before the
writes, it gains a quarter as many again that do.
"""

import itertools
import secrets
import socket
from functools import cache

from benchmarks import screens
from benchmarks.kit import news, servers, stores, traffic, world
from benchmarks.kit.calls import METHODS, caller, timed
from benchmarks.kit.run import duration, megabytes, percentiles, ratio, table
from dateline.server.feed.strategies import STRATEGIES


def measure(run):
    seconds = run.size(0.25, 0)
    with servers.empty() as server, caller(server) as prepare:
        rounds = [timed(server, lambda: prepare("Recommend"), seconds) for _ in range(5)]
        empty = sorted(rounds)[2]
    # Sources point at a port that is ours and that nothing listens on, so polls end at once.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        source = f"http://127.0.0.1:{closed.getsockname()[1]}/feed"
        for store in (stores.small(run), stores.medium(run)):
            with servers.dateline(run, store) as server, caller(server) as prepare:
                traffic.Traffic(store).warm(server)
                cases = _cases(store, prepare, source)
                if (
                    missing := METHODS.keys()
                    - screens.RPCS
                    - {name.split(",")[0] for name in cases}
                ):
                    raise RuntimeError(f"These RPCs have no case: {missing}")
                times = {name: timed(server, case, seconds) for name, case in cases.items()}
                size = f"{store.articles:,} articles and {store.readers:,} readers"
                print(f"\nWith {size}; memory at the end, {megabytes(server.memory())}:")
            table(
                {
                    "Call": name,
                    "Calls": f"{len(taken):,}",
                    "CPU a call": duration(cpu),
                    "Of the empty handler's": ratio(cpu, empty[0]),
                    **percentiles(taken),
                }
                for name, (cpu, taken) in ({"Empty handler": empty} | times).items()
            )


def _cases(store, prepare, source):
    town, serials = store.town(), itertools.count()
    fresh = world.articles(10**9, store.now, first=store.articles)

    def article():
        return town.visit(town.anyone())[0]

    def as_reader(name, **fields):
        return prepare(name, store.tokens[town.anyone()], **fields)

    def located(name, **fields):
        reader = town.anyone()
        return prepare(name, store.tokens[reader], location=town.visit(reader)[1], **fields)

    def record(token, count):
        events = [traffic.a_read(town, town.anyone()) for _ in range(count)]
        return prepare("RecordEvents", token, events=events)

    def newcomer():
        """The token of a reader with 50 reads, who may be erased."""
        token = prepare("CreateReader")().token
        record(token, 50)()
        return token

    def undoing(first, name, **fields):
        first()
        return prepare(name, **fields)

    def restore():
        ids = {"article_ids": [world.article_id(next(serials) % store.articles)]}
        return undoing(prepare("RetractArticles", **ids), "RestoreArticles", **ids)

    def promote(id):
        return prepare("PromoteArticle", promotion={"article_id": id, "boost": 2})

    def retract():
        added = next(fresh)
        publish = prepare("PublishArticles", articles=[added])
        return undoing(publish, "RetractArticles", article_ids=[added.id])

    def explain():
        feed = {"reader_id": world.reader_id(town.anyone())}
        return prepare("ExplainArticle", article_id=article(), feed=feed)

    def end_promotion():
        id = world.article_id(next(serials) % store.articles)
        return undoing(promote(id), "EndPromotion", article_id=id)

    def add_source(url):
        return prepare("AddSources", sources=[{"url": url}])

    def remove_source():
        url = f"{source}/{next(serials)}"
        return undoing(add_source(url), "RemoveSource", url=url)

    @cache
    def biggest_story():
        """Its id, once the articles with places and stories are in and enriched."""
        stream = itertools.islice(news.articles(store.now - 6000, 1), store.articles // 4)
        while batch := list(itertools.islice(stream, 1000)):
            prepare("PublishArticles", articles=batch)()
        prepare("AdvanceClock", time={"seconds": store.now})()
        top = prepare("ListTopStories")().recommendations
        return max(top, key=lambda entry: entry.story_size).article.story_id

    def a_town():
        towns = news.towns()[0]
        return towns[next(serials) % len(towns)].name

    return {
        **{
            f"Recommend, {name}": lambda name=name: located(
                "Recommend", strategy=f"STRATEGY_{name.upper()}"
            )
            for name in STRATEGIES
        },
        "Recommend, explained": lambda: located("Recommend", explain=True),
        "Recommend, one category": lambda: located(
            "Recommend", filter={"categories": [world.category(0)]}
        ),
        "ListSimilarArticles": lambda: as_reader("ListSimilarArticles", article_id=article()),
        "ListTrendingArticles": lambda: located("ListTrendingArticles"),
        "ExplainArticle": explain,
        "GetArticle": lambda: as_reader("GetArticle", article_id=article()),
        "ListCategories": lambda: as_reader("ListCategories"),
        "GetReader": lambda: as_reader("GetReader"),
        "ListPlaces": lambda: as_reader("ListPlaces"),
        "ExportReader": lambda: as_reader("ExportReader"),
        "ListStoryArticles": lambda: as_reader("ListStoryArticles", story_id=biggest_story()),
        "ListTopStories": lambda: as_reader("ListTopStories"),
        "ListLocalArticles, at a fix": lambda: located("ListLocalArticles"),
        "ListLocalArticles, by name": lambda: as_reader(
            "ListLocalArticles", place={"name": a_town()}
        ),
        "SearchPlaces, 3 letters": lambda: located("SearchPlaces", query=a_town()[:3]),
        # The learner has work only when the clock moves, so this comes before the writes.
        "AdvanceClock": lambda: prepare("AdvanceClock", time={"seconds": store.now}),
        "RecordEvents, 1 event": lambda: record(store.tokens[town.anyone()], 1),
        "RecordEvents, 100 events": lambda: record(store.tokens[town.anyone()], 100),
        "CreateReader": lambda: prepare("CreateReader", request_id=secrets.token_hex(16)),
        "UpdateReader": lambda: as_reader("UpdateReader", reader={"feed_size": 20}),
        "IssueToken": lambda: as_reader("IssueToken"),
        "RevokeTokens": lambda: prepare("RevokeTokens", newcomer()),
        "MergeReader": lambda: prepare("MergeReader", newcomer(), anonymous_token=newcomer()),
        "ForgetLocations": lambda: prepare("ForgetLocations", newcomer()),
        "DeleteReader": lambda: prepare("DeleteReader", newcomer()),
        "PublishArticles, 1 article": lambda: prepare("PublishArticles", articles=[next(fresh)]),
        "PublishArticles, 100 articles": lambda: prepare(
            "PublishArticles", articles=itertools.islice(fresh, 100)
        ),
        "RetractArticles": retract,
        "RestoreArticles": restore,
        "PromoteArticle": lambda: promote(world.article_id(0)),
        "ListPromotions": lambda: prepare("ListPromotions"),
        "ListPerformance": lambda: prepare("ListPerformance", page_size=50),
        "ListPromotionResults": lambda: prepare("ListPromotionResults"),
        "EndPromotion": end_promotion,
        "AddSources": lambda: add_source(source),
        "ListSources": lambda: prepare("ListSources"),
        "RemoveSource": remove_source,
        "StartExperiment, repeated": lambda: prepare(
            "StartExperiment", name="a-a", arms=[{"strategy": "STRATEGY_BLEND"}] * 2
        ),
        "GetExperiment": lambda: prepare("GetExperiment", name="a-a"),
        "ListExperiments": lambda: prepare("ListExperiments"),
        "StopExperiment, repeated": lambda: prepare("StopExperiment", name="a-a"),
    }
