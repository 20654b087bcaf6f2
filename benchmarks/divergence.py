"""Yoon et al.'s first experiment: the mean KL divergence between topics, STPM against LDA.

STPM has 10 topics, fitted to one reader's reads; LDA has 100, trained on the catalog. As in the
paper, LDA is also measured on the 10 topics most like the reader's: here by cosine, each used once.
Both models' word distributions are their word counts, smoothed with the paper's beta of 0.01, over
their own vocabularies. Higher means more distinct. The paper had 10.90, 15.70 and 10.67.
"""

from collections import defaultdict

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.kit import studies, world
from benchmarks.kit.run import table
from dateline.model.content import text, topics
from dateline.model.evaluation import metrics
from dateline.model.hashing import lookup
from dateline.model.papers import gibbs, stpm
from dateline.server.evaluation.scores import Estimate
from dateline.server.fixes import NO_FIX, fix_of
from dateline.server.settings import Settings
from dateline.v1.article_pb2 import Article
from dateline.v1.event_pb2 import Event, EventKind

_READS = 250


def measure(run):
    count = run.size(30, 4)
    articles, readers = _from_study(run.study, count) if run.study else _simulated(run, count)
    bags = {a.id: text.bag(a.title, a.body, a.language) for a in articles}
    corpus = text.corpus(list(bags.values()))
    model = topics.train(corpus, run.size(100, 20))
    lda = _lda_counts(model, corpus)
    own, alike = [], []
    for reads in readers:
        fitted = stpm.fit(text.corpus([bags[id] for id in reads]), np.array(list(reads.values())))
        counts = np.zeros((len(fitted.words), len(fitted.shares)))
        counts.flat[fitted.cells] = fitted.counts
        counts = counts.T[counts.any(axis=0)]
        rows = lookup(model.vocabulary, fitted.words)
        likeness = _unit(counts)[:, rows >= 0] @ _unit(lda)[:, rows[rows >= 0]].T
        nearest = linear_sum_assignment(likeness, maximize=True)[1]
        own.append(metrics.mean_kl(counts + gibbs.BETA))
        alike.append(metrics.mean_kl(lda[nearest] + gibbs.BETA))
    reads = np.mean([len(each) for each in readers])
    print(
        f"{len(bags):,} articles, and {len(readers)} readers of {reads:.0f} reads on average. "
        "Brackets hold 95% intervals over readers."
    )
    found = {
        "STPM": f"{_estimate(own)}",
        f"LDA, all {len(lda)}": f"{metrics.mean_kl(lda + gibbs.BETA):.3f}",
        "LDA, the 10 most alike": f"{_estimate(alike)}",
        "STPM less those 10": f"{_estimate(np.subtract(own, alike)):+}",
    }
    table({"Topics": name, "Mean KL divergence, nats": value} for name, value in found.items())


def _estimate(values):
    return Estimate(*metrics.interval(values, range(len(values))))


def _unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)


def _lda_counts(model, corpus):
    """[K, V]: how often each word is expected to fall in each topic."""
    rows, counts = lookup(model.vocabulary, corpus.ids), np.zeros(model.lda.shape)
    for d, theta in enumerate(topics.lda(model, corpus)):
        span = np.arange(*corpus.offsets[d : d + 2])
        span = span[rows[span] >= 0]
        shares = model.lda[rows[span]].astype(float) * theta
        counts[rows[span]] += corpus.counts[span, None] * shares / shares.sum(axis=1, keepdims=True)
    return counts.T


def _simulated(run, count):
    print("\nSimulated readers and made-up text:", end=" ")
    town, readers = world.Town(run.size(6000, 300), count), []
    for reader in range(count):
        numbers, fixes = town.reads(np.full(2 * _READS, reader))
        reads = {world.article_id(n): (*fix, 25.0) for n, fix in zip(numbers, fixes, strict=True)}
        readers.append(dict(list(reads.items())[:_READS]))
    return world.articles(town.articles, 1e9), readers


def _from_study(folder, count):
    """The readers with the most located reads."""
    study, readers = studies.read(folder, Settings()), defaultdict(dict)
    for _, data in study.events:
        event = Event.FromString(data)
        if (
            event.kind == EventKind.EVENT_KIND_READ
            and (fix := fix_of(event.location)) is not NO_FIX
        ):
            readers[event.reader_id][event.article_id] = fix
    if not readers:
        raise RuntimeError(f"No read in {folder} has a fix, so STPM has nothing to fit.")
    print(f"\nThe study {folder.name}:", end=" ")
    articles = (Article.FromString(data) for _, data in study.articles)
    return articles, sorted(readers.values(), key=len, reverse=True)[:count]
