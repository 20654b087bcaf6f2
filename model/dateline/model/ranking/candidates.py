"""The articles that are being scored, with what several signals need of each."""

from typing import NamedTuple

import numpy as np

from dateline.model.compiled import F32, I64, Array, jitable, leaf
from dateline.model.content.embeddings import TERMS
from dateline.model.decay import decay
from dateline.model.hashing import Index, index_of
from dateline.model.ranking.articles import LISTING, Articles
from dateline.model.ranking.profile import BY_WORD, Profile
from dateline.model.stats import counters, tables


class Candidates(NamedTuple):
    now: float
    rows: Array  # int32 [n]
    listings: Array  # LISTING [n]
    values: Array  # as in Articles
    numbers: Index  # `position(numbers, number)` is an article's i, or -1
    counts: Array  # float32 [counters, n], as of now
    totals: Array  # float32 [counters]: the same, of all the articles that there are
    table: Array  # of all the counters
    votes: Array  # int32 [n]: everyone's likes less dislikes
    word_cosines: Array  # float32 [n, BY_WORD], with the profile; zeros until `match_words`


@jitable
def gather(articles: Articles, rows: Array, table: Array, votes: Array, now: float) -> Candidates:
    """`table` holds the counters, and `votes` is by article's number."""
    own, numbers = np.empty(len(rows), LISTING), np.empty(len(rows), np.int64)
    own_votes = np.empty(len(rows), np.int32)
    for i, at in enumerate(rows):
        own[i] = articles.listings[at]
        numbers[i] = own[i]["number"]
        own_votes[i] = net_votes(votes, numbers[i])
        tables.prefetch_entry(table, numbers[i])
    counts = np.zeros((len(counters.LIFETIMES), len(rows)), np.float32)
    totals = np.zeros((len(counters.LIFETIMES), 1), np.float32)
    for i in range(len(rows)):
        _read_counts(table, numbers[i], now, counts, i)
    _read_counts(table, I64(counters.ALL_ARTICLES), now, totals, I64(0))
    return Candidates(
        now=now,
        rows=rows,
        listings=own,
        values=articles.values,
        numbers=index_of(numbers),
        counts=counts,
        totals=totals[:, 0],
        table=table,
        votes=own_votes,
        word_cosines=np.zeros((len(rows), len(BY_WORD)), np.float32),
    )


@leaf
def match_words(candidates: Candidates, articles: Articles, profile: Profile) -> None:
    """Fill `word_cosines`. All the weightings take one pass over an article's words."""
    for i, at in enumerate(candidates.rows):
        terms, strengths, cosines = (
            articles.terms[at],
            articles.strengths[at],
            candidates.word_cosines[i],
        )
        for j in range(TERMS):
            weights, strength = profile.words[profile.slots[terms[j]]], F32(strengths[j])
            for column in range(len(BY_WORD)):
                cosines[column] += strength * weights[column]


@leaf
def net_votes(votes: Array, number: int) -> int:
    return votes[number] if number < len(votes) else 0


@leaf
def _read_counts(table: Array, key: int, now: float, counts: Array, i: int) -> None:
    at = tables.find(table, key)
    for c in range(len(counters.LIFETIMES) if at >= 0 else 0):
        if table[at]["counts"][c]:
            left = decay(now - table[at]["time"], counters.LIFETIMES[c])
            counts[c, i] = table[at]["counts"][c] * left
