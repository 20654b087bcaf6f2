"""A map of a reader's reads and topics."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator

from dateline.model.compiled import Array
from dateline.server.console.frames import Frame
from dateline.server.console.plots import RULE, colour, plot, size


class Drawing(NamedTuple):
    """What a reader's maps show."""

    reads: Array  # [N, 2]: latitude and longitude
    topics: list[int | None]  # each read's leading topic, if the model has seen the read
    ellipses: dict[int, Array]  # by topic: points around it


def grid_step(frame: Frame) -> float:
    """A round number of metres, of which a few cross the map."""
    ticks = MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(0, frame.width)
    return float(ticks[1] - ticks[0])


@plot
def ground(axes: Axes, frame: Frame, drawing: Drawing, points_wide: float) -> None:
    """Reads and Gaussians, to one scale in both directions."""
    size(axes, points_wide, points_wide * frame.height / frame.width)
    east, north, step = frame.width / 2, frame.height / 2, grid_step(frame)
    axes.set(xlim=(-east, east), ylim=(-north, north))
    axes.set_axis_off()
    lines = np.arange(0, 2 * max(east, north), step)
    axes.vlines(lines - east, -north, north, RULE, linewidth=0.7, zorder=0)
    axes.hlines(lines - north, -east, east, RULE, linewidth=0.7, zorder=0)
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
