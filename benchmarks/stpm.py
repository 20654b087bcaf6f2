"""STPM: its sampler against tomotopy's LDA, a whole fit, and the paper's own way of ranking.

Both samplers have 10 topics, one thread and the same words, and are timed in turns after 20 sweeps.
STPM's sweep includes estimating its Gaussians. STPM_LDA is timed inside the process, from a request
that names 447 candidates to the serialised reply.
"""

import time
import tracemalloc
from functools import partial
from statistics import median

import numpy as np
import tomotopy

from benchmarks.kit import stores, world
from benchmarks.kit.run import duration, megabytes, percentiles, ratio, seconds_of, table
from dateline.model.content import text
from dateline.model.papers import gaussians, gibbs, spots, stpm
from dateline.server import feed
from dateline.v1.feed_service_pb2 import RecommendRequest

_TOPICS, _SWEEPS, _ROUNDS = 10, 20, 5
_CANDIDATES, _READS = 447, 250  # Yoon et al., section 6.1
_CATALOG = 6000


def measure(run):
    bags = [text.bag(a.title, a.body, a.language) for a in world.articles(_CATALOG, 1e9)]
    town = world.Town(_CATALOG, 1)
    rows = []
    for reads in run.size((10, 50, _READS, 500), (10, 50)):
        numbers, fixes = town.reads(np.zeros(reads, int))
        corpus = text.corpus([bags[number] for number in numbers])
        rows.append(
            _fitting(corpus, np.column_stack([fixes, np.full(reads, 25.0)]), run.size(15, 2))
        )
    table(rows)
    table(_ranking(run))


def _seconds(work, count):
    work()
    return [seconds_of(work) for _ in range(count)]


def _fitting(corpus, fixes, fits):
    _, offsets, tokens = stpm.tokenise(corpus)
    points = gaussians.points(fixes)
    first = spots.first_topics(points, np.diff(offsets), _TOPICS, 0)
    chain = gibbs.start(offsets, tokens, first, _TOPICS, 0)

    def ours():
        for _ in range(_SWEEPS):
            places = gaussians.estimate(points, chain.document_counts)
            gibbs.sweep(chain, gibbs.location_factors(places, points), 1 / _TOPICS, gibbs.BETA)

    peer = tomotopy.LDAModel(k=_TOPICS, alpha=1 / _TOPICS, eta=gibbs.BETA, seed=0)
    peer.optim_interval = 0
    for document in np.split(tokens, offsets[1:-1]):
        peer.add_doc(list(map(str, document)))

    def theirs():
        peer.train(_SWEEPS, workers=1, parallel=tomotopy.ParallelScheme.NONE)

    rounds = [[_seconds(work, 1)[0] for work in (ours, theirs)] for _ in range(_ROUNDS)]
    our_rate, their_rate = (
        _SWEEPS * len(tokens) / median(each) for each in zip(*rounds, strict=True)
    )
    taken = _seconds(lambda: stpm.fit(corpus, fixes, _TOPICS), fits)
    tracemalloc.start()
    stpm.fit(corpus, fixes, _TOPICS)
    memory = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {
        "Reads": f"{len(fixes):,}",
        "STPM, M words/s": f"{our_rate / 1e6:.1f}",
        f"tomotopy ({tomotopy.isa})": f"{their_rate / 1e6:.1f}",
        "Of tomotopy's": ratio(our_rate, their_rate),
        **{f"Fit, {name}": value for name, value in percentiles(taken).items()},
        "Fit, memory": megabytes(memory),
    }


def _ranking(run):
    # Popular articles are drawn again and again, so it takes more draws to read 250.
    store = stores.deployment(run, run.size(20_000, 600), 1, reads=run.size(305, 50))
    town = store.town()
    ids = [world.article_id(store.articles - 1 - n) for n in range(_CANDIDATES)]
    with store.open() as backend:
        state = backend.state
        reader = state.readers.by_id(world.reader_id(0))
        assert state.places(reader), "The reader has no STPM model."
        reads = np.count_nonzero(reader.past(store.now).items["strength"])
        for name in ("STPM_LDA", "STPM", "LDA", "BLEND"):
            request = RecommendRequest(
                strategy=f"STRATEGY_{name}", location=town.visit(0)[1], candidate_ids=ids
            )
            recommend = partial(feed.recommend, state, reader, request)
            recommend()
            began = time.process_time()
            taken = [seconds_of(recommend) for _ in range(run.size(200, 5))]
            yield {
                "Strategy": name,
                "Candidates": len(ids),
                "Reads": reads,
                "CPU a call": duration((time.process_time() - began) / len(taken)),
                **percentiles(taken),
            }
