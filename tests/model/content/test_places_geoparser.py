import itertools
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dateline.model.content.places.gazetteer import Gazetteer, OwnPlace
from dateline.model.content.places.geoparser import Geoparser
from dateline.model.content.places.home import Outlet, has_clearly_moved, has_moved

TEXAS_PAPER = [
    "Paris council delays its vote on water rates",
    "Lamar County deputies recover a stolen trailer",
    "New clinic opens in Paris",
    "Blossom school wins a reading prize in Lamar County",
    "Paris police look for a driver",
    "Road works begin in Reno",
]
SCOTTISH_PAPER = [
    "Perth council closes a bridge",
    "New bakery opens in Scone",
    "Perth police appeal for witnesses",
    "Flood barrier planned in Bridge of Earn",
]
NATIONAL_PAPER = [
    f"Rents rise in {city}"
    for city in ("Chicago", "Houston", "Seattle", "Miami", "Denver", "Boston", "Atlanta", "Detroit")
]


@pytest.fixture(scope="module")
def parser():
    return Geoparser(Gazetteer())


def places(parser, title, text="", language="en", home=None):
    return parser.resolve(parser.mentions(title, text, language), home)


def outlet_of(parser, titles, outlet=None):
    outlet = outlet or Outlet()
    for title in titles:
        parser.learn(outlet, parser.mentions(title, "", "en"))
    return outlet


@pytest.mark.parametrize(
    ("language", "title", "name"),
    [
        ("en", "Severe weather warning for Hobart", "Hobart"),
        ("en", "Ferry Strike Leaves Sydney Commuters Stranded", "Sydney"),
        ("en", "FLOODS CLOSE ROADS IN BRISBANE", "Brisbane"),
        ("en", "Perth’s new stadium opens", "Perth"),
        ("en", "Light rail opens in Canberra", "Canberra"),
        ("en", "Bridge closes in St. Louis", "St. Louis"),
        ("de", "Brand in München: Polizei sucht Zeugen", "Munich"),
        ("de", "Stuttgarter Gemeinderat beschließt den Haushalt", "Stuttgart"),
        ("fr", "Un incendie à Saint-Étienne fait deux blessés", "Saint-Étienne"),
        ("es", "Detenido un hombre en Sevilla por un robo", "Sevilla"),
        ("pt", "Chuva alaga ruas em Belo Horizonte", "Belo Horizonte"),
        ("it", "Sciopero dei tram a Torino", "Turin"),
        ("pl", "Pożar kamienicy w Krakowie", "Kraków"),
        ("fi", "Tulipalo Oulussa", "Oulu"),
        ("hu", "Új híd épül Szegeden", "Szeged"),
        ("tr", "İzmir'de sağanak yağış", "İzmir"),
        ("ru", "В Нижнем Новгороде открыли новый мост", "Nizhniy Novgorod"),
        ("uk", "У Львові відкрили нову школу", "Lviv"),
        ("el", "Ο δήμος της Θεσσαλονίκης ανοίγει νέο πάρκο", "Thessaloníki"),
        ("he", "שריפה גדולה בחיפה", "Haifa"),
        ("ar", "افتتاح مستشفى جديد في الإسكندرية", "Alexandria"),
        ("hi", "जयपुर में भारी बारिश", "Jaipur"),
        ("ko", "부산에서 버스 파업 시작", "Busan"),
        ("ko", "창원의 새 도서관 개관", "Changwon"),
        ("zh", "杭州地铁新线今日开通", "Hangzhou"),
        ("ja", "横浜で住宅火災、けが人なし", "Yokohama"),
        ("", "대구에서 마라톤 열려", "Daegu"),
        ("", "Пожар в Казани", "Kazan"),
    ],
)
def test_a_town_is_found_in_any_language(parser, language, title, name):
    assert places(parser, title, language=language)[0].name == name


@pytest.mark.parametrize(
    ("language", "title"),
    [
        ("en", "Michael Jackson tribute sells out"),
        ("en", "Mr Preston denies the charge"),
        ("en", "Paris Hilton launches a perfume"),
        ("en", "Reading Is The Best Way To Save Money"),
        ("en", "MOBILE PHONE SALES FALL IN MARCH"),
        ("en", "Police say a nice bath can help"),
        ("en", "Washington says talks will go on"),
        ("en", "Crash closes Memphis Street"),
        ("en", "Talks on peace in the Middle East resume"),
        ("de", "Das Essen in der Halle wird teurer"),
        ("ko", "내년 예산 심사를 위해 모였다"),
        ("ja", "明日は雨かもしれません"),
        ("en", ""),
    ],
)
def test_a_person_or_a_word_is_no_town(parser, language, title):
    assert places(parser, title, language=language) == []


def test_a_surname_stays_a_surname(parser):
    text = "Coach Dana Houston resigned. Houston had led the team for years. Houston is 61."
    assert places(parser, "Houston steps down", text) == []


@pytest.mark.parametrize(
    ("text", "region"),
    [
        ("A mill burned in Paris, Texas, on Monday.", "Texas"),
        ("PARIS, Tenn. -- A mill burned on Monday.", "Tennessee"),
        ("A mill burned in Springfield, MO on Monday.", "Missouri"),
        ("A mill burned in Portland. Crews came from Westbrook and from Scarborough.", "Maine"),
    ],
)
def test_context_tells_namesakes_apart(parser, text, region):
    assert places(parser, "Mill burns", text)[0].region == region


def test_an_ambiguous_name_alone_is_no_place(parser):
    assert places(parser, "Library opens in Washington County") == []


@pytest.mark.parametrize(
    ("title", "text", "name"),
    [
        ("France raises the pension age", "PARIS (AP) - France will raise it next year.", "France"),
        ("Moscow denies the report", "", "Russia"),
        ("Queensland bans plastic bags", "Shops across Queensland have a year.", "Queensland"),
    ],
)
def test_wide_news_gets_a_wide_place(parser, title, text, name):
    assert places(parser, title, text)[0].name == name


def test_a_local_dateline_counts_and_an_agency_s_does_not(parser):
    text = " - The firm said that its profit rose."
    assert places(parser, "Profit rises", f"CHICAGO{text}")[0].name == "Chicago"
    assert places(parser, "Profit rises", f"CHICAGO, May 4 (Reuters){text}") == []
    assert places(parser, "수출 증가", "석 달째 늘어 (부산=뉴스통신) 수출이 늘었다.", "ko") == []


def test_the_main_place_is_first_of_at_most_four(parser):
    text = "It began in Cairns. Rain also fell in Darwin, in Perth, in Adelaide and in Hobart."
    found = places(parser, "Floods in Cairns", text)
    assert (found[0].name, len(found)) == ("Cairns", 4)


def test_only_the_start_of_a_text_is_read(parser):
    assert places(parser, "Rain", "It rained. " * 200_000 + "It rained in Hobart.") == []


def test_own_places_win_unless_the_text_says_otherwise():
    own = [
        OwnPlace("Richmond", [], -42.73, 147.44, 900),
        OwnPlace("Harbour Arena", ["港湾竞技场"], -42.877, 147.374, 400),
    ]
    parser = Geoparser(Gazetteer(own))
    assert places(parser, "Market opens in Richmond")[0].region == "Tasmania"
    assert places(parser, "Market opens in Richmond, Virginia")[0].region == "Virginia"
    assert places(parser, "Harbour Arena sells out")[0].radius == 400
    assert places(parser, "今晚港湾竞技场开幕", language="zh")[0].name == "Harbour Arena"


@pytest.mark.parametrize("is_at_home", [False, True])
@pytest.mark.parametrize(
    ("language", "title", "names"),
    [
        ("en", "Union leaders meet as pay talks stall", []),
        ("en", "Fire in Union", ["Union"]),
        ("en", "Richmond bakery wins a prize", ["Richmond"]),
        ("de", "Krawalle im Schanzenviertel", ["Schanzenviertel"]),
        ("de", "Die Union streitet in Hamburg", ["Hamburg"]),
    ],
)
def test_an_own_place_needs_evidence_only_if_it_is_a_word(is_at_home, language, title, names):
    own = [
        OwnPlace(name, [], 53.56, 9.96, 900) for name in ("Union", "Richmond", "Schanzenviertel")
    ]
    parser = Geoparser(Gazetteer(own))
    home = parser.stated_home(53.55, 9.99, 20_000) if is_at_home else None
    found = places(parser, title, language=language, home=home)
    assert [(place.name, place.country_code) for place in found] == [(n, "DE") for n in names]


def test_a_learned_home_decides_between_namesakes(parser):
    home = parser.home(outlet_of(parser, TEXAS_PAPER))
    assert places(parser, "Fire in Paris")[0].country_code == "FR"
    assert places(parser, "Fire in Paris", home=home)[0].region == "Texas"
    assert places(parser, "Fire in Paris, France", home=home)[0].country_code == "FR"
    assert places(parser, "Fire in Tokyo", home=home)[0].name == "Tokyo"
    assert places(parser, "Ten ways to cook rice", home=home) == []


def test_a_stated_home_does_too(parser):
    home = parser.stated_home(51.45, -0.97, 15_000)
    assert places(parser, "Reading library shuts") == []
    assert places(parser, "Reading library shuts", home=home)[0].country_code == "GB"


def test_a_home_at_sea_does_no_harm(parser):
    home = parser.stated_home(-40, -130, 0)
    assert places(parser, "Fire in Hobart", home=home)[0].name == "Hobart"


def test_a_national_outlet_has_only_a_home_country(parser):
    home = parser.home(outlet_of(parser, NATIONAL_PAPER * 5))
    assert (home.nearby, home.in_region) == (0, 0)
    assert parser.gazetteer.place(home.country).country_code == "US"


def test_little_evidence_makes_no_home(parser):
    assert parser.home(Outlet()) is None
    assert parser.home(outlet_of(parser, ["No place here", "Reading is fun"])) is None


@pytest.mark.parametrize("country", ["Peru", "Lebanon", "Cuba", "Jordan"])
@pytest.mark.parametrize("count", [3, 40])
def test_articles_on_one_country_do_not_put_their_outlet_in_its_namesake(parser, country, count):
    headline = f"Earthquake in {country} leaves dozens dead"
    home = parser.home(outlet_of(parser, [headline] * count))
    assert places(parser, headline, home=home)[0].full_name == country


def test_a_home_follows_its_outlet(parser):
    outlet = outlet_of(parser, TEXAS_PAPER * 20)
    first = parser.home(outlet)
    assert has_moved(None, first)
    assert not has_moved(None, None)
    assert not has_moved(first, parser.home(outlet_of(parser, TEXAS_PAPER, outlet)))
    last = parser.home(outlet_of(parser, SCOTTISH_PAPER * 200, outlet))
    assert has_moved(first, last)
    assert has_clearly_moved(first, last)
    assert has_clearly_moved(None, last)
    assert not has_clearly_moved(last, last)
    assert not has_clearly_moved(last, None)
    assert math.dist(last[:2], (56.4, -3.4)) < 0.3


def test_an_outlet_stays_small_and_survives_storage(parser):
    towns = (parser.gazetteer.label(row) for row in itertools.islice(range(0, 200_000, 97), 1500))
    outlet = outlet_of(parser, (f"Fire in {town}" for town in towns))
    assert len(outlet.to_bytes()) < 10_000
    assert Outlet.from_bytes(outlet.to_bytes()) == outlet
    assert parser.home(outlet) is None


def test_an_outlet_outlasts_the_places_that_it_named(parser):
    before = Geoparser(Gazetteer([OwnPlace("Zzyx Arena", [], 10, 10, 100)]))
    assert parser.home(outlet_of(before, ["Gig in Zzyx Arena"])) is None


PIECES = "Paris|Texas|St.|U.S.|in|,|.|-|(|)|=|'|said|서울|에서|北京|ß|İ|ﷺ|\ud800| | | "
pieces = st.sampled_from(PIECES.split("|"))
texts = st.lists(pieces | st.text(max_size=4), max_size=25).map("".join)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(texts, texts, st.sampled_from(["", "en", "de", "ko", "zh", "ru", "he", "xx"]))
def test_any_text_gives_a_few_distinct_places(parser, title, text, language):
    mentions, outlet = parser.mentions(title, text, language), Outlet()
    parser.learn(outlet, mentions)
    found = parser.resolve(mentions, parser.home(outlet))
    assert len(set(found)) == len(found) <= 4
