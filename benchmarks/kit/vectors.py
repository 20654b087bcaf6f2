"""The pgvector peer's tables, filled with a store's own articles and readers."""

import numpy as np
import psycopg

from benchmarks.kit import peers, world
from benchmarks.kit.postgres import Missing
from dateline.model.content import text, topics
from dateline.server.store import articles
from dateline.v1.article_pb2 import Article
from dateline.v1.feed_service_pb2 import RecommendResponse

DIMENSIONS = 64  # of LSI. Sentence encoders have 384 or more, so this favours the peer.
_TABLES = f"""
    CREATE TABLE articles (id text PRIMARY KEY, card bytea, embedding vector({DIMENSIONS}));
    CREATE TABLE readers (token text PRIMARY KEY, taste vector({DIMENSIONS}));
    CREATE TABLE reads (token text, article text, PRIMARY KEY (token, article));
"""


def fill(url, store):
    with psycopg.connect(url, autocommit=True) as connection:
        try:
            connection.execute("CREATE EXTENSION vector")
            connection.execute(peers.KEEP_SCANNING)
        except psycopg.Error:
            raise Missing("This PostgreSQL lacks pgvector 0.8. See --postgres-bin.") from None
        connection.execute(_TABLES)
        for name, rows in _rows(store).items():
            with connection.cursor().copy(f"COPY {name} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        connection.execute("SET maintenance_work_mem = '1GB'")
        connection.execute("CREATE INDEX nearest ON articles USING hnsw (embedding vector_ip_ops)")
        connection.execute("VACUUM ANALYZE")


def _rows(store):
    with store.open() as backend:
        database, state = backend.database, backend.state
        listings = sorted(articles.listings(database, articles.published_since(database, 0)))
        numbers = [listing.number for listing in listings]
        corpus = text.corpus(articles.bags(database, numbers, labelled=False))
        vectors = topics.lsi(state.catalog.embedder.topics, corpus)[:, :DIMENSIONS]
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        reads = {}
        for n, token in enumerate(store.tokens):
            history = state.readers.by_id(world.reader_id(n)).history(store.now)
            reads[token] = np.searchsorted(numbers, history.recent.reads["article"])
    cards = [Article.FromString(listing.card) for listing in listings]
    return {
        "articles": (
            (card.id, _entry(card), str(vector.tolist()))
            for card, vector in zip(cards, vectors, strict=True)
        ),
        "readers": ((t, str(vectors[rows].mean(axis=0).tolist())) for t, rows in reads.items()),
        "reads": ((token, cards[row].id) for token, rows in reads.items() for row in rows),
    }


def _entry(card):
    """Serialised so that the handler need only join them."""
    return RecommendResponse(recommendations=[{"article": card}]).SerializeToString()
