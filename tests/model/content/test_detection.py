import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dateline.model.content.languages.detection import detect


@pytest.mark.parametrize(
    ("language", "title"),
    [
        ("en", "The council has voted to close the old bridge for the winter"),
        ("en", "THE COUNCIL HAS VOTED TO CLOSE THE OLD BRIDGE FOR THE WINTER"),
        ("de", "Der Stadtrat lässt die alte Brücke über den Winter sperren"),
        ("pt", "Câmara decide fechar a ponte velha durante o inverno, e moradores não aceitam"),
        ("ru", "Городской совет решил закрыть старый мост на зиму"),
        ("ko", "시의회, 겨울 동안 낡은 다리 폐쇄 결정"),
        ("zh", "市议会决定冬季关闭旧桥"),
        ("ja", "市議会が古い橋を冬の間閉鎖することを決めた"),
    ],
)
def test_a_headline_is_enough(language, title):
    assert detect(title) == language


@pytest.mark.parametrize("earlier", [None, {"en": 500}])
@pytest.mark.parametrize(
    "title",
    ["", "160974", "12:30 - 4.5%", "🙂🙂", "https://news.example/the-old-bridge", "xkq jjjj wrtz"],
)
def test_what_is_no_language_gets_none(title, earlier):
    assert detect(title, earlier=earlier) == ""


def test_the_body_settles_a_title_of_names():
    body = "Der Trainer verlässt den Verein nach drei Jahren, wie am Montag bekannt wurde."
    assert detect("Real Madrid") == ""
    assert detect("Real Madrid", body) == "de"


def test_the_outlet_settles_a_short_headline():
    assert detect("Bank profits rise") == ""
    assert detect("Bank profits rise", earlier={"en": 40, "": 3, "tlh": 1}) == "en"


def test_clear_text_outweighs_the_outlet():
    title = "Городской совет решил закрыть старый мост на зиму"
    assert detect(title, earlier={"en": 100_000}) == "ru"


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text(st.characters()), st.text(st.characters()))
def test_any_text_gives_a_code_or_nothing(title, body):
    assert len(detect(title, body)) in (0, 2)
