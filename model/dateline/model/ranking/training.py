"""Learning the weights from reads: a sampled softmax, with an L2 penalty toward the prior."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from dateline.model.compiled import Array, long_kernel
from dateline.model.ranking.score import ARRIVING, IN_VISIT, PRIOR, mix_weights, score
from dateline.model.ranking.signals import SIGNALS

_L2_PENALTY = 2.0  # how many reads' worth of evidence the prior counts for, a unit of weight
_TIE_PENALTY = 10.0  # the same, for the two sets of weights being alike


class Example(NamedTuple):
    """A read, with the signals of some articles as they stood just before it."""

    values: Array  # [signals, articles]; article 0 is the one that was read
    offsets: Array  # [articles]: the log of how many articles each stands for
    in_visit: float
    strength: float


class Examples(NamedTuple):
    """The fields of many, oldest first, as float32. Padding has the offset minus infinity."""

    values: Array
    offsets: Array
    in_visit: Array
    strengths: Array

    def part(self, span: slice) -> "Examples":
        return Examples(*(array[span] for array in self))


def batch(examples: Collection[Example]) -> Examples:
    width = max(len(example.offsets) for example in examples)
    values = np.zeros((len(examples), len(SIGNALS), width), np.float32)
    offsets = np.full((len(examples), width), -np.inf, np.float32)
    for e, example in enumerate(examples):
        own = slice(len(example.offsets))
        values[e, :, own], offsets[e, own] = example.values, example.offsets
    return Examples(
        values=values,
        offsets=offsets,
        in_visit=np.array([example.in_visit for example in examples], np.float32),
        strengths=np.array([example.strength for example in examples], np.float32),
    )


def improved(current: Array, examples: Examples) -> Array:
    """New weights if, fitted on the earlier reads, they explain the later ones better."""
    split = len(examples.offsets) * 3 // 4
    earlier, later = examples.part(slice(split)), examples.part(slice(split, None))
    trial = fit(current, earlier)
    if loss(trial, later)[0] >= loss(current, later)[0]:
        return current
    return fit(trial, examples)


def fit(start: Array, examples: Examples) -> Array:
    from scipy.optimize import minimize  # slow to import, and only the learner needs it

    # Measuring each weight against its signal's spread makes the search converge quickly.
    count = len(examples.offsets)
    spread = examples.values[:: max(count // 200, 1)].std(axis=2).mean(axis=0)
    scale = np.sqrt(spread**2 * count + _L2_PENALTY + _TIE_PENALTY)
    scale = np.tile(scale, len(PRIOR)).astype(float)

    def objective(scaled: Array) -> tuple[float, Array]:
        weights = (scaled / scale).reshape(PRIOR.shape)
        value, gradient = loss(weights.astype(np.float32), examples)
        away, apart = weights - PRIOR, weights - weights[::-1]
        value += _L2_PENALTY * (away**2).sum() / 2 + _TIE_PENALTY * (apart**2).sum() / 4
        return value, (gradient + _L2_PENALTY * away + _TIE_PENALTY * apart).ravel() / scale

    best = minimize(
        objective,
        start.ravel() * scale,
        jac=True,
        method="L-BFGS-B",
        bounds=np.array([signal.bounds for signal in SIGNALS] * len(PRIOR)) * scale[:, None],
        options={"maxiter": 60, "ftol": 1e-6},
    )
    fitted: Array = (best.x / scale).reshape(PRIOR.shape).astype(np.float32)
    return fitted


@long_kernel
def loss(weights: Array, examples: Examples) -> tuple[float, Array]:
    """Minus the log-likelihood of the reads, and its gradient."""
    total, gradient = 0.0, np.zeros(weights.shape)
    for e in range(len(examples.offsets)):
        values, share, strength = examples.values[e], examples.in_visit[e], examples.strengths[e]
        odds = score(values, mix_weights(weights, share))
        top = np.float32(-np.inf)
        for i in range(len(odds)):
            odds[i] += examples.offsets[e, i]
            top = max(top, odds[i])
        read, whole = odds[0] - top, np.float32(0)
        for i in range(len(odds)):
            odds[i] = math.exp(max(odds[i] - top, np.float32(-60)))
            whole += odds[i]
        total += strength * (math.log(whole) - read)
        for s in range(len(values)):
            expected = np.float32(0)
            for i in range(len(odds)):
                expected += odds[i] * values[s, i]
            error = strength * (expected / whole - values[s, 0])
            gradient[ARRIVING, s] += (1 - share) * error
            gradient[IN_VISIT, s] += share * error
    return total, gradient
