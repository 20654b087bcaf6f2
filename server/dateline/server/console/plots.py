"""Maps and charts, as SVG to set into a page. No outside text is ever drawn: it stays in HTML."""

import io
import threading
from collections.abc import Callable, Sequence
from datetime import date
from functools import wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec

import matplotlib
import numpy as np
from lxml import etree
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from matplotlib.ticker import EngFormatter, MaxNLocator

from dateline.model.compiled import Array
from dateline.model.evaluation.experiments import Interval
from dateline.server.console.frames import Frame

Data = ParamSpec("Data")

TOPIC_COLOURS = (
    *("#1f6fb2", "#c8442c", "#2c8a5b", "#8a56ac", "#a36b00"),
    *("#0f8a96", "#c2437f", "#6b7d1c", "#8a5a3c", "#4a55c4"),
)
_INK, _MUTED, _RULE, _PALE = "#22201c", "#6b655b", "#e6e0d4", "#c9d8e6"
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "axes.edgecolor": _RULE,
    "axes.axisbelow": True,
    "grid.color": _RULE,
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    **{f"{axis}tick.color": _MUTED for axis in "xy"},
    **{f"{axis}tick.major.size": 0 for axis in "xy"},
    **{f"{axis}tick.major.pad": 7 for axis in "xy"},
}
_drawing = threading.Lock()  # matplotlib's settings are global


class Drawing(NamedTuple):
    """What a reader's maps show."""

    reads: Array  # [N, 2]: latitude and longitude
    topics: list[int | None]  # each read's leading topic, if the model has seen the read
    ellipses: dict[int, Array]  # by topic: points around it


def colour(topic: int | None) -> str:
    return _MUTED if topic is None else TOPIC_COLOURS[topic % len(TOPIC_COLOURS)]


def _plot(draw: Callable[Concatenate[Axes, Data], None]) -> Callable[Data, Markup]:
    @wraps(draw)
    def render(*args: Data.args, **kwargs: Data.kwargs) -> Markup:
        with _drawing, matplotlib.rc_context(_STYLE), io.BytesIO() as file:
            figure = Figure()
            draw(figure.add_subplot(), *args, **kwargs)
            figure.savefig(file, format="svg", transparent=True)
            return _inline(file.getvalue())

    return render


def _inline(svg: bytes) -> Markup:
    """The pages allow no inline style, so styles become attributes. The page sets the type."""
    root = etree.fromstring(svg)
    etree.strip_elements(root, "{*}style", "{*}metadata")
    for element in root.iter("{*}*"):
        for rule in element.attrib.pop("style", "").split(";"):
            name, _, value = rule.strip().partition(": ")
            if name and not name.startswith("font"):
                element.set(name, value)
    for group in root.iter("{*}g"):
        group.attrib.pop("id", "")  # they repeat from plot to plot
    del root.attrib["width"], root.attrib["height"]
    root.set("aria-hidden", "true")
    return Markup(etree.tostring(root, encoding="unicode"))


def _size(axes: Axes, width: float, height: float, left: float = 0, bottom: float = 0) -> None:
    """In points, with room for labels at the left and the bottom."""
    assert isinstance(axes.figure, Figure)
    axes.figure.set_size_inches(width / 72, height / 72)
    spare = 12 if bottom else 0
    axes.figure.subplots_adjust(
        left / width, bottom / height, 1 - spare / width, 1 - spare / height
    )


def grid_step(frame: Frame) -> float:
    """A round number of metres, of which a few cross the map."""
    ticks = MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(0, frame.width)
    return float(ticks[1] - ticks[0])


@_plot
def ground(axes: Axes, frame: Frame, drawing: Drawing, points_wide: float) -> None:
    """Reads and Gaussians, to one scale in both directions."""
    _size(axes, points_wide, points_wide * frame.height / frame.width)
    east, north, step = frame.width / 2, frame.height / 2, grid_step(frame)
    axes.set(xlim=(-east, east), ylim=(-north, north))
    axes.set_axis_off()
    lines = np.arange(0, 2 * max(east, north), step)
    axes.vlines(lines - east, -north, north, _RULE, linewidth=0.7, zorder=0)
    axes.hlines(lines - north, -east, east, _RULE, linewidth=0.7, zorder=0)
    for topic, outline in drawing.ellipses.items():
        points = frame.project(outline)
        # One that dwarfs the map would only tint it.
        if np.ptp(points, axis=0).max() < 4 * frame.width:
            axes.add_patch(Polygon(points, fc=(colour(topic), 0.07), ec=colour(topic), lw=1.1))
    points = frame.project(drawing.reads)
    shown = (np.abs(points) <= [east, north]).all(axis=1)
    colours = np.array([colour(topic) for topic in drawing.topics])
    for each in np.unique(colours[shown]):
        x, y = points[shown & (colours == each)].T
        axes.plot(x, y, "o", color=each, markersize=6, alpha=0.8, mec="white", mew=0.5)


@_plot
def traffic(axes: Axes, days: Sequence[date], impressions: Array, reads: Array) -> None:
    _size(axes, 620, 220, left=50, bottom=32)
    places = np.arange(len(days))
    axes.bar(places, impressions, 0.78, color=_PALE)
    axes.bar(places, reads, 0.5, color=colour(0))
    weekly = range(len(days) - 4, -1, -7)
    axes.set_xticks(weekly, [f"{days[n].day} {days[n]:%b}" for n in weekly])
    axes.set_xlim(-0.7, len(days) - 0.3)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
    axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(axis="y")


@_plot
def intervals(axes: Axes, arms: Sequence[Interval]) -> None:
    """A row for each arm, under its letter."""
    _size(axes, 620, 44 + 40 * len(arms), left=30, bottom=28)
    for row, arm in enumerate(arms):
        if arm.bounded:
            axes.hlines(row, max(arm.low, 0), arm.high, colour(row), linewidth=9, alpha=0.28)
        axes.plot(arm.value, row, "o", color=colour(row), markersize=9, clip_on=False)
    axes.set_yticks(range(len(arms)), [chr(ord("A") + row) for row in range(len(arms))], c=_INK)
    axes.set_ylim(len(arms) - 0.5, -0.5)
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.grid(axis="x")
