"""What is remembered of an article, in place of its text."""

import hashlib
from typing import NamedTuple

import numpy as np
import regex

from dateline.model.compiled import Array
from dateline.model.content import text
from dateline.model.content.stories.articles import Article, Place
from dateline.model.content.stories.vectors import Frequencies, Vector, term_frequencies
from dateline.model.content.text import TITLE_WEIGHT, Bag

# Of a full text, the words with the highest TF-IDF.
_WORDS = 64
# Words with this share of the highest IDF in a headline are about as rare.
_AS_RARE = 0.85
_TITLE_CHARACTERS = 300
_SKETCH_BITS = 2048
_NUMBER = regex.compile(r"\d+(?:[.,]\d+)*")


class Features(NamedTuple):
    time: float
    outlet: str
    language: str
    places: tuple[Place, ...]
    vector: Vector
    towns: tuple[int, ...]  # the words that name its towns
    body_words: int  # distinct, and not in the title
    headline: tuple[int, ...]  # the title's words, in order
    lower_case: tuple[int, ...]  # those of them that are certainly not names
    names: tuple[int, ...]  # those that have a capital which neither position nor style explains
    subject: tuple[int, ...]  # the rarest of them, if there is a body
    numbers: tuple[str, ...]  # in the title; a bag has none
    sketch: int  # a bit for each word of the whole text
    fingerprint: int  # shared only by articles that are copies however far apart they are
    encoding: Array | None


def features(article: Article, frequencies: Frequencies) -> Features:
    bag, title = article.bag, article.title[:_TITLE_CHARACTERS]
    bits = np.zeros(_SKETCH_BITS, bool)
    bits[bag.ids % _SKETCH_BITS] = True
    numbers = _NUMBER.findall(title)
    title = title.replace(".", "")  # A bag spells U.K. as "uk".
    headline = _headline(title, bag)
    lower_case = [word for word, at in headline.items() if title[at].islower()]
    names = [word for word, at in headline.items() if lower_case and at and title[at].isupper()]
    body_words = len(bag.ids) - len(headline) if article.body else 0
    return Features(
        time=article.time,
        outlet=article.outlet,
        language=article.language,
        places=tuple(article.places),
        vector=frequencies.heaviest(term_frequencies(bag), article.language, _WORDS),
        towns=tuple(text.bag("", " ".join(article.towns), article.language).ids.tolist()),
        body_words=body_words,
        headline=tuple(headline),
        lower_case=tuple(lower_case),
        names=tuple(names),
        subject=_rarest(list(headline), frequencies, article.language) if body_words else (),
        numbers=tuple(numbers),
        sketch=int.from_bytes(np.packbits(bits).tobytes()),
        fingerprint=_fingerprint(article, has_body=body_words > 0),
        encoding=article.encoding,
    )


def digest(*parts: object) -> int:
    """A positive 63-bit hash that is the same in every process."""
    data = "\0".join(map(str, parts)).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest()) >> 1 or 1


def jaccard(one: Features, other: Features) -> float:
    """The Jaccard index of two texts' words. Hash collisions raise it a little for long ones."""
    return (one.sketch & other.sketch).bit_count() / max((one.sketch | other.sketch).bit_count(), 1)


def containment(one: Features, other: Features) -> float:
    """The share of the shorter text's words that the longer has, less those expected by chance."""
    fewer, more = sorted([one.sketch.bit_count(), other.sketch.bit_count()])
    chance = fewer * more / _SKETCH_BITS
    return ((one.sketch & other.sketch).bit_count() - chance) / max(fewer - chance, 1)


def _fingerprint(article: Article, has_body: bool) -> int:
    # An inferred place depends on the outlet, so it would part the copies of a wire story.
    place = article.places[:1] if article.is_place_stated else ()
    if has_body:
        return digest(article.title, article.body, *place)
    # Equal headlines may be weekly fixtures, unless they lead to the same page.
    page = article.url or (article.number, article.time)
    return digest(article.title, article.body, article.outlet, page, *place)


def _rarest(words: list[int], frequencies: Frequencies, language: str) -> tuple[int, ...]:
    ids = np.array(words, np.uint32)
    idf = frequencies.idf(ids, language)
    return tuple(ids[idf >= _AS_RARE * idf.max(initial=0)].tolist())


def _headline(title: str, bag: Bag) -> dict[int, int]:
    """The title's words, and where each begins. They are the first words of the bag."""
    # Unicode lowers İ to two characters, which would shift all that follows.
    lowered = title.replace("İ", "i").lower()
    starts = {}
    at = 0
    for word, label, count in zip(bag.ids.tolist(), bag.labels, bag.counts, strict=True):
        if count < TITLE_WEIGHT:
            break
        if (found := lowered.find(label, at)) >= 0:
            starts[word] = at = found
    return starts
