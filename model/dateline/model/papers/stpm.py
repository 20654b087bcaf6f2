"""The Spatial Topical Preference Model: what one reader reads where.

Yoon, Song, Park and Kim (2015), "A Personalized News Recommendation using User Location and News
Contents". Equation and section numbers are that paper's. Equation 3 is in `gibbs`.
"""

import math
from typing import NamedTuple

import numpy as np

from dateline.model import geo
from dateline.model.compiled import Array, kernel, long_kernel
from dateline.model.content.text import Corpus
from dateline.model.content.topics import cosine
from dateline.model.hashing import lookup
from dateline.model.papers import gaussians as gaussian
from dateline.model.papers import gibbs, spots
from dateline.model.papers.fold_in import fold_in
from dateline.model.papers.gaussians import GAUSSIAN_WIDTH as GAUSSIAN_WIDTH
from dateline.model.papers.gaussians import log_density, point

SWEEPS = 60
INFERENCE_SWEEPS = 3
DELTA = 1.0
# The P(z) of a topic with no words: next to nothing, but safe to divide by.
_MIN_SHARE = 1e-9
# A density this far below the best one counts as none.
_NEGLIGIBLE = 1e-4

# A topic of one or two reads is centred on their GPS error. Queries are blurred by this much, so
# that such errors do not choose among the topics of one place.
_SAME_PLACE_VARIANCE = 75.0**2
# Every topic may be read anywhere, with the density of this share of reads spread over a city.
_ANYWHERE_SHARE = 0.05
_CITY_VARIANCE = 5_000.0**2
# A topic wider than this, and than three sigmas of its fixes, gathers reads from all over.
_MAX_PLACE_SPREAD = 500.0
_MIN_PLACE_READS = 2


class Stpm(NamedTuple):
    """One reader's fitted model, as plain arrays."""

    words: Array  # uint32[V], sorted: every word of the reads
    cells: Array  # uint32[]: word × T + topic, for the non-zero counts of a word in a topic
    counts: Array  # uint32[]: those counts, n in equation 3
    theta: Array  # float32[D, T]: P(z|d), the share of each read's words in each topic
    shares: Array  # float64[T]: P(z), never 0
    gaussians: Array  # float64[T, GAUSSIAN_WIDTH]


class Place(NamedTuple):
    """Somewhere that a reader reads."""

    latitude: float
    longitude: float
    spread: float  # one standard deviation, in metres
    share: float  # of the reader's located reads
    topics: list[tuple[int, float]]  # its topics with P(z|l) at the centre, best first


def fit(
    corpus: Corpus, fixes: Array, topics: int = 10, seed: int = 0, sweeps: int = SWEEPS
) -> Stpm:
    """Section 4. Fit a reader's reads, each with its fix [D, 3]: latitude, longitude, accuracy.

    With no reads, the model has no topics.
    """
    reads = len(corpus.offsets) - 1
    if fixes.shape != (reads, 3) or not np.isfinite(fixes[:, :2]).all():
        raise ValueError(f"STPM needs a latitude, longitude and accuracy for each of {reads} reads")
    if not reads:
        none = np.empty(0, np.uint32)
        theta = np.empty((0, 0), np.float32)
        return Stpm(none, none, none, theta, np.empty(0), np.empty((0, GAUSSIAN_WIDTH)))

    words, offsets, tokens = tokenise(corpus)
    points = gaussian.points(np.ascontiguousarray(fixes, np.float64))
    first = spots.first_topics(points, np.diff(offsets), topics, seed)
    chain = gibbs.start(offsets, tokens, first, topics, seed)
    alpha = 1 / topics
    gaussians = gaussian.estimate(points, chain.document_counts)
    for _ in range(sweeps):
        gibbs.sweep(chain, gibbs.location_factors(gaussians, points), alpha, gibbs.BETA)
        gaussians = gaussian.estimate(points, chain.document_counts)

    counts = chain.word_counts[: len(words)].ravel().astype(np.uint32)
    cells = np.flatnonzero(counts).astype(np.uint32)
    # Unsmoothed: the prior would say that a short read was partly made at every other place.
    theta = _proportions(chain.document_counts, 0)
    shares = np.maximum(theta.mean(axis=0, dtype=np.float64), _MIN_SHARE)  # Equation 5.
    return Stpm(words, cells, counts[cells], theta, shares / shares.sum(), gaussians)


def tokenise(corpus: Corpus) -> tuple[Array, Array, Array]:
    """The sorted vocabulary [V], each document's offset [D + 1], and every token's row in it.

    A read with no words still says where the reader reads, so it gets one token, in row V.
    """
    words, rows = np.unique(corpus.ids, return_inverse=True)
    offsets = np.append(0, np.cumsum(corpus.counts, dtype=np.int64))[corpus.offsets]
    lengths = np.diff(offsets)
    tokens = np.insert(np.repeat(rows, corpus.counts), offsets[:-1][lengths == 0], len(words))
    return words, np.append(0, np.cumsum(np.maximum(lengths, 1))), tokens


@kernel
def topics_at(
    gaussians: Array, shares: Array, latitude: float, longitude: float, accuracy: float
) -> Array:
    """Section 4.1. float64[T]: P(z|l), which becomes P(z) far from every place or with no fix."""
    preference = _densities(gaussians, latitude, longitude, accuracy)
    total = 0.0
    for topic in range(len(shares)):
        preference[topic] *= shares[topic]
        total += preference[topic]
    for topic in range(len(shares)):
        preference[topic] /= total
    return preference


def infer(
    model: Stpm, corpus: Corpus, latitude: float, longitude: float, accuracy: float, seed: int = 0
) -> Array:
    """Section 4.2. float32[N, T]: the topic proportions of new articles, if read at a fix."""
    topics = len(model.shares)
    if not topics:
        return np.empty((len(corpus.offsets) - 1, 0), np.float32)
    densities = _densities(model.gaussians, float(latitude), float(longitude), float(accuracy))
    # At one place, equation 3 gives no word to the topics of another, so they need not be tried.
    local = np.flatnonzero(densities > _NEGLIGIBLE * densities.max())
    drawn = np.zeros((len(corpus.offsets) - 1, topics), np.float32)
    drawn[:, local] = fold_in(
        _likelihoods(len(model.words), model.cells, model.counts, densities, local),
        corpus.offsets,
        lookup(model.words, corpus.ids),
        corpus.counts,
        1 / topics,
        INFERENCE_SWEEPS,
        gibbs.random_state(seed),
    )
    return _proportions(drawn, DELTA)


def scores(
    model: Stpm, corpus: Corpus, latitude: float, longitude: float, accuracy: float, seed: int = 0
) -> Array:
    """Equation 1. float32[N]: how near each article is to the reader's preference at a fix."""
    fix = float(latitude), float(longitude), float(accuracy)
    preference = topics_at(model.gaussians, model.shares, *fix)
    return cosine(preference, infer(model, corpus, *fix, seed))


def gamma(model: Stpm, corpus: Corpus) -> Array:
    """Section 3. float32[N]: the share of each article's distinct words that the model knows."""
    return _known_shares(corpus.offsets, lookup(model.words, corpus.ids))


def combine(gamma: Array, stpm_scores: Array, lda_scores: Array) -> Array:
    """Equation 2: trust STPM as far as it knows the article's words, and LDA for the rest."""
    return np.asarray(gamma * stpm_scores + (1 - gamma) * lda_scores)


def places(model: Stpm, fixes: Array) -> list[Place]:
    """The reader's places, most read first, with each one's share of `fixes` [D, 3]."""
    groups = _coinciding_topics(model)
    preferences = np.array(
        [topics_at(model.gaussians, model.shares, *fix) for fix in fixes.tolist()]
    ).reshape(len(fixes), len(model.shares))
    found = []
    for group in groups:
        reads = int(np.count_nonzero(preferences[:, group].sum(axis=1) > 0.5))
        if reads < _MIN_PLACE_READS:
            continue
        rows = model.gaussians[group]
        variances = rows[:, [gaussian.MAJOR_VARIANCE, gaussian.MINOR_VARIANCE]].mean(axis=1)
        weights = model.shares[group] / variances
        centre = geo.coordinates(*weights @ rows[:, gaussian.CENTRE : gaussian.CENTRE + 3])
        spread = math.sqrt(np.average(variances, weights=weights))
        here = topics_at(model.gaussians, model.shares, *centre, 1.5 * spread)
        topics = sorted(((topic, float(here[topic])) for topic in group), key=lambda t: -t[1])
        found.append(Place(*centre, spread, reads / len(fixes), topics))
    return sorted(found, key=lambda place: -place.share)


def top_words(model: Stpm, count: int) -> list[Array]:
    """For each topic, the uint32 ids of up to `count` of its commonest words, best first."""
    order = np.argsort(-model.counts.astype(np.int64), kind="stable")
    rows, topics = np.divmod(model.cells[order], len(model.shares))
    return [model.words[rows[topics == topic][:count]] for topic in range(len(model.shares))]


def ellipse(model: Stpm, topic: int) -> tuple[float, float, float, float, float]:
    """A topic's latitude, longitude, two standard deviations (m) and major axis's bearing (°)."""
    return gaussian.ellipse(model.gaussians[topic])


def _coinciding_topics(model: Stpm) -> list[list[int]]:
    """The topics that are neither broad nor empty, grouped by where they are."""
    spreads = np.sqrt(model.gaussians[:, gaussian.MAJOR_VARIANCE])
    widest = np.maximum(_MAX_PLACE_SPREAD, 3 * np.sqrt(model.gaussians[:, gaussian.NOISE]))
    topics = np.argsort(spreads, kind="stable")
    topics = topics[((spreads <= widest) & model.theta.any(axis=0))[topics]]
    centres = model.gaussians[topics, gaussian.CENTRE : gaussian.CENTRE + 3] * geo.EARTH_RADIUS
    leaders = geo.group(centres, spreads[topics], spots.REACH)
    return [topics[leaders == leader].tolist() for leader in np.unique(leaders)]


def _proportions(counts: Array, smoothing: float) -> Array:
    smoothed = counts + np.float32(smoothing)
    return np.asarray(smoothed / smoothed.sum(axis=1, keepdims=True))


@kernel
def _densities(gaussians: Array, latitude: float, longitude: float, accuracy: float) -> Array:
    """float64[T]: p(l|z), in units of the density that every topic has anywhere, so 1 at least."""
    densities = np.ones(len(gaussians))
    if math.isfinite(latitude) and math.isfinite(longitude):
        x, y, z, variance = point(latitude, longitude, accuracy)
        variance += _SAME_PLACE_VARIANCE
        anywhere = math.log(_ANYWHERE_SHARE / (2 * math.pi * (_CITY_VARIANCE + variance)))
        for topic in range(len(gaussians)):
            excess = log_density(gaussians, topic, x, y, z, variance) - anywhere
            if excess > -40:
                densities[topic] += math.exp(excess)
    return densities


@long_kernel
def _likelihoods(words: int, cells: Array, counts: Array, densities: Array, local: Array) -> Array:
    """float32[V, len(local)]: P(w|z) p(l|z), equation 3's first and last factors."""
    topics = len(densities)
    table = np.zeros(words * topics, np.float32)
    sizes = np.full(topics, words * gibbs.BETA)
    for i in range(len(cells)):
        table[cells[i]] = counts[i]
        sizes[cells[i] % topics] += counts[i]
    scales = densities / sizes
    result = np.empty((words, len(local)), np.float32)
    for word in range(words):
        for k, topic in enumerate(local):
            result[word, k] = (table[word * topics + topic] + gibbs.BETA) * scales[topic]
    return result


@long_kernel
def _known_shares(offsets: Array, rows: Array) -> Array:
    shares = np.zeros(len(offsets) - 1, np.float32)
    for d in range(len(shares)):
        known = 0
        for i in range(offsets[d], offsets[d + 1]):
            known += rows[i] >= 0
        shares[d] = known / max(offsets[d + 1] - offsets[d], 1)
    return shares
