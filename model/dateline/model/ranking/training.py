"""Learning the weights from reads: a softmax, with an L2 penalty toward the prior.

A read is set against a sample of the catalog and, if it came from one, against its page. The page
teaches what readers choose. The catalog teaches what is worth a page at all, but it cannot tell
that from what happened to be shown, so its say falls as pages come in.
"""

import math
import zlib
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from dateline.model.compiled import Array, jitable, long_kernel
from dateline.model.ranking import biases
from dateline.model.ranking.score import ARRIVING, IN_VISIT, PRIOR, mix_weights, score
from dateline.model.ranking.signals import SIGNALS
from dateline.model.ranking.signals.signal import ANY_SIGN

_L2_PENALTY = 2.0  # how many reads' worth of evidence the prior counts for, a unit of weight
_TIE_PENALTY = 10.0  # the same, for the two sets of weights being alike
_CATALOG_SAY = 0.003  # beside many pages, this much of an example from the catalog counts
_FEW_PAGES = 20  # and beside so many, about half
# A read counts by this power of its chance, as in generalised cross-entropy (Zhang and Sabuncu,
# 2018). Some reads are whims that no signal foretells, and likelihood alone would chase them.
# It falls with the catalog's say: on pages, it would favour what the weights already show.
_FOCUS = 0.4
_ROUNDS = 2  # of weighting the reads and fitting

# What is fitted: each set's weights, and then those of the biases.
_PRIOR = np.hstack([PRIOR, np.tile(np.array(biases.PRIOR), (len(PRIOR), 1))], dtype=np.float32)
_BOUNDS = np.array([signal.bounds for signal in SIGNALS] + [ANY_SIGN] * len(biases.PRIOR))


class Example(NamedTuple):
    """A read, with the signals of some articles as they stood just before it."""

    values: Array  # [signals and then biases, articles]; article 0 is the one that was read
    offsets: Array  # [articles]: the log of how many articles each stands for
    in_visit: float
    strength: float
    is_page: bool


class Examples(NamedTuple):
    """The fields of many, oldest first, as float32. Padding has the offset minus infinity."""

    values: Array
    offsets: Array
    in_visit: Array
    strengths: Array
    focus: Array

    def part(self, span: slice) -> "Examples":
        return Examples(*(array[span] for array in self))


def to_bytes(example: Example) -> bytes:
    """float16, compressed: most signals are zero, and zlib has a checksum."""
    head = example.in_visit, example.strength, example.is_page
    flat = np.concatenate([head, example.offsets, example.values.ravel()], dtype="<f2")
    return zlib.compress(flat.tobytes(), 1)


def from_bytes(data: bytes) -> Example | None:
    """None if it is damaged."""
    try:
        flat = np.frombuffer(zlib.decompress(data), "<f2")
    except zlib.error:
        return None
    in_visit, strength, is_page = flat[:3].tolist()
    rows = flat[3:].reshape(1 + len(_BOUNDS), -1)
    return Example(rows[1:], rows[0], in_visit, strength, bool(is_page))


def batch(examples: Collection[Example]) -> Examples:
    width = max(len(example.offsets) for example in examples)
    values = np.zeros((len(examples), len(_BOUNDS), width), np.float32)
    offsets = np.full((len(examples), width), -np.inf, np.float32)
    for e, example in enumerate(examples):
        own = slice(len(example.offsets))
        values[e, :, own], offsets[e, own] = example.values, example.offsets
    pages = sum(example.is_page for example in examples)
    say = (_FEW_PAGES + _CATALOG_SAY * pages) / (_FEW_PAGES + pages)
    return Examples(
        values=values,
        offsets=offsets,
        in_visit=np.array([example.in_visit for example in examples], np.float32),
        strengths=np.array([e.strength * (1 if e.is_page else say) for e in examples], np.float32),
        focus=np.full(len(examples), _FOCUS * say, np.float32),
    )


def improved(current: Array, examples: Examples) -> Array:
    """New weights if, fitted on the earlier reads, they explain the later ones better."""
    split = len(examples.offsets) * 3 // 4
    earlier, later = examples.part(slice(split)), examples.part(slice(split, None))
    start = np.hstack([current, _PRIOR[:, len(SIGNALS) :]])
    if examples.values[:, len(SIGNALS) :].any():
        start = fit(start, earlier, only_biases=True)
    trial = _focused_fit(start, earlier)
    if _explained(trial, later).sum() <= _explained(start, later).sum():
        return current
    return _focused_fit(trial, examples)[:, : len(SIGNALS)].copy()


def _focused_fit(weights: Array, examples: Examples) -> Array:
    """By iteratively reweighted fits. The reads keep their total strength against the prior."""
    for _ in range(_ROUNDS):
        strengths = _explained(weights, examples)
        strengths *= examples.strengths.sum() / strengths.sum()
        weights = fit(weights, examples._replace(strengths=strengths.astype(np.float32)))
    return weights


def _explained(weights: Array, examples: Examples) -> Array:
    return np.asarray(examples.strengths * np.exp(examples.focus * log_chances(weights, examples)))


def fit(start: Array, examples: Examples, only_biases: bool = False) -> Array:
    from scipy.optimize import minimize  # slow to import, and only the learner needs it

    # Measuring each weight against its signal's spread makes the search converge quickly.
    count = len(examples.offsets)
    spread = examples.values[:: max(count // 200, 1)].std(axis=2).mean(axis=0)
    scale = np.sqrt(spread**2 * count + _L2_PENALTY + _TIE_PENALTY)
    scale = np.tile(scale, len(PRIOR)).astype(float)

    def objective(scaled: Array) -> tuple[float, Array]:
        weights = (scaled / scale).reshape(start.shape)
        value, gradient = loss(weights.astype(np.float32), examples)
        away, apart = weights - _PRIOR, weights - weights[::-1]
        value += _L2_PENALTY * (away**2).sum() / 2 + _TIE_PENALTY * (apart**2).sum() / 4
        return value, (gradient + _L2_PENALTY * away + _TIE_PENALTY * apart).ravel() / scale

    bounds = np.tile(_BOUNDS, (len(start), 1, 1))
    if only_biases:
        bounds[:, : len(SIGNALS)] = start[:, : len(SIGNALS), None]
    best = minimize(
        objective,
        start.ravel() * scale,
        jac=True,
        method="L-BFGS-B",
        bounds=bounds.reshape(-1, 2) * scale[:, None],
        options={"maxiter": 60, "ftol": 1e-6},
    )
    fitted: Array = (best.x / scale).reshape(start.shape).astype(np.float32)
    return fitted


@long_kernel
def log_chances(weights: Array, examples: Examples) -> Array:
    """That of each read."""
    found = np.empty(len(examples.offsets))
    for e in range(len(found)):
        found[e] = _softmax(weights, examples, e)[0]
    return found


@long_kernel
def loss(weights: Array, examples: Examples) -> tuple[float, Array]:
    """Minus the log-likelihood of the reads, and its gradient."""
    total, gradient = 0.0, np.zeros(weights.shape)
    for e in range(len(examples.offsets)):
        values, share, strength = examples.values[e], examples.in_visit[e], examples.strengths[e]
        log_chance, odds, whole = _softmax(weights, examples, e)
        total -= strength * log_chance
        for s in range(len(values)):
            expected = np.float32(0)
            for i in range(len(odds)):
                expected += odds[i] * values[s, i]
            error = strength * (expected / whole - values[s, 0])
            gradient[ARRIVING, s] += (1 - share) * error
            gradient[IN_VISIT, s] += share * error
    return total, gradient


@jitable
def _softmax(weights: Array, examples: Examples, e: int) -> tuple[float, Array, np.float32]:
    """The log of an example's read's chance, each of its articles' odds, and their sum."""
    odds = score(examples.values[e], mix_weights(weights, examples.in_visit[e]))
    top = np.float32(-np.inf)
    for i in range(len(odds)):
        odds[i] += examples.offsets[e, i]
        top = max(top, odds[i])
    read, whole = odds[0] - top, np.float32(0)
    for i in range(len(odds)):
        odds[i] = math.exp(max(odds[i] - top, np.float32(-60)))
        whole += odds[i]
    return read - math.log(whole), odds, whole
