"""Fitting weights to reads that were drawn from known ones."""

import numpy as np
import pytest

from dateline.model.ranking import score, training
from dateline.model.ranking.biases import Biases, of_page
from dateline.model.ranking.score import PRIOR
from dateline.model.ranking.signals import COUNT, SIGNALS
from tests.model.logs import entry, log_of

LOW, HIGH = np.array([signal.bounds for signal in SIGNALS]).T
# A signal whose weight may rise freely, whichever that is.
FREE = int(np.flatnonzero(np.isposinf(HIGH))[0])


def drawn(weights, count, seed=0, focus=0.001):
    rng = np.random.default_rng(seed)
    signals = rng.normal(0, 0.3, (count, COUNT, 24)).astype(np.float32)
    in_visit = rng.integers(0, 2, count)
    odds = np.einsum("rs,rsa->ra", weights[in_visit], signals)
    for example, read in zip(signals, (odds + rng.gumbel(size=odds.shape)).argmax(1), strict=True):
        example[:, [0, read]] = example[:, [read, 0]]
    ones = np.ones(count, np.float32)
    return training.Examples(
        np.pad(signals, [(0, 0), (0, len(Biases._fields)), (0, 0)]),
        np.zeros((count, 24), np.float32),
        ones * (in_visit > 0),
        ones,
        ones * focus,
    )


def with_biases(weights):
    return np.pad(weights, [(0, 0), (0, len(Biases._fields))])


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
    gradient = training.loss(with_biases(PRIOR), examples)[1][:, FREE]
    for context, step in enumerate(np.eye(2) * 0.01):
        up, down = (
            training.loss(with_biases(moved(*sign * step)), examples)[0] for sign in (1, -1)
        )
        assert (up - down) / 0.02 == pytest.approx(gradient[context], abs=0.02)


def test_a_fit_finds_planted_weights_for_each_context():
    planted = moved(1, 4)
    fitted = training.improved(PRIOR, drawn(planted, 4000))
    assert fitted[:, FREE] == pytest.approx(planted[:, FREE], abs=0.6)


def test_with_focus_reads_that_are_whims_blunt_the_weights_less():
    def fitted(focus):
        meant, whims = drawn(moved(5, 5), 2000, 0, focus), drawn(0 * PRIOR, 2000, 1, focus)
        mixed = (
            np.stack(both, 1).reshape(-1, *both[0].shape[1:])
            for both in zip(meant, whims, strict=True)
        )
        return training.improved(PRIOR, training.Examples(*mixed))[0, FREE]

    assert fitted(0.001) + 0.5 < fitted(0.4) < moved(5, 5)[0, FREE]


def test_a_fit_keeps_to_the_bounds_whatever_readers_do():
    fitted = training.fit(with_biases(PRIOR), drawn(-PRIOR, 500))[:, :COUNT]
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


def example(rng, is_page):
    values = Biases(position=-1).below(rng.normal(0, 1, (COUNT, 5))).astype(np.float16)
    return training.Example(values, np.arange(5, dtype=np.float16), 0.5, 0.25, is_page)


def test_an_example_comes_back_from_its_bytes_unless_they_are_damaged():
    given = example(np.random.default_rng(0), True)
    data = training.to_bytes(given)
    assert all(map(np.array_equal, training.from_bytes(data), given))
    assert training.from_bytes(data[:40] + bytes([data[40] ^ 1]) + data[41:]) is None


def test_the_catalog_has_its_whole_say_until_there_are_pages():
    def say(pages):
        rng = np.random.default_rng(0)
        found = training.batch([example(rng, n > 0) for n in range(1 + pages)]).strengths / 0.25
        assert (found[1:] == 1).all()
        return found[0]

    assert say(0) == 1 and 0.4 < say(20) < 0.6 and 0 < say(3000) < 0.02


@pytest.mark.parametrize("stops", [0, 0.7])
def test_planted_weights_are_found_on_pages_that_they_ordered_and_that_readers_leave(stops):
    """Readers favour the top. With the chance `stops`, they see nothing below their read."""
    rng, planted, examples = np.random.default_rng(0), moved(2, 2), []
    for _ in range(5000):
        values = np.zeros((COUNT, 10))
        values[FREE] = sorted(rng.normal(0, 0.5, 10), key=lambda value: rng.normal(-value, 0.5))
        page = log_of([entry(1, n, time=n, slot=n) for n in range(1, 11)])
        read = np.argmax(planted[0] @ values - np.log(page["slot"]) + rng.gumbel(size=10))
        seen = read + 1 if rng.random() < stops else 10
        order = np.roll(np.arange(seen), -read)
        values = of_page(page[order]).below(values[:, order])
        examples.append(training.Example(values, np.zeros(seen), 0, 1, is_page=True))
    fitted = training.improved(PRIOR, training.batch(examples))
    assert fitted[0, FREE] == pytest.approx(planted[0, FREE], abs=0.25)
