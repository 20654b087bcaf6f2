"""Feeds, drawn for a terminal."""

import re
import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import zip_longest

from rich import box
from rich.table import Table
from rich.text import Text

from dateline.client.phone import Phone, Simulation
from dateline.server.demo.cities import LocalNews
from dateline.v1.event_pb2 import EventKind
from dateline.v1.feed_service_pb2 import Reason, ReasonCode, Recommendation, RecommendResponse

_PLACE_COLOURS = ("green", "magenta")
_READ_CHARACTERS = 40
_HEADLINE_CELLS = 120


def plain(text: str, style: str = "") -> Text:
    """Someone else's words, with nothing in them that rich or a terminal would obey."""
    return Text(re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text), style)


def feed_table(feed: RecommendResponse) -> Table:
    table = Table("#", "Article", "Category", "Why", "Score", box=box.SIMPLE_HEAD)
    for rank, entry in enumerate(feed.recommendations, 1):
        article = entry.article
        headline = Text("\n").join([plain(article.title), plain(_facts(entry), "dim")])
        shares = sorted(entry.signals, key=lambda signal: -abs(signal.share))
        lines = [_why(entry.reason), *(f"{s.name} {s.share:+.2f}" for s in shares if s.share)]
        why = Text("\n").join(map(plain, lines))
        table.add_row(str(rank), headline, plain(article.category), why, f"{entry.score:.2f}")
    return table


def side_by_side(phone: Phone, feeds: Mapping[str, RecommendResponse]) -> Table:
    """A column a place. A subject has the colour of the place where the reader favours it."""
    favourites = {
        place: max(phone.tastes[place], key=phone.tastes[place].__getitem__) for place in feeds
    }
    colours = dict(zip(favourites.values(), _PLACE_COLOURS, strict=False))

    def cell(entry: Recommendation | None) -> Text:
        if entry is None:
            return Text()
        subject = phone.subject_of(entry.article)
        label = plain(f"[{subject}]", f"bold {colours[subject]}" if subject in colours else "dim")
        why = plain(_why(entry.reason), "dim italic")
        return Text.assemble(label, " ", _headline(entry), "\n", why)

    table = Table(box=box.ROUNDED, expand=True, show_lines=True)
    for place, favourite in favourites.items():
        heading = plain(f"At {place} (reads {favourite})", colours[favourite])
        table.add_column(heading, ratio=1, overflow="fold")
    for row in zip_longest(*(feed.recommendations for feed in feeds.values())):
        table.add_row(*map(cell, row))
    return table


def local_table(news: Sequence[LocalNews]) -> Table:
    """A column a city. Under each headline are its places, and how far the nearest one is."""

    def cell(entry: Recommendation | None) -> Text:
        if entry is None:
            return Text()
        names = ", ".join(place.name for place in entry.article.places)
        where = plain(f"{entry.distance_meters / 1000:,.0f} km: {names}", "dim italic")
        return Text.assemble(_headline(entry), "\n", where)

    credit = "Place names are from GeoNames (CC BY 4.0)."
    table = Table(box=box.ROUNDED, expand=True, show_lines=True, caption=credit)
    for city, _ in news:
        heading = plain(", ".join(filter(None, [city.name, city.within])))
        table.add_column(heading, ratio=1, overflow="fold")
    for row in zip_longest(*(page.recommendations for _, page in news)):
        table.add_row(*map(cell, row))
    return table


def tally(simulation: Simulation) -> str:
    """What the phones sent, in words."""
    stored = simulation.stored
    votes = stored[EventKind.EVENT_KIND_LIKE] + stored[EventKind.EVENT_KIND_DISLIKE]
    counts = Counter(
        impressions=stored[EventKind.EVENT_KIND_SEEN],
        reads=stored[EventKind.EVENT_KIND_READ],
        votes=votes,
    )
    counts.update({f"rejected events ({why})": n for why, n in simulation.rejected.items()})
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count) or "nothing"


def _headline(entry: Recommendation) -> Text:
    headline = plain(entry.article.title or entry.article.summary)
    headline.truncate(_HEADLINE_CELLS, overflow="ellipsis")
    return headline


def _facts(entry: Recommendation) -> str:
    """The article's id, its main place, and its story's size."""
    facts = [entry.article.id, *(place.name for place in entry.article.places[:1])]
    if entry.story_size > 1:
        facts.append(f"story of {entry.story_size:,} articles")
    return " · ".join(filter(None, facts))


def _why(reason: Reason) -> str:
    name = ReasonCode.Name(reason.code) if reason.code in ReasonCode.values() else ""
    cause = name.removeprefix("REASON_CODE_").replace("_", " ").lower()
    cause += f": {', '.join(reason.words)}" if reason.words else ""
    title = textwrap.shorten(reason.read.title, _READ_CHARACTERS, placeholder="…")
    return f"{cause} (like “{title}”)" if title else cause
