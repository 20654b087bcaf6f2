"""`dateline sources add --home`."""

import pytest

from dateline.server.learning.enrichment import Enricher
from dateline.server.store import articles
from tests.server.sources.site import item, rss

FEED = rss(item(1, "Water main bursts in Paris", "<description>Roads are shut.</description>"))
TEXAS, FRANCE = -96, 2


def longitude_of_paris(backend):
    Enricher(backend.database, backend.settings).catch_up()
    [place] = articles.cards(backend.database, [1])[1].places
    assert place.name == "Paris"
    return round(place.area.longitude)


@pytest.mark.parametrize(
    ("home", "said"),
    [
        ("paris, tx", "Paris, Texas, United States: "),
        ("33.66, −95.56", "Paris: 10 km around 33.6600, -95.5600"),
        ("33.66,-95.56,40000", "Paris: 40 km around 33.6600, -95.5600"),
    ],
)
def test_a_sources_home_decides_its_paris(dateline, backend, site, home, said):
    added = dateline("sources", "add", site.serve("/feed", FEED), "--home", home)
    assert f"Their home is {said}" in added.stdout
    assert f"[home {said}" in dateline("sources", "list").stdout
    assert longitude_of_paris(backend) == TEXAS


def test_a_home_can_be_set_and_taken_away_after_a_poll(dateline, backend, site):
    url = site.serve("/feed", FEED, ETag='"same"')
    for flags, longitude in [([], FRANCE), (["--home", "Paris, Texas"], TEXAS), ([], FRANCE)]:
        assert dateline("sources", "add", url, *flags).exit_code == 0
        assert longitude_of_paris(backend) == longitude


@pytest.mark.parametrize(
    "home", ["Xqzzyville", "33.66", "33,66,-95,56", "-95.56,33.66", "0,0", "33.66,-95.56,20", " "]
)
def test_a_home_that_is_no_place_adds_nothing(dateline, site, home):
    refused = dateline("sources", "add", site.url, "--home", home)
    assert refused.exit_code and "--home" in refused.stderr
    assert "no sources" in dateline("sources", "list").stdout
