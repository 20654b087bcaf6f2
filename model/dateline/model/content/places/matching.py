"""Finds the stretches of a text that spell a name in the gazetteer, longest first."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from dateline.model.content.places.lexicon import ANYWHERE, Form, Lexicon
from dateline.model.content.places.names import UNSPACED, fold

_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"
_WORD = rf"(?:\p{{Lu}}(?:\.\p{{Lu}})+(?!{_LETTER})|{_LETTER}+)"
# A word that starts with a capital, or with a letter of a script that has none.
_FIRST_WORD = regex.compile(rf"(?V1)(?=[[\p{{Lu}}\p{{Lo}}]--[{UNSPACED}]])(?<!{_LETTER}){_WORD}")
# The same for ASCII text, where it is several times as fast.
_FIRST_ASCII_WORD = re.compile(r"[A-Z](?<!\w.)(?:(?:\.[A-Z])+\b|[a-zA-Z0-9]*)")
# A full stop may follow only an abbreviation, as in "St. Louis".
_NEXT_WORD = regex.compile(rf"(?V1)(?:[ '\-־]|(?<=\b\w{{1,3}})\. ?)({_WORD})")
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]{{2,}}")
_HIRAGANA = re.compile("[\u3041-\u3096]+")
_KATAKANA_PAIR = re.compile("[\u30a1-\u30fa\u30fc]{2}")

folded = lru_cache(1 << 15)(fold)


class Match(NamedTuple):
    start: int
    end: int
    key: str
    affix: str  # the case ending, particle or prefix that it has in the text
    spaced: bool  # whether its script puts spaces between words


def matches(lexicon: Lexicon, text: str, language: str) -> list[Match]:
    """In order of position."""
    found = list(_spaced(lexicon, text, language))
    return found if text.isascii() else sorted([*found, *_unspaced(lexicon, text, language)])


def _spaced(lexicon: Lexicon, text: str, language: str) -> Iterator[Match]:
    done = 0
    for word in (_FIRST_ASCII_WORD if text.isascii() else _FIRST_WORD).finditer(text):
        start, end = word.span()
        if start < done:
            continue
        longest = None
        forms = lexicon.forms("", folded(word[0]), language)
        while forms:
            names = [form for form in forms if form.is_name]
            # "New Year" is not the start of "New year", nor "Lake of" a name.
            if names and not word[0].islower():
                longest = end, _likeliest(lexicon, names, language)
            starts = [form.key + " " for form in forms if form.continues]
            if not (starts and (word := _NEXT_WORD.match(text, end))):
                break
            end, following = word.end(), folded(word[1])
            forms = tuple(f for start in starts for f in lexicon.forms(start, following, language))
        if longest:
            done, form = longest
            yield Match(start, done, form.key, form.affix, spaced=True)


def _likeliest(lexicon: Lexicon, names: list[Form], language: str) -> Form:
    if len(names) == 1:
        return names[0]
    return max(
        names,
        key=lambda form: lexicon.senses(form.key, language)[0, ANYWHERE] / (5 if form.affix else 1),
    )


def _unspaced(lexicon: Lexicon, text: str, language: str) -> Iterator[Match]:
    for run in _UNSPACED_RUN.finditer(text):
        done = 0
        for start in range(run.start(), run.end() - 1):
            if start < done or text[start : start + 2] not in lexicon.openings:
                continue
            longest = None
            for end in range(start + 2, run.end() + 1):
                if not (forms := lexicon.forms("", folded(text[start:end]), "")):
                    break
                if forms[0].is_name:
                    longest = Match(start, end, forms[0].key, "", spaced=False)
            if longest and _HIRAGANA.fullmatch(longest.key):
                # GeoNames lists readings, which are also pieces of ordinary Japanese words.
                continue
            if longest and not _cuts_a_word(lexicon, text, longest, language):
                done = longest.end
                yield longest


def _cuts_a_word(lexicon: Lexicon, text: str, match: Match, language: str) -> bool:
    """Whether either end of a match falls inside a foreign word, or a much more frequent one."""
    own = lexicon.frequency(match.key, language)
    for edge in (match.start, match.end):
        pair = text[max(edge - 1, 0) : edge + 1]
        if _KATAKANA_PAIR.fullmatch(pair):
            return True
        is_pair = len(match.key) == 2 and _UNSPACED_RUN.fullmatch(pair)
        if is_pair and lexicon.frequency(pair, language) > 5 * own:
            return True
    return False
