"""From an article's title and body to its bag of words, in any language."""

import importlib
import importlib.util
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex
import Stemmer

from dateline.model.compiled import Array
from dateline.model.content.languages.stop_words import stop_words

MAX_CHARACTERS = 20_000
TITLE_WEIGHT = 2
# Anything longer is an address or an encoded blob.
_MAX_WORD = 48

# Language -> the extra, which also names its module in `languages`, and the packages that it needs.
_EXTRAS = {
    "ko": ("korean", ["kiwipiepy"]),
    "zh": ("chinese", ["rjieba"]),
    "ja": ("japanese", ["sudachipy", "sudachidict_small"]),
}
_ALIASES = {"nb": "no", "nn": "no", "cmn": "zh", "yue": "zh", "in": "id", "iw": "he", "ji": "yi"}
# Here an apostrophe joins two words (l'économie, Ankara'da); elsewhere it is part of one.
_APOSTROPHE_SPLITS = frozenset({"ca", "fr", "ga", "it", "tr"})

_LETTER = r"[\p{L}\p{M}\p{N}]"
UNSPACED = (
    r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
    r"&&[\p{L}\p{M}]--\p{Block=CombiningDiacriticalMarks}]"
)
_SPACED = rf"[{_LETTER}--{UNSPACED}]"
# A run in a script without spaces, initials such as U.S., or an ordinary word.
_WORDS = regex.compile(
    rf"(?V1)({UNSPACED}+)|(\p{{Lu}}(?:\.\p{{Lu}})+(?!{_SPACED})|{_SPACED}+(?:'{_SPACED}+)*)"
)
_CHARACTERS = regex.compile(r"\X")
_HAS_LETTER = regex.compile(r"\p{L}")
_LONE_LETTER = regex.compile(r"\p{Cased}")
# Soft hyphens, joiners, direction marks and the like. A zero-width space does separate words.
_INVISIBLE = regex.compile(r"(?V1)[[\p{Default_Ignorable_Code_Point}\p{Cs}\x00]--\u200b]")


class Bag(NamedTuple):
    """An article's distinct words, in order of first appearance, title first."""

    ids: Array  # uint32[n]: the CRC-32 of each stem, so the same in every process and model
    counts: Array  # uint16[n]
    labels: list[str]  # each word as it first appeared, in lower case


class Corpus(NamedTuple):
    """Many bags end to end: document d is `ids[offsets[d]:offsets[d + 1]]`."""

    offsets: Array  # int64[D + 1]
    ids: Array  # uint32[]
    counts: Array  # uint16[]


def bag(title: str, body: str, language: str) -> Bag:
    """The words of an article whose language is a BCP 47 tag, or empty if unknown.

    Safe to call from many threads at once.
    """
    code = language_code(language)
    title = title[:MAX_CHARACTERS]
    pieces = Counter(_split(title, code) * TITLE_WEIGHT)
    pieces.update(_split(body[: MAX_CHARACTERS - len(title)], code))

    counts: dict[int, int] = {}
    labels = []
    for piece, count in pieces.items():
        analyse = _remembered_words if len(piece) <= _MAX_WORD else _words
        for word, label in analyse(piece, code):
            if word in counts:
                counts[word] += count
            else:
                counts[word] = count
                labels.append(label)
    # NFKC can turn one character into several words, so a count can outgrow the text's length.
    capped = np.minimum(np.fromiter(counts.values(), np.int64, len(counts)), 0xFFFF)
    return Bag(np.fromiter(counts, np.uint32, len(counts)), capped.astype(np.uint16), labels)


def corpus(bags: Sequence[Bag]) -> Corpus:
    """Join bags, in order."""
    return Corpus(
        np.cumsum([0, *(len(each.ids) for each in bags)], dtype=np.int64),
        np.concatenate([np.empty(0, np.uint32), *(each.ids for each in bags)]),
        np.concatenate([np.empty(0, np.uint16), *(each.counts for each in bags)]),
    )


def missing_extra(language: str) -> str | None:
    """What to tell the operator if this language's analyser is not installed."""
    code = language_code(language)
    if code not in _EXTRAS or _has_analyser(code):
        return None
    extra = _EXTRAS[code][0]
    return (
        f"The {extra.title()} analyser is not installed, so articles in {extra.title()} are split "
        f'into rough words and rank less well. Run `pip install ".[{extra}]"` in your clone of '
        "Dateline, then restart the server."
    )


def language_code(language: str) -> str:
    """The primary language of a tag such as en-GB or pt_BR."""
    code = language.strip().lower().replace("_", "-").partition("-")[0]
    # Only ISO 639 codes go on: Snowball would take "porter" for a language.
    return _ALIASES.get(code, code) if code.isascii() and len(code) <= 3 else ""


def _has_analyser(code: str) -> bool:
    return code in _EXTRAS and all(map(_installed, _EXTRAS[code][1]))


@cache
def _installed(package: str) -> bool:
    return importlib.util.find_spec(package) is not None


def _split(text: str, code: str) -> list[str]:
    """Cut text into pieces that can each be analysed alone, and so remembered."""
    if not (text and _has_analyser(code)):
        return text.split()
    analyser = importlib.import_module(f"dateline.model.content.languages.{_EXTRAS[code][0]}")
    pieces: list[str] = analyser.split(_normalise(text))
    return pieces


def _words(piece: str, code: str) -> tuple[tuple[int, str], ...]:
    """The id and label of each word in a piece of text."""
    found = []
    for surface in _surfaces(piece, code):
        label = _lower(surface, code).removesuffix("'s")
        word = label.casefold()
        if (
            len(word) <= _MAX_WORD
            and _HAS_LETTER.search(word)
            and not _LONE_LETTER.fullmatch(word)
            and word not in _stop_words(code)
        ):
            found.append((zlib.crc32(stem(word, code).encode()), label))
    return tuple(found)


_remembered_words = lru_cache(maxsize=1 << 16)(_words)


def _surfaces(piece: str, code: str) -> Iterator[str]:
    """The words of a piece as they are written."""
    if piece.isascii() and piece.isalpha():  # as most are
        yield piece
        return
    apostrophe = " " if code in _APOSTROPHE_SPLITS else "'"
    piece = _normalise(piece).replace("’", "'").replace("ʼ", "'").replace("'", apostrophe)
    for unspaced, word in _WORDS.findall(piece):
        if word:
            yield word.replace(".", "")
        elif _has_analyser(code) or len(characters := _CHARACTERS.findall(unspaced)) == 1:
            yield unspaced
        else:
            yield from map("".join, pairwise(characters))


def _normalise(text: str) -> str:
    return unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))


def _lower(word: str, code: str) -> str:
    # Unicode lowers İ to an i with a second dot; only Turkish and Azeri lower I to a dotless one.
    return (word.replace("I", "ı") if code in ("tr", "az") else word).replace("İ", "i").lower()


@lru_cache(maxsize=256)
def _stop_words(code: str) -> frozenset[str]:
    # Korean keeps nouns alone, which leaves no function word to drop.
    words = stop_words(code) if _is_stemmed(code) or code in ("zh", "ja") else ()
    return frozenset(_normalise(word).casefold() for word in words)


@lru_cache(maxsize=256)
def _is_stemmed(code: str) -> bool:
    try:
        Stemmer.Stemmer(code)
    except KeyError:
        return False
    return True


def stem(word: str, code: str) -> str:
    if not _is_stemmed(code):
        return word
    # Threads may not share a stemmer, and a new one with no cache of its own is cheap.
    return Stemmer.Stemmer(code, 0).stemWord(word) or word
