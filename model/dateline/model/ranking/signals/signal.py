"""What a signal is: one number for each candidate, which a learned weight multiplies."""

import math
from collections.abc import Callable
from typing import NamedTuple

from dateline.model.compiled import F32, jitable, leaf
from dateline.model.content.representations import Representation
from dateline.model.ranking.reasons import Reason

ANY_SIGN, POSITIVE, NEGATIVE = (-math.inf, math.inf), (0.0, math.inf), (-math.inf, 0.0)


class Scanned(NamedTuple):
    """A cosine that stands in for a signal while the first stage scans the whole catalog."""

    weighting: int
    representation: Representation
    share: float = 1.0  # of the signal's weight


class Signal(NamedTuple):
    # It is given (context, candidates, out) or, if static, (candidates, out). `out` is zeros,
    # float32 [candidates]. It is a `leaf`: for scratch arrays, call a `jitable` that fills `out`.
    compute: Callable[..., None]
    says: str  # what a high value means, for an editor
    prior: float  # its weight until the deployment has learned its own
    bounds: tuple[float, float]  # of that weight
    reason: Reason  # that a reader is given when this signal leads
    static: bool  # whether it is the same for every reader, and so counts in the first stage too
    scanned: Scanned | None = None
    name: str = ""  # that of its variable; set by `signals`


def signal(
    *,
    says: str,
    prior: float,
    bounds: tuple[float, float] = POSITIVE,
    reason: Reason = Reason.UNSPECIFIED,
    static: bool = False,
) -> Callable[[Callable[..., None]], Signal]:
    """Declare a signal. Any that stands in a module of this package takes part in ranking."""

    def declare(compute: Callable[..., None]) -> Signal:
        return Signal(
            leaf(compute), says=says, prior=prior, bounds=bounds, reason=reason, static=static
        )

    return declare


@jitable
def log1p(x: float) -> float:
    """log(1 + x) in float32, for the many counts that are 0."""
    return math.log(F32(1) + F32(x)) if x else F32(0)


@jitable
def log_lift(observed: float, expected: float, smoothing: float) -> float:
    """The log of how many times more was observed than expected, near 0 if both are small."""
    return math.log(F32(observed + smoothing) / F32(expected + smoothing))


@jitable
def signed_log1p(x: int) -> float:
    return math.copysign(log1p(abs(x)), x) if x else 0.0
