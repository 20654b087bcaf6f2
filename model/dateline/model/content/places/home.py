"""Learns where an outlet is from the names in its articles."""

import json
import math
import struct
from dataclasses import dataclass, field
from itertools import starmap
from typing import Self

import numpy as np

from dateline.model.content.places.layout import Array, Kind, point
from dateline.model.content.places.lexicon import (
    ANYWHERE,
    CAPITAL,
    COUNTRY,
    IN_REGION,
    KIND,
    NEARBY,
    POINT,
    REGION,
    ROW,
    Lexicon,
)
from dateline.model.content.places.mentions import Mention, Mentions
from dateline.model.content.places.resolution import (
    REACH_KM,
    Home,
    candidates,
    closeness,
    probabilities,
)

_KEPT_NAMES = 100
# When the articles counted reach this many, all counts are halved.
_MEMORY = 400
_MAX_SPOTS = 60
# Shares are of this many more mentions than were seen, so that one name makes no home.
_PRIOR_MENTIONS = 2
_ONE_NAME_USES = 10
_LEAST_SHARE = 0.2
# National outlets name their capital often.
_LEAST_SHARE_AT_CAPITAL = 0.45
_LEAST_SHARE_IN_COUNTRY = 0.3
_STATED_SHARE = 0.7
_WIDEST_REGION_KM = 400
_MAJORITY = 0.5
_NUMBERS = struct.Struct("<dd")


@dataclass
class Outlet:
    """The names that an outlet has used most of late. It outlasts a change of index."""

    articles: float = 0
    # "key:language" -> the number of articles that used it, and the sum of its log odds in them.
    names: dict[str, tuple[float, float]] = field(default_factory=dict)
    # The places expected among the names that were dropped to bound the size.
    dropped: float = 0

    def to_bytes(self) -> bytes:
        """A line of JSON, then the names' numbers, which would take far longer as text."""
        line = json.dumps([self.articles, self.dropped, list(self.names)], separators=(",", ":"))
        return line.encode() + b"\n" + b"".join(starmap(_NUMBERS.pack, self.names.values()))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        line, _, numbers = data.partition(b"\n")
        articles, dropped, names = json.loads(line)
        return cls(articles, dict(zip(names, _NUMBERS.iter_unpack(numbers), strict=True)), dropped)


def learn(lexicon: Lexicon, outlet: Outlet, mentions: Mentions) -> None:
    names = outlet.names
    for mention in mentions.names:
        name = f"{mention.key}:{mentions.language}"  # A folded key has no punctuation.
        count, total = names.get(name, (0, 0))
        names[name] = count + 1, total + math.log(mention.odds)
    outlet.articles += 1
    if len(names) > 2 * _KEPT_NAMES:
        # Of names used equally often the newest stay, so that a new home can displace an old one.
        for name in sorted(names, key=lambda name: names[name][0])[:-_KEPT_NAMES]:
            count, total = names.pop(name)
            senses = lexicon.senses(*name.split(":", 1))
            odds = math.exp(total / count) * float(senses[:1, ANYWHERE].sum())
            outlet.dropped += count * odds / (1 + odds)
    if outlet.articles >= _MEMORY:
        outlet.articles /= 2
        outlet.dropped /= 2
        outlet.names = {name: (n / 2, total / 2) for name, (n, total) in names.items()}


def estimate(lexicon: Lexicon, outlet: Outlet) -> Home | None:
    """The spot that best explains the outlet's names, and how many of them are near it."""
    if not outlet.names:
        return None
    senses, name = candidates(lexicon, [_typical(n, *uses) for n, uses in outlet.names.items()])
    if not len(senses):
        return None
    counts = np.array([count for count, _ in outlet.names.values()])[name]
    spot, close, odds = _best_spot(senses, name, counts)

    uses = counts * probabilities(odds, name)
    homeless_uses = counts * probabilities(senses[:, ANYWHERE], name)
    # A town that one article in ten names is no home, even if the rest name none.
    total = max(uses.sum() + outlet.dropped, outlet.articles * 0.75) + _PRIOR_MENTIONS

    def share_in(inside: Array) -> float:
        return _agreeing(uses * inside, homeless_uses * inside, name) / total

    in_region = share_in(senses[:, REGION] == spot[REGION]) * (spot[REGION] >= 0)
    nearby = share_in((close > 0.2) & (senses[:, KIND] < Kind.REGION))
    least = _LEAST_SHARE_AT_CAPITAL if senses[close > 0.5, CAPITAL].any() else _LEAST_SHARE
    if max(nearby, in_region) < least:
        uses = homeless_uses
    by_country = np.bincount(senses[:, COUNTRY].astype(int) + 1, uses)
    in_country = by_country.max() / (uses.sum() + 2 * _PRIOR_MENTIONS)
    shares = [
        round(float(share), 3) if share >= floor else 0.0
        for share, floor in (
            (nearby, least),
            (in_region, least),
            (in_country, _LEAST_SHARE_IN_COUNTRY),
        )
    ]
    if not any(shares):
        return None
    town, country = lexicon.gazetteer.place(int(spot[ROW])), int(by_country.argmax()) - 1
    return Home(town.latitude, town.longitude, 1000 * REACH_KM, int(spot[REGION]), country, *shares)


def stated(lexicon: Lexicon, latitude: float, longitude: float, radius: float) -> Home:
    """The home of an outlet that covers a circle, whose radius is in metres."""
    gazetteer, reach = lexicon.gazetteer, max(radius / 1000, REACH_KM / 2)
    region = country = -1
    if (town := gazetteer.nearest_town(latitude, longitude)) is not None:
        region, country = (int(gazetteer.record(town)[level]) for level in ("region", "country"))
    nearby = _STATED_SHARE * min(1, REACH_KM / reach) ** 2
    in_region = _STATED_SHARE * (region >= 0 and reach <= _WIDEST_REGION_KM)
    in_country = _STATED_SHARE * (country >= 0)
    return Home(latitude, longitude, 1000 * reach, region, country, nearby, in_region, in_country)


def has_moved(old: Home | None, new: Home | None) -> bool:
    """Whether articles resolved with the old home are worth resolving again."""
    if old is None or new is None:
        return old != new
    for before, after in zip(old[-3:], new[-3:], strict=True):
        if max(before, after) > 2 * min(before, after):
            return True
    return bool(
        (new.in_country and old.country != new.country)
        or (new.in_region and old.region != new.region)
        or (new.nearby and 1000 * _kilometres(old, new) > new.radius / 2)
    )


def has_clearly_moved(old: Home | None, new: Home | None) -> bool:
    """Whether most of an outlet's names now lie in an area that its old home did not have.

    The estimate for an outlet that covers two cities swings between them, but neither has most.
    """
    if old is None or new is None:
        return new is not None and max(new[-3:]) > _MAJORITY
    is_near = 1000 * _kilometres(old, new) <= new.radius
    return (
        (new.in_country > _MAJORITY and not (old.in_country and old.country == new.country))
        or (new.in_region > _MAJORITY and not (old.in_region and old.region == new.region))
        or (new.nearby > _MAJORITY and not (old.nearby and is_near))
    )


def _typical(name: str, count: float, total: float) -> tuple[Mention, str]:
    """An outlet's average mention of a name, and its language."""
    key, language = name.split(":", 1)
    return Mention(key, math.exp(total / count), 1, False, False, frozenset()), language


def _kilometres(one: Home, other: Home) -> float:
    return math.dist(point(one.latitude, one.longitude), point(other.latitude, other.longitude))


def _agreeing(uses: Array, homeless_uses: Array, name: Array) -> float:
    """The uses inside an area, given those that would be there if the outlet had no home.

    One name alone, which may be a firm's, counts for little. Nor can it vouch for itself, or a few
    articles on Peru would put their outlet in Peru, Indiana.
    """
    by_name = np.bincount(name, uses)
    total, leader = float(by_name.sum()), by_name.argmax()
    alone = min(float(homeless_uses[name == leader].sum()), _ONE_NAME_USES)
    return min(total, _ONE_NAME_USES * (total - float(by_name[leader])) + alone) if total > 1 else 0


def _best_spot(senses: Array, name: Array, counts: Array) -> tuple[Array, Array, Array]:
    """The sense that is the likeliest home, and each sense's closeness to it and odds from it."""
    anywhere = senses[:, ANYWHERE]
    total_odds = (1 + np.bincount(name, anywhere))[name]
    promise = counts * np.log1p(senses[:, NEARBY] / total_odds) * (anywhere / total_odds) ** 0.25
    spots = senses[np.argsort(-promise, kind="stable")[:_MAX_SPOTS]]
    close = closeness(senses, spots[:, POINT])
    gain = close * (senses[:, NEARBY] / 2)
    gain += (spots[:, REGION, None] == senses[:, REGION]) * (senses[:, IN_REGION] / 4)
    starts = np.flatnonzero(np.diff(name, prepend=-1))
    # Counts are damped, so that several names agreeing outweigh one that is repeated.
    fit = np.log1p(np.add.reduceat(gain / total_odds, starts, axis=1)) @ counts[starts] ** 0.75
    # Before any name is seen, an outlet is likelier to be where more people are.
    people = spots[:, ANYWHERE] / np.where(spots[:, NEARBY] > 0, spots[:, NEARBY], 1e30)
    best = (fit + np.log(people)).argmax()
    return spots[best], close[best], anywhere + gain[best]
