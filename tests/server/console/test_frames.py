import lxml.etree
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dateline.model import geo
from dateline.server.console import maps, plots
from dateline.server.console.frames import Frame, outline

points = st.tuples(st.floats(-90, 90), st.floats(-180, 180))


@given(points, st.floats(0, 1), st.floats(0, 1))
def test_a_map_is_to_scale_anywhere(centre, across, down):
    frame = Frame(*centre, 3000, 2000)
    point = frame.at(across, down)
    assert frame.locate(*point) == pytest.approx((across, down), abs=1e-6)
    meters = np.hypot(3000 * (across - 0.5), 2000 * (down - 0.5))
    assert geo.distance(*centre, *point) == pytest.approx(meters, abs=0.01)


@given(st.lists(points, min_size=1, max_size=6))
def test_a_frame_holds_all_its_points(reads):
    frame = Frame.around(np.array(reads), 1.5, 600)
    assert all(frame.locate(*read) for read in reads)


def test_the_date_line_splits_no_town():
    frame = Frame.around(np.array([[-16.8, 179.99], [-16.8, -179.99]]), 1.5, 600)
    assert frame.width < 3000
    assert frame.locate(-16.8, 179.99)[0] < 0.5 < frame.locate(-16.8, -179.99)[0]


def test_what_is_drawn_lies_where_a_click_finds_it():
    frame = Frame(60, 10, 1000, 500)
    read, eastward = frame.at(0.25, 0.1), outline(60, 10, 200, 50, 90)
    svg = lxml.etree.fromstring(
        maps.ground(frame, maps.Drawing(np.array([read]), [0], {1: eastward}), 100)
    )
    assert svg.get("viewBox") == "0 0 100 50"
    [dot] = svg.iter("{*}use")
    assert (float(dot.get("x")), float(dot.get("y"))) == pytest.approx((25, 5), abs=0.01)
    [path] = svg.xpath("//*[@stroke=$colour]/@d", colour=plots.colour(1))
    corners = np.array([float(part) for part in path.split() if not part.isalpha()]).reshape(-1, 2)
    assert np.ptp(corners, axis=0) == pytest.approx([40, 10], abs=0.01)
