"""One reader's events, boiled down to what they did with each article.

The result depends on which events there are, never on the order in which they arrived.
"""

import math
from typing import NamedTuple

import numpy as np

from dateline.model import geo
from dateline.model.compiled import Array, kernel
from dateline.model.events import (
    ACCURACY,
    ARTICLE,
    DISLIKE,
    DWELL,
    KIND,
    LATITUDE,
    LIKE,
    LIKE_STRENGTH,
    LONGITUDE,
    POSITION,
    READ,
    SEEN,
    TIME,
    strength,
)
from dateline.model.papers import stpm

# The feed looks at this many of the newest reads, dislikes and passed-over articles.
READS, DISLIKES, SKIPS = 256, 32, 512
HAUNTS = 6
_HAUNT_METERS = 3000.0

ITEM = np.dtype(
    [
        ("article", "i4"),
        ("vote", "i4"),  # +1, -1, or 0 for none
        ("showings", "i4"),
        ("strength", "f4"),  # 0 if it was neither read nor liked
        ("time", "f8"),  # of the latest read or, without one, of the latest event
        ("vote_time", "f8"),
        ("vote_position", "f8"),
        ("latitude", "f8"),
        ("longitude", "f8"),
        ("accuracy", "f8"),
        ("x", "f4"),
        ("y", "f4"),
        ("z", "f4"),
        ("sigma", "f4"),  # 0 without a fix
    ],
    align=True,
)


class Outline(NamedTuple):
    """The part of a reader's STPM model that says which reads speak for a place."""

    gaussians: Array  # [T, stpm.GAUSSIAN_WIDTH]
    shares: Array  # [T]: P(z)
    articles: Array  # [D]
    theta: Array  # [D, T]

    def to_bytes(self) -> bytes:
        return np.concatenate([self.theta.shape, *map(np.ravel, self)], dtype="<f8").tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Outline":
        flat = np.frombuffer(data, "<f8").copy()
        reads, topics = int(flat[0]), int(flat[1])
        shares = 2 + topics * stpm.GAUSSIAN_WIDTH
        articles, theta = shares + topics, shares + topics + reads
        gaussians = flat[2:shares].reshape(topics, stpm.GAUSSIAN_WIDTH)
        return cls(
            gaussians,
            flat[shares:articles],
            flat[articles:theta],
            flat[theta:].reshape(reads, topics),
        )


NO_OUTLINE = Outline.from_bytes(bytes(16))


class History(NamedTuple):
    reads: Array  # ITEM, newest first
    theta: Array  # float32 [reads, T]: theta[d, z] / P(z), or zeros if STPM has not met the read
    gaussians: Array
    shares: Array
    disliked: Array  # int32 numbers
    skipped: Array  # int32 [S, 2]: an article that was shown and not read, and how often
    haunts: Array  # float32 [<= HAUNTS, 4]: x, y, z and share of the reads


def items(events: Array) -> Array:
    """One ITEM for each article in events [E, events.COLUMNS], newest first."""
    columns = events.T
    keys = columns[LONGITUDE], columns[LATITUDE], columns[KIND], columns[TIME], columns[ARTICLE]
    found = _fold(events, np.lexsort(keys))
    newest_first: Array = found.take(found["time"].argsort(kind="stable")[::-1])
    return newest_first


def history(of: Array, outline: Outline) -> tuple[History, Array]:
    """What the feed needs of a reader's items, and the articles that it must leave out."""
    reads, theta, disliked, skipped, hidden = _sort_out(of, outline)
    whole = History(
        reads, theta, outline.gaussians, outline.shares, disliked, skipped, _haunts(reads)
    )
    return whole, hidden


@kernel
def _fold(events: Array, order: Array) -> Array:
    found = np.zeros(len(order), ITEM)
    count = 0
    was_read = False
    for index in order:
        event = events[index]
        kind = event[KIND]
        if not count or found[count - 1]["article"] != event[ARTICLE]:
            found[count]["article"] = event[ARTICLE]
            count += 1
            was_read = False
        item = found[count - 1]
        if kind == READ or not was_read:
            item["time"] = event[TIME]
        has_say = kind == READ or (kind == LIKE and not item["sigma"])
        if has_say and not math.isnan(event[LATITUDE]):
            item["latitude"], item["longitude"] = event[LATITUDE], event[LONGITUDE]
            item["x"], item["y"], item["z"] = geo.position(event[LATITUDE], event[LONGITUDE])
            item["accuracy"], item["sigma"] = event[ACCURACY], geo.sigma(event[ACCURACY])
        if kind == SEEN:
            item["showings"] += 1
        elif kind == READ:
            item["strength"] = max(item["strength"], strength(event[DWELL]))
            was_read = True
        else:
            item["vote"] = 1 if kind == LIKE else -1 if kind == DISLIKE else 0
            item["vote_time"], item["vote_position"] = event[TIME], event[POSITION]
    for i in range(count):
        if found[i]["vote"] > 0:
            found[i]["strength"] = LIKE_STRENGTH
    return found[:count]


@kernel
def _sort_out(of: Array, outline: Outline) -> tuple[Array, Array, Array, Array, Array]:
    reads = np.empty(min(len(of), READS), ITEM)
    theta = np.zeros((len(reads), len(outline.shares)), np.float32)
    disliked = np.empty(DISLIKES, np.int32)
    skipped = np.empty((min(len(of), SKIPS), 2), np.int32)
    hidden = np.empty(len(of), np.int32)
    n_reads = n_disliked = n_skipped = n_hidden = 0
    for item in of:
        if item["strength"] or item["vote"]:
            hidden[n_hidden] = item["article"]
            n_hidden += 1
        if item["vote"] < 0:
            if n_disliked < DISLIKES:
                disliked[n_disliked] = item["article"]
                n_disliked += 1
        elif item["strength"]:
            if n_reads < READS:
                reads[n_reads] = item
                for d in range(len(outline.articles)):
                    if outline.articles[d] == item["article"]:
                        for z in range(len(outline.shares)):
                            theta[n_reads, z] = outline.theta[d, z] / max(outline.shares[z], 1e-9)
                        break
                n_reads += 1
        elif item["showings"] and n_skipped < SKIPS:
            skipped[n_skipped, 0], skipped[n_skipped, 1] = item["article"], item["showings"]
            n_skipped += 1
    return (
        reads[:n_reads],
        theta[:n_reads],
        disliked[:n_disliked],
        skipped[:n_skipped],
        hidden[:n_hidden],
    )


@kernel
def spots(reads: Array, meters: float) -> Array:
    """Group reads by where they were: each one's index of the first read near it, or -1."""
    first = np.full(len(reads), -1, np.int64)
    for d in range(len(reads)):
        if reads[d]["sigma"]:
            first[d] = d
            for e in range(d):
                if first[e] == e and squared_distance(reads[d], reads[e]) < meters * meters:
                    first[d] = e
                    break
    return first


@kernel
def squared_distance(a: np.void, b: np.void) -> float:
    return (a["x"] - b["x"]) ** 2 + (a["y"] - b["y"]) ** 2 + (a["z"] - b["z"]) ** 2  # type: ignore[no-any-return]


@kernel
def _haunts(reads: Array) -> Array:
    """The districts where a reader often is."""
    counts = np.zeros(len(reads) + 1)
    located = 0
    for first in spots(reads, _HAUNT_METERS):
        if first >= 0:
            counts[first] += 1
            located += 1
    haunts = np.empty((HAUNTS, 4), np.float32)
    for h in range(HAUNTS):
        d = counts.argmax()
        if counts[d] < 2:
            return haunts[:h]
        haunts[h, 0], haunts[h, 1], haunts[h, 2] = reads[d]["x"], reads[d]["y"], reads[d]["z"]
        haunts[h, 3] = counts[d] / located
        counts[d] = 0
    return haunts
