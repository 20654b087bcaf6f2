"""From signals to scores.

There are two sets of weights, float32 [2, signals]: one for a reader who is arriving, and one for
a reader who has just read something. In between, they are mixed.
"""

from collections.abc import Mapping

import numpy as np

from dateline.model.compiled import Array, jitable
from dateline.model.decay import MINUTE, decay
from dateline.model.ranking.signals import SIGNALS

WEIGHT_SETS = ARRIVING, IN_VISIT = 0, 1
PRIOR = np.array([[signal.prior for signal in SIGNALS]] * len(WEIGHT_SETS), np.float32)
_VISIT_LIFETIME = 20 * MINUTE
# What format 1 stored some signals' weights as.
_RENAMED = {
    "openings_30_minutes": "visit_starts_30_minutes",
    "openings_6_hours": "visit_starts_6_hours",
    "reads_per_showing": "click_through",
    "read_together": "covisitation",
    "coreading": "item2vec",
}


@jitable
def in_visit(reads: Array, now: float) -> float:
    """1 just after a read, falling to 0 as the visit ends."""
    return decay(now - reads[0]["time"], _VISIT_LIFETIME) if len(reads) else 0.0


@jitable
def mix_weights(weights: Array, in_visit: float) -> Array:
    mixed = np.empty(weights.shape[1], np.float32)
    for s in range(len(mixed)):
        mixed[s] = weights[ARRIVING, s] + in_visit * (weights[IN_VISIT, s] - weights[ARRIVING, s])
    return mixed


@jitable
def score(values: Array, weights: Array) -> Array:
    """float32 [n], from signals' values [signals, n] and one set of weights."""
    total = np.zeros(values.shape[1], np.float32)
    for s in range(len(weights)):
        for i in range(len(total)):
            total[i] += weights[s] * values[s, i]
    return total


def only(weights: Mapping[str, float]) -> Array:
    """Weights that are 0 for all but some signals."""
    one_set = [weights.get(signal.name, 0) for signal in SIGNALS]
    return np.array([one_set] * len(WEIGHT_SETS), np.float32)


def to_arrays(weights: Array) -> dict[str, Array]:
    return {"names": np.array([signal.name for signal in SIGNALS]), "weights": weights}


def from_arrays(arrays: Mapping[str, Array]) -> Array:
    """Stored weights, by name: a signal that they do not know keeps its prior."""
    names = [_RENAMED.get(name, name) for name in arrays["names"].tolist()]
    stored = dict(zip(names, arrays["weights"].T, strict=True))
    columns = [stored.get(signal.name, PRIOR[:, s]) for s, signal in enumerate(SIGNALS)]
    return np.stack(columns, axis=1).astype(np.float32)
