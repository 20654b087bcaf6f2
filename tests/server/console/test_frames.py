import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dateline.model import geo
from dateline.server.console import maps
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


def corners(path):
    return np.array(re.findall(r"-?[\d.]+", path), float).reshape(-1, 2)


def test_what_is_drawn_lies_where_a_click_finds_it():
    frame = Frame(60, 10, 2000, 1000)
    reads, eastward = np.array([frame.at(0.25, 0.1), frame.at(2, 0)]), outline(60, 10, 400, 100, 90)
    drawn = maps.draw(frame, maps.Drawing(reads, np.array([0, 0]), {1: eastward}))
    assert (drawn.height, drawn.dots, drawn.off) == (500, {0: "M250 50h0"}, 1)
    assert np.ptp(corners(drawn.ellipses[1]), axis=0) == pytest.approx([400, 100], abs=0.1)


@given(st.lists(st.sampled_from([0.01, 0.5, 0.501, 0.99]), min_size=1, max_size=64))
def test_places_on_one_spot_get_buttons_apart(shares):
    frame = Frame(60, 10, 1100, 700)
    nothing = maps.Drawing(np.empty((0, 2)), np.empty(0, int), {})
    marks = maps.draw(frame, nothing, [frame.at(share, share) for share in shares]).marks
    assert len({tuple(mark.button) for mark in marks}) == len(shares)
