"""Toponym recognition: the names in an article, and what the words around them suggest.

Evidence is in natural log odds that a name means a place rather than a person, a thing or a word.
"""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import regex

from dateline.model.content.places.grammar import grammar
from dateline.model.content.places.layout import Kind
from dateline.model.content.places.lexicon import (
    COUNTRY,
    KIND,
    REGION,
    ROW,
    Lexicon,
)
from dateline.model.content.places.matching import Match, folded, matches

MAX_TITLE, MAX_TEXT = 300, 4000
_MAX_NAMES = 40

_CERTAIN, _STRONG, _WEAK = 5.0, 2.0, 1.0
# The evidence that every match starts with: word frequencies count lower-case uses too.
_CAPITALISED = 2.0
# A neighbour rarer than this is more likely part of a name than a word.
_RARE = 3e-5
# Very short names also arise by chance, as pieces of words that the lists do not hold.
_SHORT_NAME_FREQUENCY = 1e-5

_BEFORE = regex.compile(r"(?r)([\p{L}\p{M}]+)(\.? |['-])")
_AFTER = regex.compile(r"[ '-]([\p{L}\p{M}]+)")
_MIDDLE_INITIAL = re.compile(r"\.? [A-Z]\. [A-Z]")
_ABBREVIATION = re.compile(
    r"(?:, ?| \(?|[/(-])((?:[A-Z]\. ?[A-Z][a-z]?|[A-Z][a-z]{1,4})\.|[A-Z]{2,3}\b)"
)
# What follows the place in "LEEDS, England, May 4 (Reuters) - " and "(서울=연합뉴스)".
_DATELINE_END = re.compile(
    r"(?:[,/][\w .,]{1,30}?)?(?P<agency> ?\([^()]{1,30}\))?(?: ?(?:--|[—–―:])| -|\.-)|(?P<wire>=)"
)
_SCRIPTS = {"ko": "Hangul", "ja": "Hiragana", "zh": "Han", "ru": "Cyrillic", "el": "Greek"}
_SCRIPTS |= {"he": "Hebrew", "ar": "Arabic", "hi": "Devanagari", "th": "Thai"}
_LETTERS_OF = {code: regex.compile(rf"\p{{{script}}}") for code, script in _SCRIPTS.items()}
# To the codes that the word lists use.
_ALIASES = {"no": "nb", "nn": "nb", "hr": "sh", "bs": "sh", "sr": "sh", "tl": "fil", "iw": "he"}


class Mention(NamedTuple):
    """All that an article says of one name."""

    key: str
    odds: float  # times a place's rate, the odds that the name means that place
    salience: float  # 1 for a single use at the start of the body
    located: bool  # whether anything is said to be in it, or of it
    speaks: bool  # as in "Moscow says"
    within: frozenset[int]  # rows of divisions that it is said to lie in, as in "Paris, Texas"
    attested: bool = False  # whether a dateline, "in" or the like shows one use to be a place


class Mentions(NamedTuple):
    language: str
    names: tuple[Mention, ...]


class _Use(NamedTuple):
    evidence: float
    frequency: float
    salience: float
    located: bool
    speaks: bool
    within: frozenset[int]


def mentions(lexicon: Lexicon, title: str, text: str, language: str) -> Mentions:
    title, text = _tidy(title[:MAX_TITLE]), _tidy(text[:MAX_TEXT])
    language = _ALIASES.get(language, language) or _language_by_script(title + text[:200])
    # Many bodies begin with their headline.
    text = text.removeprefix(title).lstrip(". ")
    uses = defaultdict(list)
    for passage in (_Passage(lexicon, title, language, True), _Passage(lexicon, text, language)):
        for key, use in passage.uses():
            uses[key].append(use)
    names = [_merge(key, each, text) for key, each in uses.items()]
    return Mentions(language, tuple(name for name in names if name.salience)[:_MAX_NAMES])


def _merge(key: str, uses: list[_Use], text: str) -> Mention:
    """One sense per discourse: "Hillary Clinton" makes a person of each later "Clinton"."""
    evidence, frequency, salience, located, speaks, within = zip(*uses, strict=True)
    log_odds = _CAPITALISED + min(sum(evidence) / math.sqrt(len(uses)), _CERTAIN + _STRONG)
    if not any(located):
        log_odds = min(log_odds, _CAPITALISED + min(evidence))
    if key.islower() and f" {key} " in text and len(key) > 2:
        # The article also has it in lower case.
        log_odds -= _STRONG
    odds = math.exp(log_odds) / min(frequency)
    holders, attested = frozenset[int]().union(*within), max(evidence) >= _STRONG
    return Mention(key, odds, sum(salience), any(located), any(speaks), holders, attested)


class _Passage:
    """A headline or a body."""

    def __init__(self, lexicon: Lexicon, text: str, language: str, is_title: bool = False) -> None:
        self.lexicon, self.text, self.language, self.is_title = lexicon, text, language, is_title
        self.rules = grammar(language)
        words = [word for word in text[:MAX_TITLE].split() if len(word) > 3]
        self.in_capitals = bool(words) and all(map(str.isupper, words)) and language not in _SCRIPTS
        # Not so in title case, in capitals, in German, or in a script without case.
        self.capitals_mark_names = language != "de" and (
            sum(word.islower() for word in words) > len(words) / 5
        )

    def uses(self) -> Iterator[tuple[str, _Use]]:
        found = matches(self.lexicon, self.text, self.language)
        qualifier = None
        for match, following in zip(found, [*found[1:], None], strict=False):
            written = self.text[match.start : match.end]
            if len(match.key) < 3 and written != written.upper():
                continue
            evidence = self._context(match, written)
            salience = 2 if self.is_title else 0.3 + 0.7 / (1 + match.start / 500)
            if match is qualifier:
                evidence, salience = _STRONG, salience / 4
            if within := self._divisions(match, following):
                evidence, qualifier = _CERTAIN, following
            located = evidence >= _WEAK
            if dateline := self._dateline(match, written):
                # An agency's dateline says where its bureau is.
                is_agency = dateline["agency"] or dateline["wire"]
                evidence, salience, located = _CERTAIN, 0.1 if is_agency else 2, False
            salience *= evidence > -_STRONG - _WEAK
            frequency = self._frequency(match, written)
            after = _AFTER.match(self.text, match.end)
            speaks = after is not None and folded(after[1]) in self.rules.speech
            yield match.key, _Use(evidence, frequency, salience, located, speaks, within)

    def _frequency(self, match: Match, written: str) -> float:
        frequency = self.lexicon.frequency(match.key, self.language)
        if match.affix:
            frequency = max(frequency, 3 * self.lexicon.frequency(folded(written), self.language))
        if match.key in self.rules.homonyms:
            frequency *= 30
        is_short = len(match.key) <= (3 if self.language in ("he", "ar", "fa", "th") else 2)
        return max(frequency, _SHORT_NAME_FREQUENCY) if is_short else frequency

    def _context(self, match: Match, written: str) -> float:
        rules, text = self.rules, self.text
        if not match.spaced:
            before, after = text[match.start - 1 : match.start], text[match.end : match.end + 1]
            if after in rules.speech:
                return -_CERTAIN
            is_civic = after in rules.civic or match.key[-1] in rules.civic
            return _STRONG if is_civic or before in rules.locatives else 0
        evidence = self._before(match) + self._after(match)
        if match.affix in rules.locatives or match.affix in rules.civic:
            evidence += _STRONG
        is_acronym = written.isupper() and len(written) <= 4 and not self.in_capitals
        is_titled = " " in match.key and match.key.partition(" ")[0] in rules.personal
        if is_titled or (is_acronym and self._kind(match) < Kind.COUNTRY):
            evidence -= _STRONG + _WEAK
        return evidence

    def _before(self, match: Match) -> float:
        rules = self.rules
        if not (before := _BEFORE.match(self.text, max(match.start - 30, 0), match.start)):
            return 0
        word, key = before[1], folded(before[1])
        if key in rules.personal and (before[2] != ". " or (len(key) <= 4 and word.istitle())):
            return -_STRONG - _WEAK
        if before[2] == ". ":
            is_initial = len(word) == 1 and self.text[before.start() - 1] == " " and word.isupper()
            return -_STRONG - _WEAK if is_initial else 0
        if key in rules.articles and not match.affix and self._kind(match) < Kind.REGION:
            # Quarters and buildings take an article, unlike towns: "das Schanzenviertel".
            is_own = self._kind(match) == Kind.OWN
            is_name = is_own and not self.lexicon.is_everyday_word(match.key, self.language)
            return 0 if is_name else -_CERTAIN
        if key in rules.locatives:
            return _STRONG
        if key in rules.links or (key in rules.civic and self.language != "en"):
            return _WEAK
        if key in rules.civic:
            return 0
        opens_sentence = before.start() < 2 or self.text[before.start() - 2] in '.!?:"'
        if not word[0].isupper():
            return 0
        if key in rules.namesakes and self.language != "en":
            return -_CERTAIN
        if self.capitals_mark_names and not opens_sentence:
            return -_STRONG - _WEAK
        return -_STRONG if self._may_be_name(key) else 0

    def _after(self, match: Match) -> float:
        rules = self.rules
        if _MIDDLE_INITIAL.match(self.text, match.end):
            return -_CERTAIN
        if not (after := _AFTER.match(self.text, match.end)):
            return 0
        word, key = after[1], folded(after[1])
        if key in rules.namesakes and word[0].isupper():
            return -_CERTAIN
        if key in rules.speech:
            return 0 if self._kind(match) >= Kind.REGION else -_STRONG
        if key in rules.civic or (after[0][0] == "'" and key in rules.locatives):
            return _STRONG
        if not word[0].isupper():
            return 0
        if not self.capitals_mark_names:
            return -_STRONG if self._may_be_name(key) else 0
        is_rare = self.lexicon.frequency(key, self.language) < _RARE
        return -_STRONG - _WEAK if is_rare else -_WEAK

    def _may_be_name(self, key: str) -> bool:
        """Most people's names are either very rare words or also the name of some town."""
        frequency = self.lexicon.frequency(key, self.language)
        is_town = any(form.is_name for form in self.lexicon.forms("", key, ""))
        # German makes rare nouns by compounding.
        is_unknown = frequency < _RARE / 20 and self.language != "de"
        return is_unknown or (is_town and frequency < 5 * _RARE)

    def _kind(self, match: Match) -> int:
        """That of the name's likeliest sense."""
        return int(self.lexicon.senses(match.key, self.language)[0, KIND])

    def _dateline(self, match: Match, written: str) -> re.Match[str] | None:
        if self.is_title or match.start > 500:
            return None
        opens = not self.text[: match.start].strip("([【 ")
        is_marked = written.isupper() and len(written) > 3 and self.capitals_mark_names
        is_marked |= self.text.startswith("=", match.end)
        return _DATELINE_END.match(self.text, match.end) if opens or is_marked else None

    def _divisions(self, match: Match, following: Match | None) -> frozenset[int]:
        """The region or country that is named right after a place, and holds one of its senses."""
        is_next = following and self.text[match.end : following.start] in (", ", ",", " (")
        abbreviation = _ABBREVIATION.match(self.text, match.end)
        if not (is_next or abbreviation):
            return frozenset()
        senses = self.lexicon.senses(match.key, self.language)
        if senses[0, KIND] >= Kind.REGION and not abbreviation:
            return frozenset()
        senses = senses[senses[:, KIND] < Kind.REGION]
        regions = set(map(int, senses[:, REGION].tolist())) - {-1}
        if following and is_next:
            named = set(map(int, self.lexicon.senses(following.key, self.language)[:, ROW]))
            if holders := named & {*regions, *map(int, senses[:, COUNTRY])}:
                return frozenset(holders)
        if not abbreviation or (not self.capitals_mark_names and abbreviation[0][0] != ","):
            return frozenset()
        return frozenset(row for row in regions if self._abbreviates(abbreviation[0], row))

    def _abbreviates(self, written: str, region: int) -> bool:
        """Whether it is the region's code, or letters from its name: "TX", "N.D.", "Fla."."""
        gazetteer, letters = self.lexicon.gazetteer, folded(written).replace(" ", "")
        if letters.upper().encode() == gazetteer.record(region)["code"]:
            return written.isupper() or written[0] == ","
        pattern = ".*".join(letters)
        is_shortened = written[0] == "," and written[-1] == "."
        return is_shortened and bool(re.match(pattern, folded(gazetteer.label(region))))


def _tidy(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)[:MAX_TEXT]
        for curly, plain in zip("‘’“”", "''\"\"", strict=True):
            text = text.replace(curly, plain)
    return " ".join(text.split())


def _language_by_script(text: str) -> str:
    found = (code for code, letters in _LETTERS_OF.items() if len(letters.findall(text)) > 2)
    return next(found, "en")
