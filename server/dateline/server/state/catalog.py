"""The articles in memory: the live ones, and older ones that someone has asked about."""

import itertools
import math
import threading
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from dateline.model.compiled import Array
from dateline.model.content.embeddings import Embeddings
from dateline.model.ranking.articles import LISTING, Articles
from dateline.model.ranking.first_stage import ScanIndex
from dateline.server.state.content import Content, EmbeddingTable
from dateline.server.state.listings import ValueIds, encode
from dateline.server.state.static_scores import StaticScores
from dateline.server.store import articles as stored
from dateline.server.store.articles import Listing
from dateline.server.store.database import Sql

_AT_A_TIME = 2000
_SPARE_NUMBERS = 4096
_generations = itertools.count()


class View(NamedTuple):
    """Arrays that agree with each other. A call takes one view and needs no lock.

    Rows are only added or overwritten. When an array fills up, the catalog moves to new ones.
    """

    articles: Articles
    scan: ScanIndex
    static: StaticScores
    table: EmbeddingTable
    cards: list[bytes]  # by row: four bytes of length, then the Article without its body

    def rows(self, numbers: Array) -> Array:
        """Each number's row, or -1."""
        row_of = self.articles.row_of
        rows: Array = row_of.take(np.where(numbers < len(row_of), numbers, 0))
        return rows


class Catalog:
    """It lasts as long as its content model, which is what bounds its memory."""

    def __init__(self, sql: Sql, content: Content, live_since: float) -> None:
        self.generation = next(_generations)
        self.embedder = content.embedder
        self.trained_on = content.trained_on
        self.learned_through = content.position
        self.value_ids = ValueIds()
        self._sql = sql
        self._lock = threading.Lock()
        self._versions: list[int] = [-1] * len(content.numbers)
        self._values_used = 0
        row_of = np.full(content.numbers.max(initial=0) + _SPARE_NUMBERS, -1, np.int32)
        row_of[content.numbers] = np.arange(len(content.numbers))
        self.view = _empty_view(content.table, row_of, 0, [b""] * len(content.numbers))
        wanted = set(content.numbers.tolist()).union(stored.published_since(sql, live_since))
        self._load(sorted(wanted), -math.inf, embedded_through=content.position)

    def follow(self, numbers: Iterable[int], live_since: float) -> None:
        """Take in changes to articles. An old one that is not in memory stays out of it."""
        with self._lock:
            self._load(sorted(numbers), live_since)

    def hold(self, numbers: Array) -> None:
        """See that these articles have rows, however old they are."""
        if len(missing := numbers[self.view.rows(numbers) < 0]):
            self.follow(set(missing.tolist()), -math.inf)

    def _load(self, numbers: Sequence[int], live_since: float, embedded_through: int = -1) -> None:
        for start in range(0, len(numbers), _AT_A_TIME):
            listings = sorted(stored.listings(self._sql, numbers[start : start + _AT_A_TIME]))
            rows = self.view.rows(np.array([listing.number for listing in listings], np.int64))
            changed = [
                (row, listing)
                for row, listing in zip(rows.tolist(), listings, strict=True)
                if (
                    listing.publish_time >= live_since
                    if row < 0
                    else listing.version != self._versions[row]
                )
            ]
            if changed:
                self._put(changed, embedded_through)

    def _put(self, changed: list[tuple[int, Listing]], embedded_through: int) -> None:
        unused = itertools.count(len(self._versions))
        rows = np.array([row if row >= 0 else next(unused) for row, _ in changed])
        size = next(unused)
        listings = [listing for _, listing in changed]
        records, values = encode(listings, self.value_ids, self._values_used)
        numbers, values_used = records["number"], self._values_used + len(values)
        view = self._with_room(size, values_used, int(numbers.max()))
        stale = [row < 0 or listing.version > embedded_through for row, listing in changed]
        view.table.embed(self._sql, self.embedder, rows[stale], numbers[stale].tolist())

        view.cards.extend([b""] * (size - len(view.cards)))
        self._versions += [-1] * (size - len(self._versions))
        for row, listing in zip(rows.tolist(), listings, strict=True):
            view.cards[row] = len(listing.card).to_bytes(4, "little") + listing.card
            self._versions[row] = listing.version
        # In this order, a call on another thread never meets a row that is not ready.
        articles, scan = view.articles, view.scan
        articles.values[self._values_used : values_used], self._values_used = values, values_used
        articles.listings[rows] = records
        if records["radius"].any():
            placed = np.union1d(scan.placed, rows[records["radius"] > 0])
            scan = scan._replace(placed=placed.astype(np.int32))
        newest = max(articles.newest, int(numbers.max()))
        self.view = view._replace(articles=articles._replace(size=size, newest=newest), scan=scan)
        articles.row_of[numbers] = rows

    def _with_room(self, rows: int, values: int, highest_number: int) -> View:
        """The view or, if one of its arrays is too short, a copy with longer ones."""
        view, used = self.view, slice(len(self._versions))
        old, table = view.articles, view.table
        if (
            rows <= len(old.listings)
            and values <= len(old.values)
            and highest_number < len(old.row_of)
        ):
            return view
        if rows > len(old.listings):
            table = EmbeddingTable.empty(self.embedder, rows * 3 // 2)
            table.put(used, Embeddings(*(array[used] for array in view.table.embeddings)))
        row_of = np.full(max(highest_number + _SPARE_NUMBERS, len(old.row_of)), -1, np.int32)
        row_of[: len(old.row_of)] = old.row_of
        new = _empty_view(table, row_of, 2 * values, view.cards)
        new.articles.listings[used] = old.listings[used]
        new.articles.values[: self._values_used] = old.values[: self._values_used]
        return new._replace(
            articles=new.articles._replace(newest=old.newest),
            scan=new.scan._replace(placed=view.scan.placed),
        )


def _empty_view(table: EmbeddingTable, row_of: Array, values: int, cards: list[bytes]) -> View:
    embeddings, static = table.embeddings, StaticScores(len(table.embeddings.dense))
    articles = Articles(
        size=0,
        newest=0,
        row_of=row_of,
        listings=np.zeros(len(embeddings.dense), LISTING),
        values=np.zeros(values, np.int64),
        dense=embeddings.dense,
        terms=embeddings.terms,
        strengths=embeddings.strengths,
    )
    scan = ScanIndex(table.columns, static.scores, placed=np.empty(0, np.int32))
    return View(articles, scan, static, table, cards)
