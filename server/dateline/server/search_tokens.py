"""What the search index holds of an article: a token for each of its terms.

A token is a hash, so that neither database cuts or folds it again, and no word outlives its article
as text in the index's files.
"""

import hashlib
from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache
from itertools import islice

from dateline.model.content import search_terms, text
from dateline.model.ranking.attributes import AUTHOR, CATEGORY, CUSTOM, SOURCE, TAG, ids_of
from dateline.server.links import canonical_link
from dateline.v1.article_pb2 import Article

BODY_CHARACTERS = 40_000
_MOST_TOKENS = 50_000  # PostgreSQL holds a megabyte of them
_LONGEST_REMEMBERED = 48


class Field(StrEnum):
    """The first letter of a token."""

    HEADLINE = "h"
    HEADLINE_PREFIX = "s"
    PUBLIC = "p"  # all the text that anyone may read
    RESTRICTED = "r"
    ENTITLEMENT = "e"
    LANGUAGE = "l"  # in which its words were stemmed
    VALUE = "v"  # the id of a value that a filter can ask for
    LINK = "u"


def token(field: Field, term: str) -> str:
    return field + hashlib.blake2b(term.encode(errors="replace"), digest_size=6).hexdigest()


def tokens_of(article: Article, language: str) -> str:
    """With spaces between."""
    headline = {
        term for piece in article.title.split() for term in search_terms.of_piece(piece, language)
    }
    ids = [id for each in (CATEGORY, SOURCE, TAG, AUTHOR, CUSTOM) for id in ids_of(each, article)]
    public = [article.title, article.summary, article.category, article.source]
    public += [*article.sections, *article.tags, *article.authors]
    in_body = Field.RESTRICTED if article.entitlements else Field.PUBLIC
    found = [
        token(Field.LANGUAGE, text.language_code(language)),
        token(Field.LINK, canonical_link(article.url)),
        *(token(Field.ENTITLEMENT, name) for name in article.entitlements),
        *(token(Field.VALUE, str(id)) for id in ids),
        *(token(Field.HEADLINE, term) for term in headline),
        *(
            token(Field.HEADLINE_PREFIX, p)
            for term in headline
            for p in search_terms.prefixes(term)
        ),
        *_of_text(Field.PUBLIC, " ".join(public), language),
        *_of_text(in_body, article.body[:BODY_CHARACTERS], language),
    ]
    return " ".join(islice(dict.fromkeys(found), _MOST_TOKENS))


def _of_text(field: Field, words: str, language: str) -> Iterable[str]:
    for piece in dict.fromkeys(words.split()):
        of_piece = _remembered if len(piece) <= _LONGEST_REMEMBERED else _of_piece
        yield from of_piece(field, piece, language)


def _of_piece(field: Field, piece: str, language: str) -> tuple[str, ...]:
    return tuple(token(field, term) for term in search_terms.of_piece(piece, language))


_remembered = lru_cache(maxsize=1 << 16)(_of_piece)
