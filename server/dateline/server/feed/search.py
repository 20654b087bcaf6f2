"""Finding articles by their words: headlines first, and the newest first."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

from dateline.model.content import search_terms
from dateline.model.content.search_terms import Need
from dateline.model.ranking.attributes import LANGUAGE
from dateline.server.feed import lists
from dateline.server.feed.page import Page
from dateline.server.feed.query import FeedQuery
from dateline.server.links import canonical_link
from dateline.server.search_tokens import Field, token
from dateline.server.state import State
from dateline.server.store import articles, search
from dateline.server.store.search import all_of, any_of

MOST_MATCHES = 20_000
_LOOKED_UP_CHARACTERS = 256
_MOST_VALUES = 64  # A filter's longer lists are left to the scope.


def rank(text: str, entitlements: Collection[str] | None, query: FeedQuery, size: int) -> Page:
    scope = query.scope
    times = scope.published_from, min(scope.published_before, query.now)
    return lists.in_order(
        query, matches(query.state, text, entitlements, query.wanted, times), size
    )


def look_up(state: State, text: str) -> Iterator[int]:
    """What a person means by a text: the article with that id, those at that link, or matches."""
    found = list(articles.numbers_of(state.database, [text]).values())
    if not found and (link := canonical_link(text)):
        found = list(search.newest(state.database, _any(Field.LINK, [link]), -math.inf, math.inf))
    return iter(found) if found else matches(state, text[:_LOOKED_UP_CHARACTERS])


def matches(
    state: State,
    text: str,
    entitlements: Collection[str] | None = None,
    wanted: Iterable[Sequence[int]] = (),
    times: tuple[float, float] = (-math.inf, math.inf),
) -> Iterator[int]:
    """Articles' numbers, best first. `wanted` is as in a FeedQuery."""
    if not (pieces := search_terms.of_query(text, {"en", *state.catalog.encoder.named(LANGUAGE)})):
        return
    values = [_any(Field.VALUE, map(str, ids)) for ids in wanted if len(ids) <= _MOST_VALUES]
    found: set[int] = set()
    for tier in _tiers(pieces, entitlements):
        numbers = search.newest(state.database, all_of([tier, *values]), *times)
        for number in islice((n for n in numbers if n not in found), MOST_MATCHES - len(found)):
            found.add(number)
            yield number


def _tiers(pieces: list[list[list[Need]]], entitlements: Collection[str] | None) -> Iterator[str]:
    yield all_of(_has(piece, Field.HEADLINE) for piece in pieces)
    public = [_has(piece, Field.PUBLIC) for piece in pieces]
    anywhere = all_of(_has(piece, Field.PUBLIC, Field.RESTRICTED) for piece in pieces)
    if entitlements is None:
        yield anywhere
    elif entitlements:
        yield any_of([all_of(public), all_of([_any(Field.ENTITLEMENT, entitlements), anywhere])])
    else:
        yield all_of(public)
    begun = any_of(
        all_of(
            [
                *(_met(need, [Field.PUBLIC]) for need in whole),
                token(Field.HEADLINE_PREFIX, last.typed),
            ]
        )
        for *whole, last in pieces[-1]
    )
    yield all_of([*public[:-1], begun])


def _has(spellings: list[list[Need]], *fields: Field) -> str:
    return any_of(all_of(_met(need, fields) for need in needs) for needs in spellings)


def _met(need: Need, fields: Sequence[Field]) -> str:
    stemmed = [
        all_of([any_of(token(field, stem) for field in fields), _any(Field.LANGUAGE, codes)])
        for stem, codes in need.stems.items()
    ]
    return any_of([*(token(field, need.typed) for field in fields), *stemmed])


def _any(field: Field, terms: Iterable[str]) -> str:
    return any_of(token(field, term) for term in terms)
