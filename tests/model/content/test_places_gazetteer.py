import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dateline.model.content.places.gazetteer import Gazetteer, OwnPlace
from dateline.model.content.places.layout import FOLDER, Kind, point
from dateline.model.content.places.names import fold

STADIUM = OwnPlace("Harbour Arena", ["The Cauldron"], -42.877, 147.374, 400)
quick = settings(derandomize=True, deadline=None, max_examples=100)


@pytest.fixture(scope="module")
def gazetteer():
    return Gazetteer([STADIUM])


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("St. Jean-d’Angély", "st jean d angely"),
        ("St.Louis", "st louis"),
        ("U.S.", "us"),
        ("İSTANBUL", "istanbul"),
        ("Łódź", "lodz"),
        ("Gießen", "giessen"),
        ("Αθήνας", "αθηνασ"),
        ("서울", "서울"),
        ("ﾊﾟﾘ", "パリ"),
    ],
)
def test_fold(name, key):
    assert fold(name) == key


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("paris", "Paris, Île-de-France, France"),
        ("Paris, Texas", "Paris, Texas, United States"),
        ("paris, tex", "Paris, Texas, United States"),
        ("Paris, Texas, United States", "Paris, Texas, United States"),
        ("Springfield IL", "Springfield, Illinois, United States"),
        ("San Francisco, CA", "San Francisco, California, United States"),
        ("san jose ca", "San Jose, California, United States"),
        ("Santa Cruz, CA", "Santa Cruz, California, United States"),
        ("Austin, TX, USA", "Austin, Texas, United States"),
        ("toronto on canada", "Toronto, Ontario, Canada"),
        ("Washington, D.C.", "Washington, District of Columbia, United States"),
        ("Paris,", "Paris, Île-de-France, France"),
        ("NYC", "New York City, New York, United States"),
        ("rio de", "Rio de Janeiro, Brazil"),
        ("Bali", "Bali, Indonesia"),
        ("mexico", "Mexico"),
        ("Tel Aviv", "Tel Aviv, Tel Aviv District, Israel"),
        ("Seoul", "Seoul, South Korea"),
        ("Khimki", "Khimki, Moscow Oblast, Russia"),
        ("Dresden, Sachsen", "Dresden, Saxony, Germany"),
        ("Providence", "Providence, Rhode Island, United States"),
        ("london canada", "London, Ontario, Canada"),
        ("saint louis mo", "St. Louis, Missouri, United States"),
        ("melb", "Melbourne, Victoria, Australia"),
        ("SAO PAULO", "São Paulo, Brazil"),
        ("münchen", "Munich, Bavaria, Germany"),
        ("東京", "Tokyo, Japan"),
        ("texas", "Texas, United States"),
        ("Deutschland", "Germany"),
        ("the caul", "Harbour Arena, Tasmania, Australia"),
    ],
)
def test_search(gazetteer, text, first):
    assert gazetteer.search(text)[0].full_name == first


@pytest.mark.parametrize("text", ["new york", "new yor"])
def test_the_start_of_a_nickname_counts_for_little(gazetteer, text):
    assert "Jakarta" not in [place.name for place in gazetteer.search(text, limit=5)]


def test_a_full_name_finds_itself(gazetteer):
    for row in range(0, len(gazetteer.index.places), 199):
        name = gazetteer.place(row).full_name
        assert gazetteer.search(name, limit=1)[0].full_name == name


def test_search_prefers_what_is_near(gazetteer):
    assert gazetteer.search("perth")[0].country_code == "AU"
    assert gazetteer.search("perth", near=(56.0, -3.2))[0].country_code == "GB"


def test_search_keeps_to_its_limit(gazetteer):
    assert [len(gazetteer.search("s", limit=limit)) for limit in (0, 1, 25)] == [0, 1, 25]


@pytest.mark.parametrize("text", ["", " , ", "\x00", "\ud800", "\U0010ffff", "zq" * 100_000])
def test_search_finds_nothing_in_nonsense(gazetteer, text):
    assert gazetteer.search(text) == []


@quick
@given(st.text(max_size=6), st.none() | st.tuples(st.floats(), st.floats()))
def test_whatever_is_found_can_be_got_by_id(gazetteer, text, near):
    for place in gazetteer.search(text, near, limit=3):
        assert gazetteer.get(place.id) == place


def test_ids_are_geonames_ids(gazetteer):
    assert gazetteer.get(2163355).name == "Hobart"
    assert [gazetteer.get(id_) for id_ in (0, 1, -1, 2**70, -(2**70))] == [None] * 5


@pytest.mark.parametrize(
    ("text", "kind", "least_km", "most_km"),
    [
        ("Kreuzberg, Berlin", Kind.DISTRICT, 2, 8),
        ("Hobart", Kind.TOWN, 4, 15),
        ("Tokyo", Kind.TOWN, 20, 50),
        ("Lamar County, Texas", Kind.COUNTY, 10, 40),
        ("Bavaria", Kind.REGION, 100, 250),
        ("France", Kind.COUNTRY, 350, 700),
    ],
)
def test_a_radius_fits_its_place(gazetteer, text, kind, least_km, most_km):
    place = gazetteer.search(text)[0]
    assert place.kind == kind
    assert least_km <= place.radius / 1000 <= most_km


def test_a_country_across_the_antimeridian_is_centred_on_itself(gazetteer):
    assert abs(gazetteer.search("Fiji")[0].longitude) > 175


@pytest.mark.parametrize(
    ("spot", "name"),
    [((33.66, -95.55), "Paris"), ((52.499, 13.404), "Kreuzberg"), (STADIUM[2:4], STADIUM.name)],
)
def test_nearest(gazetteer, spot, name):
    assert gazetteer.nearest(*spot).name == name


@pytest.mark.parametrize(
    ("circle", "name"),
    [
        ((40.75, -73.98, 25_000), "New York City"),
        ((40.758, -73.985, 500), "Times Square"),
        ((52.5, 13.35, 20_000), "Berlin"),
        ((52.39, 13.06, 15_000), "Potsdam"),
        ((35.68, 139.75, 30_000), "Tokyo"),
        ((*STADIUM[2:4], 1000), STADIUM.name),
        ((*STADIUM[2:4], 15_000), "Hobart"),
    ],
)
def test_a_circle_is_named_after_a_town_of_its_size(gazetteer, circle, name):
    assert gazetteer.fitting_town(*circle).name == name


@pytest.mark.parametrize(
    ("circle", "name"),
    [
        ((31, -99, 400_000), "Texas"),
        ((51, 10, 400_000), "Germany"),
        ((-25, 134, 2_000_000), "Australia"),
        ((1.3, 103.8, 100_000), "Singapore"),
    ],
)
def test_a_wide_circle_is_named_after_a_division_of_its_size(gazetteer, circle, name):
    assert gazetteer.fitting_division(*circle).name == name


def test_a_circle_at_sea_has_no_name(gazetteer):
    assert gazetteer.fitting_town(-40, -130, 2000) is None
    assert gazetteer.fitting_division(-40, -130, 1_000_000) is None


@pytest.mark.parametrize("spot", [(-40, -130), (90, 0), (math.nan, 0), (0, math.inf), (91, 0)])
def test_nothing_is_near(gazetteer, spot):
    assert gazetteer.nearest(*spot) is None


@settings(quick, max_examples=40)
@given(st.floats(-60, 75), st.floats(-180, 180))
def test_nearest_finds_a_town_whenever_one_is_in_reach(gazetteer, latitude, longitude):
    places = gazetteer.index.places
    towns = places["point"][places["kind"] <= Kind.TOWN]
    closest = np.linalg.norm(towns - point(latitude, longitude), axis=1).min()
    assert (gazetteer.nearest(latitude, longitude) is not None) == (closest < 100)


def test_an_own_place_keeps_its_id_among_others(gazetteer):
    place = gazetteer.search(STADIUM.name)[0]
    assert place.id < 0
    assert place.radius == STADIUM.radius
    assert Gazetteer([OwnPlace("Rig", [], -40, -130, 50), STADIUM]).get(place.id) == place


def test_the_version_follows_own_places(gazetteer):
    assert gazetteer.version == Gazetteer([STADIUM]).version
    assert gazetteer.version != Gazetteer([STADIUM._replace(radius=500)]).version


def test_the_index_is_read_only_and_credited(gazetteer):
    assert not gazetteer.index.places.flags.writeable
    assert "GeoNames" in (FOLDER / "CREDITS.txt").read_text()
