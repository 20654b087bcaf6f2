"""Fitting weights to reads that were drawn from known ones."""

import numpy as np
import pytest

from dateline.model.ranking import score, training
from dateline.model.ranking.score import PRIOR
from dateline.model.ranking.signals import COUNT, SIGNALS

LOW, HIGH = np.array([signal.bounds for signal in SIGNALS]).T
# A signal whose weight may rise freely, whichever that is.
FREE = int(np.flatnonzero(np.isposinf(HIGH))[0])


def drawn(weights, count, seed=0):
    rng = np.random.default_rng(seed)
    signals = rng.normal(0, 0.3, (count, COUNT, 24)).astype(np.float32)
    in_visit = rng.integers(0, 2, count)
    odds = np.einsum("rs,rsa->ra", weights[in_visit], signals)
    for example, read in zip(signals, (odds + rng.gumbel(size=odds.shape)).argmax(1), strict=True):
        example[:, [0, read]] = example[:, [read, 0]]
    ones = np.ones(count, np.float32)
    return training.Examples(
        signals, np.zeros((count, 24), np.float32), ones * (in_visit > 0), ones
    )


def moved(between_visits, in_visit):
    weights = PRIOR.copy()
    weights[:, FREE] += between_visits, in_visit
    return weights


def test_the_gradient_is_that_of_the_loss():
    examples = drawn(PRIOR, 50)
    examples.in_visit[:25], examples.strengths[::3], examples.offsets[:, -2:] = (
        0.3,
        0.2,
        (-np.inf, 2),
    )
    gradient = training.loss(PRIOR, examples)[1][:, FREE]
    for context, step in enumerate(np.eye(2) * 0.01):
        up, down = (training.loss(moved(*sign * step), examples)[0] for sign in (1, -1))
        assert (up - down) / 0.02 == pytest.approx(gradient[context], abs=0.02)


def test_a_fit_finds_planted_weights_for_each_context():
    planted = moved(1, 4)
    fitted = training.improved(PRIOR, drawn(planted, 4000))
    assert fitted[:, FREE] == pytest.approx(planted[:, FREE], abs=0.6)


def test_a_fit_keeps_to_the_bounds_whatever_readers_do():
    fitted = training.fit(PRIOR, drawn(-PRIOR, 500))
    assert (fitted >= LOW - 1e-5).all() and (fitted <= HIGH + 1e-5).all()


def test_weights_that_do_worse_on_later_reads_are_not_adopted():
    fad, usual = drawn(moved(6, 6), 750), drawn(PRIOR, 250, seed=1)
    assert training.improved(PRIOR, fad)[0, FREE] > PRIOR[0, FREE] + 3
    both = training.Examples(*map(np.concatenate, zip(fad, usual, strict=True)))
    assert training.improved(PRIOR, both) is PRIOR


def test_stored_weights_go_by_name():
    stored = score.to_arrays(PRIOR + 1)
    stored = {"names": stored["names"][:0:-1], "weights": stored["weights"][:, :0:-1]}
    assert (score.from_arrays(stored) - PRIOR).round(4).tolist() == [[0] + [1] * (COUNT - 1)] * 2
