"""Picks a region's English name. The sources give its ISO name, and others with no language."""

import re
from collections.abc import Sequence

import wordfreq

from dateline.model.content.places.names import fold

_TERMS = (
    "(?:Autonomous )?(?:Province|Region|District|Governorate|Prefecture|Municipality|Department"
    "|County|Oblast|Okrug|Krai|Kray|Republic|Voivodeship|State|Canton|Emirate)"
)
_TERM_LAST = re.compile(rf"(.+?) {_TERMS}")
_TERM_FIRST = re.compile(rf"(?:Free )?{_TERMS} of (?:the )?(.+)")
# How many times as frequent in English another name must be to displace the ISO one.
_MARGIN = 1.5
# Countries and regions whose other names are old, partisan, a town's or a number.
_ISO_NAME_STANDS = re.compile(
    "(?:BR|ET|IN|LI|MT|MV|PH|PK|UM|US|VE)-.*|AO-LNO|AR-C|BD-B|CD-BC|CG-BZV|CH-VS|ES-CB|ID-MU|YE-AD"
)


def english_name(iso_code: str, iso_name: str, aliases: Sequence[str]) -> str:
    """Such as "Saxony" for "Sachsen", and "Moscow Oblast" for "Moskovskaya oblast'"."""
    names = [name for name in aliases if _may_be_english(name)]
    # A name with an English term for a division is English, and so is the rest of it.
    cores = {name: match[1] for name in names if (match := _TERM_LAST.fullmatch(name))}
    cores |= {match[1]: match[1] for name in names if (match := _TERM_FIRST.fullmatch(name))}
    if _ISO_NAME_STANDS.fullmatch(iso_code) or fold(iso_name) in map(fold, cores.values()):
        return iso_name
    if cores:
        return max(cores, key=lambda name: (_frequency(cores[name]), -len(name)))
    best = max(names, key=lambda name: (_frequency(name), -len(name)), default=iso_name)
    return best if _frequency(best) > _MARGIN * _frequency(iso_name) else iso_name


def _may_be_english(name: str) -> bool:
    is_spelled_out = len(name) > 3 and name[0].isupper() and not name.isupper()
    return is_spelled_out and "(" not in name and bool(re.fullmatch("[a-z ]+", fold(name)))


def _frequency(name: str) -> float:
    """That of its rarest word, in English."""
    words = re.split("[ -]", name)
    return float(min(wordfreq.word_frequency(word, "en") for word in words if word))
