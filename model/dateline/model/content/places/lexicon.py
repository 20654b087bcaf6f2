"""What a name may mean, and how often text in a language would use it in each sense.

A rate is a share of running words. Text about an area spends `_NAMING_RATE` of its words on the
places there, each in proportion to its prominence. Set against the frequency of the word, a rate
gives the odds that the word means the place: high for "Hobart", and low for "Reading" unless the
article is known to be about Berkshire.
"""

import math
from bisect import bisect_left
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dateline.model.content.places.gazetteer import Gazetteer
from dateline.model.content.places.grammar import grammar
from dateline.model.content.places.layout import Array, Kind, Naming

_NAMING_RATE = 4e-3
# The rate for each unit of a place's prominence, in a language that is not spoken there.
_FOREIGN_RATE = 1e-12
_UNLISTED_FREQUENCY = 2e-7
# How much more often the words of a name stand together than chance would have it.
_COLLOCATION = 30
_MAX_SENSES = 64
# A name is an everyday word if it is this frequent, beyond what its places explain.
_EVERYDAY_FREQUENCY = 5e-6
_CACHED = 1 << 15

# The columns of a table of senses. The last four are rates: with no context, and where the context
# is the place's country, its region or its surroundings.
POINT, RATES = slice(0, 3), slice(8, 12)
ROW, KIND, CAPITAL, REGION, COUNTRY = range(3, 8)
ANYWHERE, IN_COUNTRY, IN_REGION, NEARBY = range(8, 12)


class Form(NamedTuple):
    """One reading of some words, as a key or the start of one."""

    key: str
    affix: str  # what was taken off the last word
    is_name: bool
    continues: bool


class Lexicon:
    """Remembers its recent forms, frequencies and senses."""

    def __init__(self, gazetteer: Gazetteer) -> None:
        self.gazetteer = gazetteer
        self.openings = gazetteer.index.openings | {key[:2] for key in gazetteer.own_keys}
        self.forms = lru_cache(2 * _CACHED)(self._forms)
        self.frequency = lru_cache(_CACHED)(self._frequency)
        self.senses = lru_cache(_CACHED // 2)(self._senses)
        self._home_rates = lru_cache(256)(self._rates_by_country)

    def is_everyday_word(self, key: str, language: str) -> bool:
        """Such as "Union", but not "Richmond", which is frequent because of its towns."""
        senses = self.senses(key, language)
        as_place = float(senses[senses[:, KIND] != Kind.OWN, ANYWHERE].sum())
        return self.frequency(key, language) > _EVERYDAY_FREQUENCY + 10 * as_place

    def _forms(self, before: str, word: str, language: str) -> tuple[Form, ...]:
        """The readings of a folded word that follows the start of a key, as written first."""
        rules = grammar(language)
        bases = {word: ""}
        for cut in range(1, min(len(word) - 1, 5)):
            # Two Hangul syllables make a name; it takes three or more letters elsewhere.
            if len(word) - cut < 3 and language != "ko":
                break
            if word[-cut:] in rules.endings:
                for ending in ("", *sorted(rules.base_endings)):
                    bases.setdefault(word[:-cut] + ending, word[-cut:])
            if not before and word[:cut] in rules.prefixes:
                bases.setdefault(word[cut:], word[:cut])
        forms = (self._form(before + base, affix) for base, affix in bases.items())
        return tuple(form for form in forms if form.is_name or form.continues)

    def _form(self, key: str, affix: str) -> Form:
        namings, continues = self.gazetteer.index.find(key)
        own = self.gazetteer.own_keys
        at = bisect_left(own, key)
        is_own = own[at : at + 1] == [key]
        continues |= any(each.startswith(key) for each in own[at + is_own : at + is_own + 1])
        return Form(key, affix, is_own or namings.stop > namings.start, continues)

    def _frequency(self, key: str, language: str) -> float:
        """How often some words occur, in any sense."""
        index = self.gazetteer.index
        listed = language if index.has_words(language) else "en"
        # English words and names turn up in every language.
        shares = [
            max(
                index.frequency(word, listed), index.frequency(word, "en") / 10, _UNLISTED_FREQUENCY
            )
            for word in key.split()
        ]
        together = math.prod(shares) * _COLLOCATION ** (len(shares) - 1)
        return max(together, _UNLISTED_FREQUENCY / len(shares) ** 2)

    def _senses(self, key: str, language: str) -> Array:
        """float64[senses, 12]: the places that a key names, the likeliest first."""
        rows, records, how = self.gazetteer.named(key)
        places, kinds = self.gazetteer.index.places, records["kind"]
        rates = self._home_rates(language)
        home_rate = np.array([rates.get(country, 0) for country in records["country"].tolist()])
        # GeoNames' main name is mostly the English one, so other languages rely on alternates.
        # A small town abroad is seldom meant by one.
        abroad = 0.25 * np.minimum(records["prominence"] / 2e6, 1)
        alternate = 0.05 if language == "en" else np.where(home_rate > 0, 1, abroad)
        weight = np.where((how == Naming.ALTERNATE) & (kinds < Kind.REGION), alternate, 1)
        weight = records["prominence"] * np.where(how == Naming.BORROWED, 0.01, weight)
        # Counties and regions are named less often than a city of as many people.
        weight[(kinds == Kind.COUNTY) | (kinds == Kind.REGION)] *= 0.5

        senses = np.empty((len(rows), NEARBY + 1))
        senses[:, POINT], senses[:, ROW] = records["point"], rows
        senses[:, KIND], senses[:, CAPITAL] = kinds, records["capital"]
        senses[:, REGION], senses[:, COUNTRY] = records["region"], records["country"]
        senses[:, ANYWHERE] = weight * np.maximum(home_rate, _FOREIGN_RATE)
        for column, people in (
            (IN_COUNTRY, places["population"][records["country"]]),
            (IN_REGION, places["population"][records["region"]]),
            (NEARBY, records["population_nearby"]),
        ):
            senses[:, column] = _NAMING_RATE * weight / (people + 50_000)
        senses[kinds >= Kind.REGION, NEARBY] = 0
        senses[records["region"] < 0, IN_REGION] = 0
        if (own := kinds == Kind.OWN).any():
            senses[own, RATES] = np.maximum(10 * senses[:, ANYWHERE].max(), _NAMING_RATE / 10)
            senses[own, NEARBY] = 10 * _NAMING_RATE
        return senses[np.argsort(-senses[:, ANYWHERE], kind="stable")[:_MAX_SENSES]]

    def _rates_by_country(self, language: str) -> dict[int, float]:
        """The rate for each unit of prominence, by the row of each country that speaks it."""
        places, shares = self.gazetteer.index.places, self.gazetteer.index.speakers(language)
        countries = range(bisect_left(places["kind"], Kind.COUNTRY), len(places))
        spoken = {row: shares.get(places[row]["code"].decode(), 0) for row in countries}
        audience = sum(share * float(places[row]["population"]) for row, share in spoken.items())
        return {row: _NAMING_RATE * share / audience for row, share in spoken.items() if share}
