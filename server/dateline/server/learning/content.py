"""Training the content model: topics when the catalog has grown, tastes when the reads have."""

import numpy as np
import structlog

from dateline.model import activity, events, history, spaces
from dateline.model.compiled import Array
from dateline.model.content import text, topics
from dateline.model.spaces import Spaces
from dateline.server.state import State, content
from dateline.server.state.content import Content, Shelf
from dateline.server.state.reader import as_entries
from dateline.server.store import articles, log, models
from dateline.server.store.database import Sql, last_number

FEWEST_ARTICLES = 10
MOST_ARTICLES = 20_000  # the newest; the rest are only placed among their topics
_GROWTH = 0.4
_FEWEST_READS, _MOST_READS = 200, 100_000
_PLACE_METERS = 400.0

logger = structlog.get_logger()


def run(state: State) -> bool:
    database, settings, catalog = state.database, state.settings, state.catalog
    article_count = last_number(database, "articles")
    read_count = activity.totals(state.activity)[0]
    had_articles, had_reads, seed, topic_count = catalog.trained_on
    new_topics = (
        article_count - had_articles
        >= max(FEWEST_ARTICLES, _GROWTH * min(had_articles, MOST_ARTICLES))
    ) or (had_articles and (seed, topic_count) != (settings.seed, settings.lda_topics))
    new_tastes = len(catalog.spaces.topics.vocabulary) and read_count - had_reads >= max(
        _FEWEST_READS, min(_GROWTH * had_reads, 5 * _MOST_READS)
    )
    if not new_topics and not new_tastes:
        return False

    position, trained = log.head(database), catalog.spaces
    if new_topics:
        corpus = _corpus(database, sorted(articles.newest(database, MOST_ARTICLES)))
        trained = spaces.fit(topics.train(corpus, settings.lda_topics, settings.seed), corpus)
        had_articles = article_count
    trained = _with_taste(database, trained, state.position)
    live = articles.published_since(database, state.now() - state.max_age)
    room = len(live) + int(_GROWTH * min(article_count, MOST_ARTICLES)) + 1024
    shelf = Shelf.empty(trained, room)
    shelf.embed(database, trained, np.arange(len(live)), live)
    trained_on = had_articles, read_count, settings.seed, settings.lda_topics
    model = Content(trained, shelf, np.array(live, np.int32), trained_on, position)
    models.save(database, content.NAME, model.arrays(), position, state.now())
    logger.info("content_trained", topics=bool(new_topics), articles=len(live), reads=read_count)
    return True


def _corpus(sql: Sql, numbers: list[int]) -> text.Corpus:
    return text.corpus(articles.bags(sql, numbers, labelled=False))


def _with_taste(sql: Sql, trained: Spaces, position: int) -> Spaces:
    if not len(trained.topics.vocabulary):
        return trained
    reads = as_entries(log.latest_reads(sql, position, _MOST_READS))
    reads = reads[np.argsort(reads[:, events.READER], kind="stable")]
    read_articles: list[Array] = [np.empty(0, np.int32)]
    groups: list[Array] = [np.empty(0, np.int64)]
    used = 0
    for own in np.split(reads, np.flatnonzero(np.diff(reads[:, events.READER])) + 1):
        if len(own) > 1:
            items = history.items(own)[: history.READS]
            read_articles.append(items["article"])
            groups.append(used + 1 + history.spots(items, _PLACE_METERS))
            used += len(items) + 1
    numbers, index = np.unique(np.concatenate(read_articles), return_inverse=True)
    kept = index >= (first := max(len(numbers) - MOST_ARTICLES, 0))
    corpus = _corpus(sql, numbers[first:].tolist())
    return spaces.with_taste(trained, corpus, index[kept] - first, np.concatenate(groups)[kept])
