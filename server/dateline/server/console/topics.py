"""What has been learned of the catalog, and of readers as groups."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from flask import Blueprint, render_template

from dateline.model.compiled import Array
from dateline.model.content import topics
from dateline.model.papers import clusters
from dateline.server.console.context import anyone, backend, number_asked
from dateline.server.console.roles import open_to
from dateline.server.feed.query import FeedQuery
from dateline.server.learning.clusters import count_wanted
from dateline.server.learning.content import FEWEST_ARTICLES
from dateline.server.roles import Role
from dateline.server.store import articles, reader_models
from dateline.v1.article_pb2 import Article

pages = Blueprint("topics", __name__)

_NEWEST_ARTICLES = 5000
_TOPICS_A_PAGE = 18
_WORDS = 8
_ARTICLES = 3
_SPELLING_ARTICLES = 20  # words are stored as ids: a topic's leading articles have their spelling
_FAVOURITES = 5


class Topic(NamedTuple):
    number: int  # from 1
    share: float  # of the articles' text
    words: list[str]
    articles: list[tuple[Article, float]]  # each with the topic's share of it


class Cluster(NamedTuple):
    share: float  # of readers
    centre: list[tuple[str, float]]  # categories and their scores, highest first
    favourites: list[tuple[Article, int]]  # each with its likes less dislikes


@pages.get("/topics")
@open_to(Role.EDIT, Role.ANALYSIS)
def of_catalog() -> str:
    query, page = anyone(), number_asked("page", 1)
    model, rows = query.catalog.embedder.topics, query.rows_in_scope()
    times = query.view.articles.listings["publish_time"][rows]
    rows = rows[np.argsort(times, kind="stable")[-_NEWEST_ARTICLES:]]
    proportions = query.view.table.embeddings.proportions[rows].astype(np.float32)
    # An article with no known word has the prior, which is even.
    known = np.ptp(proportions, axis=1) > 0
    rows, proportions = rows[known], proportions[known]
    shares = topics.profile(proportions)
    used = sorted(np.unique(proportions.argmax(axis=1)).tolist(), key=lambda z: -shares[z])
    shown = used[(page - 1) * _TOPICS_A_PAGE : page * _TOPICS_A_PAGE]
    words = topics.top_words(model._replace(lda=model.lda[:, shown]), 2 * _WORDS)
    return render_template(
        "topics.html",
        topics=[
            Topic(z + 1, float(shares[z]), *_described(query, ids, rows, proportions[:, z]))
            for z, ids in zip(shown, words, strict=True)
        ],
        used=len(used),
        total=len(shares),
        articles=len(rows),
        page=page,
        more=page * _TOPICS_A_PAGE < len(used),
        fewest=FEWEST_ARTICLES,
    )


@pages.get("/clusters")
@open_to(Role.EDIT, Role.ANALYSIS)
def of_readers() -> str:
    state, query = backend().state, anyone()
    feedback, live = state.votes, query.numbers(query.rows_in_scope())
    categories, readers = len(state.categories()), reader_models.reader_count(state.database)
    centres = feedback.centroids.tolist() if readers and feedback.tells_readers_apart else []
    found = []
    for cluster, centre in enumerate(centres):
        votes, liked = feedback.ballots.tally(cluster), feedback.favourites(cluster)
        liked = liked[np.isin(liked, live)][:_FAVOURITES]
        found.append(
            Cluster(
                float(feedback.shares[cluster]) if cluster < len(feedback.shares) else 0.0,
                sorted(zip(feedback.categories, centre, strict=True), key=lambda pair: -pair[1]),
                list(zip(_cards(liked.tolist()), votes[liked].tolist(), strict=True)),
            )
        )
    wanted = count_wanted(state)
    return render_template(
        "clusters.html",
        clusters=found,
        categories=categories,
        live=len(live),
        readers=readers,
        wanted=wanted,
        needed=clusters.CLUSTERING_THRESHOLD * wanted,
    )


def _described(
    query: FeedQuery, ids: Array, rows: Array, shares: Array
) -> tuple[list[str], list[tuple[Article, float]]]:
    """A topic's words and leading articles, given its word ids and its share of each row."""
    best = np.argsort(-shares, kind="stable")[:_SPELLING_ARTICLES]
    numbers = query.numbers(rows[best]).tolist()
    spelling = {
        int(bag.ids[i]): bag.labels[i]
        for bag in reversed(articles.bags(query.state.database, numbers))
        for i in np.flatnonzero(np.isin(bag.ids, ids))
    }
    words = [spelling[id] for id in ids.tolist() if id in spelling][:_WORDS]
    leading = zip(_cards(numbers[:_ARTICLES]), shares[best].tolist(), strict=False)
    return words, [(article, share) for article, share in leading if share >= shares.max() / 4]


def _cards(numbers: Sequence[int]) -> list[Article]:
    found = articles.cards(backend().database, numbers)
    return [found[number] for number in numbers]
