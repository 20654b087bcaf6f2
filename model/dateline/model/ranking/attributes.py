"""What articles can be filtered and grouped by. An article may have many values of an attribute.

Kernels know a value by its id, which is a hash, so every process gives it the same one.
"""

import hashlib
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from dateline.model.compiled import jitable


class Attribute(NamedTuple):
    name: str
    values: Callable[[Any], Iterable[str]]  # of an article, which has the fields of the API's
    filter: str  # the field of a feed's filter that lists the wanted values, if there is one
    normalise: Callable[[str], str]  # applied to articles' values and to wanted ones alike
    blank_passes: bool  # whether an article with no value passes every filter


ATTRIBUTES: list[Attribute] = []


def _attribute(
    name: str,
    values: Callable[[Any], Iterable[str]],
    filter: str = "",
    normalise: Callable[[str], str] = str,
    blank_passes: bool = False,
) -> int:
    """Declare an attribute, and return its index in ATTRIBUTES."""
    ATTRIBUTES.append(Attribute(name, values, filter, normalise, blank_passes))
    return len(ATTRIBUTES) - 1


def primary_language(tag: str) -> str:
    return tag.replace("_", "-").partition("-")[0].strip().lower()


def outlet_of(article: Any) -> str:
    """The source or, without one, the link's host."""
    return str(article.source or article.url.partition("//")[2].partition("/")[0])


CATEGORY = _attribute("category", lambda article: [article.category], "categories")
SOURCE = _attribute("source", lambda article: [article.source], "sources")
LANGUAGE = _attribute(
    "language",
    lambda article: [article.language.strip() or article.detected_language],
    "languages",
    primary_language,
    blank_passes=True,
)
OUTLET = _attribute("outlet", lambda article: [outlet_of(article)])

COUNT = len(ATTRIBUTES)


def values_of(attribute: int, article: Any) -> list[str]:
    """An article's distinct values, the main one first. With none, it has the blank one."""
    declared = ATTRIBUTES[attribute]
    return list(dict.fromkeys(map(declared.normalise, declared.values(article)))) or [""]


def value_id(attribute: int, value: str) -> int:
    """A positive int64 or, for the blank value, a negative one."""
    if not (value := ATTRIBUTES[attribute].normalise(value)):
        return -1 - attribute
    digest = hashlib.blake2s(f"{attribute} {value}".encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


@jitable
def is_blank(value: int) -> bool:
    return value < 0
