"""The one pipeline. Serving, training, explaining and evaluating all call `rank`."""

from typing import NamedTuple

import numpy as np

from dateline.model.compiled import Array, borrowed, fixed_kernel, jitable
from dateline.model.ranking import profile, signals, stories
from dateline.model.ranking.articles import Articles, prefetch_rows
from dateline.model.ranking.candidates import gather, match_words
from dateline.model.ranking.explain import explain
from dateline.model.ranking.first_stage import ScanIndex
from dateline.model.ranking.query import Context, Query
from dateline.model.ranking.rerank import rerank
from dateline.model.ranking.rereading import as_if_unread
from dateline.model.ranking.retrieve import retrieve
from dateline.model.ranking.score import in_visit, mix_weights, score
from dateline.model.ranking.switches import silence
from dateline.model.stats.live import Stats, prefetch_related


class Ranking(NamedTuple):
    candidates: Array  # int32 [n]: their rows, starting with `Query.given`
    values: Array  # float32 [signals, n]
    weights: Array  # float32 [signals], as mixed for this reader now
    scores: Array  # float32 [n]
    page: Array  # indices of candidates, in the order to show them
    reasons: Array  # this and the next two are as in `Explanations`
    like: Array
    words: Array


@fixed_kernel
def rank(articles: Articles, index: ScanIndex, stats: Stats, query: Query) -> Ranking:
    """Retrieve, compute signals, score, re-rank, explain."""
    articles, index, stats, query = borrowed((articles, index, stats, query))
    prefetch_related(stats, query.history.reads, query.fix)
    context = _context(articles, stats, query)
    visit = in_visit(query.history.reads, context.now)
    weights = mix_weights(query.weights, visit)
    silence(query.off, weights)

    rows = retrieve(context, index, query, weights, visit)

    prefetch_rows(articles, rows)
    candidates = gather(articles, rows, stats.counts, query.feedback.votes, context.now)
    match_words(candidates, articles, context.profile)
    values = np.zeros((signals.COUNT, len(rows)), np.float32)
    signals.compute(context, candidates, values)
    if query.includes_read:
        as_if_unread(context, candidates, values)
    silence(query.off, values)

    scores = score(values, weights)

    page, slot_reasons = rerank(context, query, candidates, scores, values, weights)

    explained = explain(context, candidates, values, weights, page, slot_reasons, query.off)
    return Ranking(
        candidates=rows,
        values=values,
        weights=weights,
        scores=scores,
        page=page,
        reasons=explained.reasons,
        like=explained.like,
        words=explained.words,
    )


@jitable
def _context(articles: Articles, stats: Stats, query: Query) -> Context:
    return Context(
        articles=articles,
        stats=stats,
        now=query.scope.now,
        fix=query.fix,
        history=query.history,
        profile=profile.build(articles, query.history, query.scope.now, query.fix),
        feedback=query.feedback,
        selection=query.scope.selection,
        crowd_size=query.crowd_size,
        told=stories.seen(articles, query.told),
        served=stories.seen(articles, query.served),
    )
