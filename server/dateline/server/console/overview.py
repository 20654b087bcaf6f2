"""The first page: trouble, traffic, the catalog, models and the blend's weights."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
from flask import Blueprint, render_template
from prometheus_client import Metric

from dateline.model.decay import DAY
from dateline.model.ranking.score import ARRIVING, IN_VISIT
from dateline.model.ranking.signals import SIGNALS
from dateline.server.actions.articles import TOMBSTONE_PREFIX
from dateline.server.console import trouble
from dateline.server.console.context import anyone, backend, console
from dateline.server.console.roles import open_to
from dateline.server.roles import Role
from dateline.server.state.specs import CHECKPOINT, CLUSTERS, CONTENT, WEIGHTS
from dateline.server.store import articles, reader_models, reports, totals
from dateline.server.store.database import last_number

pages = Blueprint("overview", __name__)

TRAFFIC_DAYS = 28
_MODELS = {
    CONTENT: "Topics and tastes",
    CLUSTERS: "Clusters of readers",
    WEIGHTS: "The blend’s weights",
    CHECKPOINT: "Checkpoint of activity",
}


class Method(NamedTuple):
    name: str
    calls: float
    failures: float
    # Seconds: the upper bounds of the histogram's buckets in which these fall.
    median: float
    slowest_percent: float


@pages.get("/")
@open_to(Role.EDIT, Role.ANALYSIS)
def show() -> str:
    state, database = backend().state, backend().database
    today = int(state.now() // DAY)
    days = range(today - TRAFFIC_DAYS + 1, today + 1)
    impressions, reads = np.array(
        [(d.impressions, d.reads) for d in totals.traffic(database, days)]
    ).T
    dates = [date(1970, 1, 1) + timedelta(day) for day in days]

    uptime = time.monotonic() - console().started
    weights = defaultdict(list)
    for signal, both in zip(SIGNALS, state.weights.T.tolist(), strict=True):
        group = signal.reason.name if signal.reason else "other"
        weights[group].append((signal, both[ARRIVING], both[IN_VISIT]))
    return render_template(
        "overview.html",
        trouble=list(trouble.found(uptime)),
        uptime=uptime,
        live=len(anyone().rows_in_scope()),
        stored=last_number(database, "articles") - articles.count_under(database, TOMBSTONE_PREFIX),
        readers=reader_models.reader_count(database),
        fitted=reports.fitted_readers(database),
        is_behind=totals.is_behind(database),
        days=TRAFFIC_DAYS,
        impressions=impressions,
        reads=reads,
        daily=list(zip(dates, impressions.tolist(), reads.tolist(), strict=True)),
        methods=methods(console().metrics.collect()),
        categories=Counter(state.categories()).most_common(),
        models=[(title, state.model(spec)) for spec, title in _MODELS.items()],
        learned=state.model(WEIGHTS),
        weights=dict(sorted(weights.items(), key=lambda group: group[0] == "other")),
        heaviest=float(np.abs(state.weights).max()),
    )


def methods(families: Iterable[Metric]) -> list[Method]:
    """The methods that have been called, busiest first, summed over workers."""
    failures: defaultdict[str, float] = defaultdict(float)
    within: defaultdict[str, defaultdict[float, float]] = defaultdict(lambda: defaultdict(float))
    for sample in (sample for family in families for sample in family.samples):
        if sample.name == "dateline_calls_total" and sample.labels["code"] != "OK":
            failures[sample.labels["method"]] += sample.value
        elif sample.name == "dateline_call_seconds_bucket":
            within[sample.labels["method"]][float(sample.labels["le"])] += sample.value
    found = []
    for name, buckets in within.items():
        if calls := max(buckets.values()):
            bounds = (min(b for b, n in buckets.items() if n >= q * calls) for q in (0.5, 0.99))
            found.append(Method(name, calls, failures[name], *bounds))
    return sorted(found, key=lambda method: -method.calls)
