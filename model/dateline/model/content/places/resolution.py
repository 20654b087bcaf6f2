"""Toponym resolution: which place each name means, and which of them the article is about."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dateline.model.content.places.layout import Array, Kind, point
from dateline.model.content.places.lexicon import (
    ANYWHERE,
    CAPITAL,
    COUNTRY,
    IN_COUNTRY,
    IN_REGION,
    KIND,
    NEARBY,
    POINT,
    RATES,
    REGION,
    ROW,
    Lexicon,
)
from dateline.model.content.places.mentions import Mention, Mentions

MAX_PLACES = 4
# Two places this far apart are half as likely to share an article as two that touch.
REACH_KM = 40.0
# The chances that an article's next place is in the same country, region and area as its last.
_SAME_COUNTRY, _SAME_REGION, _SAME_AREA = 0.1, 0.2, 0.3
_UNLISTED_RATE = 1e-6
_MAX_CANDIDATES = 100
_LEAST_PROBABILITY = 0.5
_LEAST_SALIENCE = 0.45
# A paper names its own town far more than that town's share of the people nearby.
_HOME_TOWN_KM, _HOME_TOWN_BOOST = 5, 10
# What being at home adds to a place's salience, and the least that counts as being there.
_HOME_BONUS, _AT_HOME = 3, 0.2
# A town comes before a wider place unless the wider one is this many times as salient.
_WIDE_MARGIN = 2


class Home(NamedTuple):
    """Where an outlet's news tends to be. It holds for one version of the gazetteer."""

    latitude: float
    longitude: float
    radius: float  # metres
    region: int  # rows of the gazetteer, or -1
    country: int
    # Shares of the places that it names, each 0 if too small to matter. A national outlet has only
    # the last, and then its position means nothing.
    nearby: float
    in_region: float
    in_country: float


_NOWHERE = Home(0, 0, 1000 * REACH_KM, -1, -1, nearby=0, in_region=0, in_country=0)


class Candidates(NamedTuple):
    """The senses of some names, grouped by name."""

    senses: Array  # float64[C, 12], with the rates turned into odds
    name: Array  # int64[C], ascending


def candidates(lexicon: Lexicon, names: Sequence[tuple[Mention, str]]) -> Candidates:
    """Of one or more mentions, each with its language."""
    tables = []
    for mention, language in names:
        senses = lexicon.senses(mention.key, language)
        # An own place outweighs any word's frequency, so one that is a word needs evidence.
        is_in_doubt = not mention.attested and len(senses) and senses[0, KIND] == Kind.OWN
        if is_in_doubt and lexicon.is_everyday_word(mention.key, language):
            senses = senses[senses[:, KIND] != Kind.OWN]
        if mention.within:
            holders = senses[:, [REGION, COUNTRY]].tolist()
            senses = senses[[not mention.within.isdisjoint(each) for each in holders]]
            senses[:, ANYWHERE] += senses[:, IN_REGION]
        elif mention.speaks and not mention.located and senses[:, CAPITAL].any():
            senses = senses[senses[:, CAPITAL] > 0]
        tables.append(senses)
    name = np.repeat(np.arange(len(names)), [len(table) for table in tables])
    senses = np.concatenate(tables)
    senses[:, RATES] *= np.array([mention.odds for mention, _ in names])[name, None]
    return Candidates(senses, name)


def closeness(senses: Array, spots: Array, reach: float = REACH_KM) -> Array:
    """float64[spots, C]: 1 at no distance, a half at `reach`, and then falling fast."""
    points = senses[:, POINT]
    squares = (points**2).sum(axis=1) + (spots**2).sum(axis=1)[:, None] - 2 * spots @ points.T
    ratio = squares / reach**2
    close: Array = 1 / (1 + ratio * np.sqrt(np.abs(ratio)))
    return close


def probabilities(odds: Array, name: Array) -> Array:
    """Each sense's share of its name, with odds of 1 left for its meaning no place."""
    shares: Array = odds / (1 + np.bincount(name, odds))[name]
    return shares


def resolve(lexicon: Lexicon, mentions: Mentions, home: Home | None) -> list[int]:
    """The rows of the places that an article is about, the main one first."""
    if not mentions.names:
        return []
    home = home or _NOWHERE
    # "In Oak Park" is surely a place, but a local outlet may mean one that the gazetteer lacks.
    unlisted = _UNLISTED_RATE * home.in_region
    names = [each._replace(odds=1 / (1 / each.odds + unlisted)) for each in mentions.names]
    senses, name = candidates(lexicon, [(each, mentions.language) for each in names])
    if not len(senses):
        return []
    odds, at_home = _from_home(senses, home)
    if len(senses) > _MAX_CANDIDATES:
        likely = np.argpartition(-probabilities(odds, name), _MAX_CANDIDATES)[:_MAX_CANDIDATES]
        likely.sort()
        senses, name, odds, at_home = senses[likely], name[likely], odds[likely], at_home[likely]

    close = closeness(senses, senses[:, POINT])
    belief = probabilities(odds * _support(senses, name, odds, close), name)
    # A town and the county of the same name are one answer, so they pool their belief.
    same_name = name[:, None] == name
    is_best = (same_name * belief).argmax(axis=1) == np.arange(len(name))
    belief = (same_name & (close > 0.8)) @ belief
    chosen = is_best & (belief > _LEAST_PROBABILITY)

    is_home = at_home > _AT_HOME
    # An outlet names its own country, and any capital, in stories that are about neither.
    is_routine = (senses[:, ROW] == home.country) | ((senses[:, CAPITAL] > 0) & ~is_home)
    weights = belief * (1 + _HOME_BONUS * at_home) / (1 + is_routine)
    return _rank([names[i] for i in name[chosen]], senses[chosen], weights[chosen], is_home[chosen])


def _from_home(senses: Array, home: Home) -> tuple[Array, Array]:
    """Each sense's odds in an outlet with this home, and how near home it is, from 0 to 1."""
    spot = point([home.latitude], [home.longitude])
    at_home = closeness(senses, spot, home.radius / 1000)[0] * home.nearby
    in_town = closeness(senses, spot, _HOME_TOWN_KM)[0] * home.nearby
    in_country = senses[:, COUNTRY] == home.country
    is_town_abroad = ~in_country & (senses[:, KIND] < Kind.REGION)
    odds = senses[:, ANYWHERE] * (1 - home.in_region) * (1 - home.in_country * is_town_abroad)
    odds += senses[:, IN_COUNTRY] * in_country * (home.in_country / 4)
    odds += senses[:, IN_REGION] * (senses[:, REGION] == home.region) * (home.in_region / 2)
    odds += senses[:, NEARBY] * (at_home + _HOME_TOWN_BOOST * in_town)
    return odds, at_home


def _support(senses: Array, name: Array, odds: Array, close: Array) -> Array:
    """For each sense, how much likelier the other names would be if it were the true one."""
    country, region = senses[:, COUNTRY], senses[:, REGION]
    is_local = senses[:, KIND] < Kind.REGION
    gain = close * (_SAME_AREA * senses[:, NEARBY])
    gain *= is_local[:, None]
    gain += (region[:, None] == region) * (_SAME_REGION * senses[:, IN_REGION])
    gain += (country[:, None] == country) * (_SAME_COUNTRY * senses[:, IN_COUNTRY])
    gain *= (name[:, None] != name) / (1 + np.bincount(name, odds))[name]
    starts = np.flatnonzero(np.diff(name, prepend=-1))
    support: Array = np.prod(1 + np.add.reduceat(gain, starts, axis=1), axis=1)
    return support


def _rank(names: list[Mention], senses: Array, weights: Array, is_home: Array) -> list[int]:
    """Order the chosen senses, one for each name, by salience."""
    is_about_countries = bool((senses[:, KIND] == Kind.COUNTRY).any())
    # "Moscow denies it" is about Russia, unless it is a paper for Moscow that says so.
    is_government = (senses[:, CAPITAL] > 0) & ~is_home
    is_government &= np.array(
        [not each.located and (each.speaks or is_about_countries) for each in names], bool
    )
    rows = np.where(is_government, senses[:, COUNTRY], senses[:, ROW]).astype(int).tolist()
    is_local = (senses[:, KIND] < Kind.REGION) & ~is_government
    salience = weights * [each.salience for each in names]
    # Places near each other lend each other salience.
    neighbours = closeness(senses, senses[:, POINT]) @ (salience * is_local) - salience
    salience += is_local * neighbours / 3

    totals: dict[int, float] = dict.fromkeys(rows, 0)
    for row, value in zip(rows, salience.tolist(), strict=True):
        totals[row] += value
    margins = dict(zip(rows, np.where(is_local, _WIDE_MARGIN, 1).tolist(), strict=True))
    salient = [row for row, total in totals.items() if total >= _LEAST_SALIENCE]
    return sorted(salient, key=lambda row: -totals[row] * margins[row])[:MAX_PLACES]
