"""Loading or compiling the kernels behind a feed, so that no reader waits for that."""

import math

import numpy as np

from dateline.model import geo, tables, tallies
from dateline.model.content import text
from dateline.model.papers import clusters, stpm
from dateline.server.feed.ask import Ask
from dateline.server.feed.blend import judge
from dateline.server.feed.calls import recommend, trending
from dateline.server.fixes import NO_FIX
from dateline.server.state import State
from dateline.v1 import feed_service_pb2 as pb


def warm_up(state: State) -> None:
    stranger = state.readers.stranger("")
    for number in pb.Strategy.values():
        recommend(state, stranger, pb.RecommendRequest(strategy=number, page_size=1))
    recommend(state, stranger, pb.RecommendRequest(candidate_ids=[""], explain=True))
    judge(Ask(state, stranger, NO_FIX)).candidates(1)
    trending(state, stranger, pb.ListTrendingArticlesRequest(page_size=1))

    # Those that it takes places, votes, erasures or a reader's model to reach.
    geo.position(0.0, 0.0)
    geo.distance(0.0, 0.0, 0.0, 0.0)
    tables.find(state.activity.trails, 0)
    tallies.crowd_floor(state.activity.regions[0], 2, 0.0)
    one = np.ones(1, np.int64)
    clusters.recommend(one, one, one, one)
    clusters.after_votes(one, one, one, one)
    words, corpus = np.empty(0, np.uint32), text.corpus([])
    gaussians = np.zeros((1, stpm.GAUSSIAN_WIDTH))
    model = stpm.Stpm(words, words, words, np.ones((1, 1), np.float32), np.ones(1), gaussians)
    stpm.scores(model, corpus, math.nan, math.nan, 0.0)
    stpm.gamma(model, corpus)
