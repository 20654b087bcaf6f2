"""Every signal, and the two functions that compute them.

A score is the sum of the signals times their weights, in units of log-odds of being read next.
"""

import importlib
import pkgutil
from collections.abc import Callable, Iterable
from typing import Any

from dateline.model.compiled import leaf
from dateline.model.ranking.signals.signal import Signal

_DECLARED = {
    name: found
    for module in pkgutil.iter_modules(__path__, f"{__name__}.")
    for name, found in vars(importlib.import_module(module.name)).items()
    if isinstance(found, Signal)
}
SIGNALS = tuple(signal._replace(name=name) for name, signal in _DECLARED.items())
COUNT = len(SIGNALS)
# Each signal's row in a matrix of values, and its column in the weights.
INDEX = {signal.name: index for index, signal in enumerate(SIGNALS)}


def _calling(name: str, parameters: str, signals: Iterable[Signal]) -> Callable[..., None]:
    """A function that calls each signal with that signal's own row of `values`.

    It is made from text, since numba cannot cache a loop over functions.
    """
    lines = [f"def {name}({parameters}, values):"]
    scope: dict[str, Any] = {"__name__": __name__}
    for signal in signals:
        given = "candidates" if signal.static else "context, candidates"
        lines.append(f"    {signal.name}({given}, values[{INDEX[signal.name]}])")
        scope[signal.name] = signal.compute
    exec("\n".join(lines), scope)
    function: Callable[..., None] = scope[name]
    return leaf(function)


# `values` is zeros, float32 [COUNT, candidates].
compute = _calling("compute", "context, candidates", SIGNALS)
compute_static = _calling("compute_static", "candidates", (s for s in SIGNALS if s.static))
