"""An outlet's home follows its articles, and costs little once it has many."""

from unittest.mock import Mock

import pytest

from dateline.model.content.places.gazetteer import Gazetteer
from dateline.model.content.places.geoparser import Geoparser
from dateline.server.learning.enrichment.outlets import Outlet

TEXAS = ["Houston", "Pasadena, Texas", "Sugar Land", "Baytown"]
CALIFORNIA = ["Los Angeles", "Long Beach", "Anaheim", "Santa Monica"]
ELSEWHERE = ["Chicago", "Seattle", "Miami", "Denver"]


@pytest.fixture
def geoparser():
    return Mock(wraps=Geoparser(Gazetteer()))


def follow(geoparser, outlet, towns):
    """One article on each town. Returns the outlet, by way of the store's row, and its moves."""
    moves = 0
    for town in towns:
        geoparser.learn(outlet.names, geoparser.mentions(f"Rents rise in {town}", "", "en"))
        outlet.articles += 1
        moves += outlet.update_home(geoparser)
        outlet = Outlet.from_row(outlet.to_row())
    return outlet, moves


def region_of(geoparser, home):
    return geoparser.gazetteer.label(home.region)


def test_a_large_outlets_home_is_seldom_estimated(geoparser):
    outlet, _ = follow(geoparser, Outlet(1), TEXAS * 75)
    geoparser.home.reset_mock()
    follow(geoparser, outlet, TEXAS * 75)
    assert geoparser.home.call_count == 4


def test_a_settled_home_that_swings_between_two_cities_redoes_nothing(geoparser):
    everywhere = TEXAS + CALIFORNIA + ELSEWHERE * 2
    outlet, _ = follow(geoparser, Outlet(1), everywhere * 10)
    regions = set()
    for leader in (TEXAS, CALIFORNIA, TEXAS):
        outlet, moves = follow(geoparser, outlet, (leader + everywhere) * 30)
        regions.add(region_of(geoparser, outlet.home))
        assert not moves
    assert regions == {"Texas", "California"}


def test_a_settled_outlet_that_moves_is_redone(geoparser):
    outlet, _ = follow(geoparser, Outlet(1), TEXAS * 75)
    outlet, moves = follow(geoparser, outlet, CALIFORNIA * 150)
    assert moves == 1
    assert region_of(geoparser, outlet.redone_with) == "California"
