"""Maps and charts, as SVG to set into a page. No outside text is ever drawn: it stays in HTML."""

import io
import threading
from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec

import matplotlib
from lxml import etree
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Data = ParamSpec("Data")

TOPIC_COLOURS = (
    *("#1f6fb2", "#c8442c", "#2c8a5b", "#8a56ac", "#a36b00"),
    *("#0f8a96", "#c2437f", "#6b7d1c", "#8a5a3c", "#4a55c4"),
)
INK, MUTED, RULE, PALE = "#22201c", "#6b655b", "#e6e0d4", "#c9d8e6"
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "axes.edgecolor": RULE,
    "axes.axisbelow": True,
    "grid.color": RULE,
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    **{f"{axis}tick.color": MUTED for axis in "xy"},
    **{f"{axis}tick.major.size": 0 for axis in "xy"},
    **{f"{axis}tick.major.pad": 7 for axis in "xy"},
}
_drawing = threading.Lock()  # matplotlib's settings are global


def colour(topic: int | None) -> str:
    return MUTED if topic is None else TOPIC_COLOURS[topic % len(TOPIC_COLOURS)]


def plot(draw: Callable[Concatenate[Axes, Data], None]) -> Callable[Data, Markup]:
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


def size(axes: Axes, width: float, height: float, left: float = 0, bottom: float = 0) -> None:
    """In points, with room for labels at the left and the bottom."""
    assert isinstance(axes.figure, Figure)
    axes.figure.set_size_inches(width / 72, height / 72)
    spare = 12 if bottom else 0
    axes.figure.subplots_adjust(
        left / width, bottom / height, 1 - spare / width, 1 - spare / height
    )
