import importlib.util
import unicodedata
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dateline.model.content import text
from dateline.model.hashing import lookup

KOREAN = "한국은행이 금리를 올렸다. OLED 공장은 멈췄다."
CHINESE = "中央银行宣布了降息，iPhone 15的价格下跌。"
JAPANESE = "銀行は金利を引き上げた。iPhone 15のことです。"


def counts(body, language="en", title=""):
    bag = text.bag(title, body, language)
    return dict(zip(bag.labels, bag.counts.tolist(), strict=True))


def ids(body, language="en"):
    return text.bag("", body, language).ids.tolist()


def needs(language):
    if message := text.missing_extra(language):
        pytest.skip(message)


def test_words_are_stemmed_counted_and_ordered_title_first():
    bag = text.bag("Banks raise rates", "The rate at a bank's branches rose in 2024.", "en")
    assert bag.labels == ["banks", "raise", "rates", "branches", "rose"]
    assert bag.counts.tolist() == [3, 2, 3, 1, 1]
    assert bag.ids[0] == zlib.crc32(b"bank")
    assert (bag.ids.dtype, bag.counts.dtype) == (np.uint32, np.uint16)


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("en", "fire bill home world state interest"),
        ("ru", "война россия москва деньги мир"),
        ("es", "estado empleo acuerdo"),
        ("it", "lavoro consiglio mondo"),
    ],
)
def test_news_words_are_not_stop_words(language, words):
    assert list(counts(words, language)) == words.split()


@pytest.mark.parametrize(
    ("tags", "body", "expected"),
    [
        (["en", "EN-gb", " en_US"], "The storms and a storm", {"storms": 2}),
        (["pt", "pt_BR"], "Os bancos e um banco", {"bancos": 2}),
        (["no", "nb", "nn-NO"], "Bilene og bilen", {"bilene": 2}),
        (["de-CH"], "Die Straße und die STRASSEN", {"straße": 2}),
        (["fr"], "L’économie et les économies", {"économie": 2}),
        (["ru"], "Банки и банк", {"банки": 2}),
        (["tr"], "İZMİR'de ve İzmir, IRMAK ırmak", {"izmir": 2, "ırmak": 2}),
        (["", "xx", "porter", "und", "日本"], "The storms", {"the": 1, "storms": 1}),
    ],
)
def test_languages(tags, body, expected):
    for tag in tags:
        assert counts(body, tag) == expected


@pytest.mark.parametrize(
    "typed",
    [
        "CAFÉ OWNER'S FINANCE",
        unicodedata.normalize("NFD", "café owner's finance"),
        "café\u00a0owner’s\r\nﬁnance",
        "\ufeffcafé ｏｗｎｅｒ'ｓ fi\u00adnance",
        "“café”—owner's\u200bfinance…",
    ],
)
def test_text_as_people_type_it_gives_the_same_words(typed):
    assert ids(typed) == ids("café owner's finance")


def test_numbers_go_but_names_with_digits_and_initials_stay():
    assert list(counts("1,200.50 ٣٤ 15% G7 U.S. don’t x")) == ["g7", "us"]


def test_combining_marks_stay_inside_words():
    assert list(counts("हिन्दी भाषा", "")) == ["हिन्दी", "भाषा"]
    assert list(counts("ที่ดิน", "th")) == ["ที่ดิ", "ดิน"]


def test_a_script_without_spaces_gets_bigrams():
    words = counts("東京タワー、雨。iPhone発売", "")
    assert list(words) == ["東京", "京タ", "タワ", "ワー", "雨", "iphone", "発売"]


@pytest.mark.parametrize(
    ("language", "body", "expected"),
    [
        ("ko-KR", KOREAN, ["한국은행", "금리", "oled", "공장"]),
        ("zh-Hans", CHINESE, ["中央银行", "宣布", "降息", "iphone", "价格", "下跌"]),
        ("JA", JAPANESE, ["銀行", "金利", "引き上げる", "iphone"]),
    ],
)
def test_analysers(language, body, expected):
    needs(language)
    assert list(counts(body, language)) == expected


def test_japanese_longer_than_the_analyser_takes_at_once():
    needs("ja")
    assert counts("銀行は金利を上げた。" * 2_000, "ja")["銀行"] == 2_000


@pytest.fixture
def no_analysers(monkeypatch):
    def forget():
        text._installed.cache_clear()
        text._remembered_words.cache_clear()

    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    forget()
    yield
    forget()


@pytest.mark.parametrize(
    ("language", "extra", "body", "word"),
    [
        ("ko", "korean", KOREAN, "금리를"),
        ("zh-Hant", "chinese", CHINESE, "银行"),
        ("ja", "japanese", JAPANESE, "金利"),
    ],
)
def test_a_missing_extra_is_named_and_loses_no_article(no_analysers, language, extra, body, word):
    assert f'pip install ".[{extra}]"' in text.missing_extra(language)
    assert word in counts(body, language)
    assert text.missing_extra("en") is None


def test_only_the_start_of_a_long_article_counts():
    assert counts("rain " * 10_000 + "snow", title="storm") == {"storm": 2, "rain": 3_999}


def test_threads_agree():
    jobs = [
        (f"Storm{n}x", f"{body} flooding{n}ed rivers{n}s", language)
        for n in range(40)
        for body, language in [("", "en"), (KOREAN, "ko"), (CHINESE, "zh"), (JAPANESE, "ja")]
    ]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda job: text.bag(*job).ids.tolist(), jobs))
    text._remembered_words.cache_clear()
    assert together == [text.bag(*job).ids.tolist() for job in jobs]


anything = st.text(st.characters(exclude_categories=()), max_size=60)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(anything, anything, st.sampled_from(["en", "tr", "ar", "ko", "zh", "ja", "th"]) | anything)
def test_any_text_gives_a_sound_bag(title, body, language):
    bag = text.bag(title, body, language)
    assert len(set(bag.ids.tolist())) == len(bag.ids) == len(bag.counts) == len(bag.labels)
    assert (bag.counts > 0).all()
    assert all(label.encode() and label.split() == [label] for label in bag.labels)


def test_corpus_joins_bags():
    bags = [text.bag("", body, "en") for body in ("rain rain snow", "", "snow")]
    joined = text.corpus(bags)
    assert joined.offsets.tolist() == [0, 2, 2, 3]
    assert joined.ids.tolist() == ids("rain snow") + ids("snow")
    assert joined.counts.tolist() == [2, 1, 1]
    assert [part.dtype for part in text.corpus([])] == [np.int64, np.uint32, np.uint16]


word_ids = st.integers(0, 40) | st.integers(0, 2**32 - 1)


@settings(derandomize=True, deadline=None)
@given(st.sets(word_ids), st.lists(word_ids))
def test_lookup_finds_exactly_the_known_words(known, wanted):
    vocabulary = sorted(known)
    for some in (wanted, wanted[:1], vocabulary[-1:]):  # Few are searched for; many are hashed.
        rows = lookup(np.array(vocabulary, np.uint32), np.array(some, np.uint32))
        assert rows.tolist() == [vocabulary.index(word) if word in known else -1 for word in some]
