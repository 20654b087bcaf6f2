"""Log entries, written by hand."""

import math

import numpy as np

from dateline.model.events import ENTRY, Kind, Reach
from dateline.model.geo import NO_FIX

NOW = 1.75e9


def entry(reader, article, time=NOW, fix=NO_FIX, kind=Kind.READ, dwell=math.nan, slot=0):
    named = {"reader": reader, "article": article, "time": time, "kind": kind, "dwell": dwell}
    return named | {"slot": slot} | dict(zip(NO_FIX._fields, fix, strict=True))


def log_of(entries):
    log = np.zeros(len(entries), ENTRY)
    for name in set(ENTRY.names) - {"position", "reach"}:
        log[name] = [each[name] for each in entries]
    log["position"] = np.arange(1, len(log) + 1)
    log["reach"] = Reach.REGIONAL
    return log
