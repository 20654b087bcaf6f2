"""Made-up news that names real towns and falls into stories. It is the same in every run.

A story has one to twelve articles from different outlets, each of which keeps about two thirds of
the story's words. It is of one town, in the country where those outlets are.
"""

import itertools
from functools import cache
from random import Random

import numpy as np

from benchmarks.kit import world
from dateline.model.content.places.gazetteer import Gazetteer
from dateline.model.content.places.layout import Kind
from dateline.v1.article_pb2 import Article

_COUNTRIES = ("US", "GB", "AU", "CA", "IN")
_TOWNS_A_COUNTRY, _OUTLETS_A_COUNTRY = 400, 40
_LARGEST_STORY = 12
_KEPT = 2 / 3
_WORDS_A_SENTENCE = 10
# Made-up words, apart from one name, fill the gaps. English around them gives it a language.
_SENTENCES = (
    "The {} {} in {town} said that {} {} would be {} with the {} {} of {} {} and {}.",
    "{name} told the {} {} that there was no {} {} for {} {}, which has {} {} since {} {}.",
    "It is the first {} {} from {} {} to have been {} {} after a {} {} by {} {} this year.",
    "People who were at the {} {} {} have not {} their {} {}, but they {} {} {} {}.",
)


@cache
def towns():
    """Each country's most populous."""
    gazetteer = Gazetteer()
    places = gazetteer.index.places
    is_town, codes = places["kind"] == Kind.TOWN, places["code"][places["country"]]
    found = []
    for country in _COUNTRIES:
        rows = np.flatnonzero(is_town & (codes == country.encode()))
        largest = rows[np.argsort(-places["population"][rows], kind="stable")[:_TOWNS_A_COUNTRY]]
        found.append([gazetteer.place(row) for row in largest.tolist()])
    return found


def articles(start, seconds_apart):
    """Without end, and in order of time from `start`. A third have no language tag."""
    for number, (outlet, title, body) in enumerate(_texts()):
        yield Article(
            id=f"news-{number}",
            title=title,
            body=body,
            source=outlet,
            language="en" if number % 3 else "",
            publish_time={"seconds": int(start + number * seconds_apart)},
        )


def _texts():
    """Each article's outlet, title and body. A hundred stories at a time are shuffled together."""
    random = Random(3)
    words = (f"{each.title.lower()} {each.body}".split() for each in world.articles(10**9, 0))
    while True:
        texts = [text for _ in range(100) for text in _story(random, words)]
        yield from random.sample(texts, len(texts))


def _story(random, words):
    country = random.randrange(len(_COUNTRIES))
    town = towns()[country][int(_TOWNS_A_COUNTRY ** random.random()) - 1].name
    shared, size = next(words), min(int(random.paretovariate(1)), _LARGEST_STORY)
    for outlet in random.sample(range(_OUTLETS_A_COUNTRY), size):
        own = [
            a if random.random() < _KEPT else b for a, b in zip(shared, next(words), strict=True)
        ]
        title = f"{' '.join(own[:8]).capitalize()} in {town}"
        yield f"{_COUNTRIES[country]} outlet {outlet}", title, _body(own, town)


def _body(words, town):
    name = f"{words[0]} {words[1]}".title()
    starts = range(0, len(words), _WORDS_A_SENTENCE)
    return " ".join(
        sentence.format(*words[start : start + _WORDS_A_SENTENCE], town=town, name=name)
        for start, sentence in zip(starts, itertools.cycle(_SENTENCES))
    )
