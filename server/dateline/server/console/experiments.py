"""Whether one strategy gets more reads than another."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from flask import Blueprint, render_template
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from dateline.model.decay import DAY
from dateline.model.evaluation import experiments
from dateline.model.evaluation.experiments import Interval
from dateline.server.console import surveys
from dateline.server.console.context import backend, console
from dateline.server.console.plots import INK, colour, plot, size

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
            name = settings.experiment[n]
            arms.append(
                Arm(name, colour(n), len(counts), feeds, reads, impressions, rate, leads[n])
            )
    days = (backend().now() - surveys.counted_since(backend())) / DAY
    return render_template(
        "experiments.html",
        settings=settings,
        report=report,
        days=round(days, 2) if math.isfinite(days) else None,
        arms=arms,
        chart=intervals([arm.rate for arm in arms]) if arms else None,
        fewest=experiments.FEWEST_READERS,
    )


@plot
def intervals(axes: Axes, arms: Sequence[Interval]) -> None:
    """A row for each arm, under its letter."""
    size(axes, 620, 44 + 40 * len(arms), left=30, bottom=28)
    for row, arm in enumerate(arms):
        if arm.bounded:
            axes.hlines(row, max(arm.low, 0), arm.high, colour(row), linewidth=9, alpha=0.28)
        axes.plot(arm.value, row, "o", color=colour(row), markersize=9, clip_on=False)
    axes.set_yticks(range(len(arms)), [chr(ord("A") + row) for row in range(len(arms))], c=INK)
    axes.set_ylim(len(arms) - 0.5, -0.5)
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.grid(axis="x")
