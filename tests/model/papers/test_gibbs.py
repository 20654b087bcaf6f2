"""The samplers against posteriors that are small enough to enumerate."""

import itertools

import numpy as np
import pytest
from scipy.special import gammaln
from scipy.stats import multivariate_normal

from dateline.model import geo
from dateline.model.papers import gaussians, gibbs
from dateline.model.papers.fold_in import fold_in

METRE = np.degrees(1 / geo.EARTH_RADIUS)


def fixes_at(offsets, accuracy=15.0):
    """Fixes so many metres east and north of 0°N 0°E."""
    return np.array([(north * METRE, east * METRE, accuracy) for east, north in offsets])


def tally(rows, topics, shape):
    counts = np.zeros(shape)
    np.add.at(counts, (rows, topics), 1)
    return counts


@pytest.mark.parametrize(("topics", "alpha", "beta"), [(2, 1 / 2, gibbs.BETA), (3, 1 / 3, 0.3)])
def test_frequencies_match_the_exact_posterior_for_fixed_gaussians(topics, alpha, beta):
    words, documents = np.array([0, 1, 0, 2, 1]), np.array([0, 0, 0, 1, 1])
    reads = np.array([(20.0, 10.0), (70.0, -30.0)])
    random = np.random.default_rng(0)
    clouds = [random.normal((40 * k, 0), (50, 30 + 20 * k), (8, 2)) for k in range(topics)]
    fitted = gaussians.estimate(
        gaussians.points(fixes_at(np.concatenate(clouds))),
        np.repeat(np.eye(topics, dtype=np.float32), 8, axis=0),
    )

    # The joint distribution of the generative process, with theta and phi integrated out.
    noise = geo.sigma(15.0) ** 2 * np.eye(2)
    normals = [multivariate_normal(c.mean(axis=0), np.cov(c.T, bias=True) + noise) for c in clouds]
    located = np.array([normal.logpdf(reads) for normal in normals]).T
    exact = []
    for z in itertools.product(range(topics), repeat=len(words)):
        n, m = tally(words, z, (3, topics)), tally(documents, z, (2, topics))
        of_words = gammaln(n + beta).sum() - gammaln(n.sum(axis=0) + 3 * beta).sum()
        exact.append(np.exp(of_words + gammaln(m + alpha).sum() + (m * located).sum()))
    exact = np.array(exact) / sum(exact)

    chain = gibbs.start(np.array([0, 3, 5]), words, np.zeros(5, np.int64), topics, seed=1)
    factors = gibbs.location_factors(fitted, gaussians.points(fixes_at(reads)))
    states = np.empty((300_000, len(words)), np.int64)
    for state in states:
        gibbs.sweep(chain, factors, alpha, beta)
        state[:] = chain.topics
    seen = np.bincount(np.ravel_multi_index(states.T, [topics] * 5), minlength=len(exact))

    assert exact.max() < 0.7  # The posterior is spread out, so a stuck chain would not pass.
    assert np.abs(seen / len(states) - exact).sum() / 2 < 0.02
    assert np.array_equal(chain.word_counts, tally(words, chain.topics, (3, topics)))
    assert np.array_equal(chain.document_counts, tally(documents, chain.topics, (2, topics)))


def test_a_new_article_is_drawn_from_its_exact_posterior():
    likelihoods = np.array([[0.5, 0.2, 0.1], [0.1, 0.3, 0.4]], np.float32)
    words, alpha = [0, 0, 1], 0.5
    exact = {}
    for z in itertools.product(range(3), repeat=3):
        m = np.bincount(z, minlength=3)
        weight = likelihoods[words, z].prod() * np.exp(gammaln(m + alpha).sum())
        exact[tuple(m)] = exact.get(tuple(m), 0) + weight

    # The article's middle word is unknown.
    article = np.array([0, 3]), np.array([0, -1, 1], np.int32), np.array([2, 5, 1], np.uint16)
    draws = [
        tuple(fold_in(likelihoods, *article, alpha, 12, gibbs.random_state(seed))[0])
        for seed in range(10_000)
    ]
    for m, weight in exact.items():
        assert draws.count(m) / len(draws) == pytest.approx(weight / sum(exact.values()), abs=0.012)
