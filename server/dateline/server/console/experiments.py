"""Whether one strategy gets more reads than another."""

import math
from typing import NamedTuple

from flask import Blueprint, render_template

from dateline.model.decay import DAY
from dateline.model.evaluation import experiments
from dateline.model.evaluation.experiments import Interval
from dateline.server.console import plots, surveys
from dateline.server.console.context import backend, console

pages = Blueprint("experiments", __name__)


class Arm(NamedTuple):
    strategy: str
    colour: str
    readers: int
    feeds: int
    reads: int
    impressions: int
    rate: Interval  # reads per feed
    lead: Interval | None  # over the first arm


@pages.get("/experiments")
def show() -> str:
    settings = backend().settings
    report = console().arms.report() if settings.experiment else None
    arms = []
    if report and report.found and any(map(len, report.found)):
        ratios = [
            experiments.ratio(reads, feeds) for feeds, reads, _ in (a.T for a in report.found)
        ]
        leads = [None, *experiments.differences(ratios)]
        for n, counts in enumerate(report.found):
            feeds, reads, impressions = counts.sum(axis=0).tolist()
            rate = ratios[n].interval()
            name, colour = settings.experiment[n], plots.colour(n)
            arms.append(Arm(name, colour, len(counts), feeds, reads, impressions, rate, leads[n]))
    days = (backend().now() - surveys.counted_since(backend())) / DAY
    return render_template(
        "experiments.html",
        settings=settings,
        report=report,
        days=round(days, 2) if math.isfinite(days) else None,
        arms=arms,
        chart=plots.intervals([arm.rate for arm in arms]) if arms else None,
        fewest=experiments.FEWEST_READERS,
    )
