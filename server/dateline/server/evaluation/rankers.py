"""What a replay compares: the strategies, and the blend with some of its signals taken out."""

from collections import defaultdict
from collections.abc import Callable

from dateline.model.ranking.signals import SIGNALS
from dateline.server import feed
from dateline.server.state import Reader, State
from dateline.v1 import feed_service_pb2 as pb

# It gives the ids of a page, best first.
Ranker = Callable[[State, Reader, pb.RecommendRequest], list[str]]


def strategy(name: str) -> Ranker:
    number = pb.Strategy.Value(f"STRATEGY_{name.upper()}")

    def rank(state: State, reader: Reader, request: pb.RecommendRequest) -> list[str]:
        named = pb.RecommendRequest(strategy=number)
        named.MergeFrom(request)
        reply = pb.RecommendResponse.FromString(feed.recommend(state, reader, named))
        return [entry.article.id for entry in reply.recommendations]

    return rank


def blend_without(signals: list[int]) -> Ranker:
    """The blend with some weights at 0, and the others as they were learned."""
    blend = strategy("blend")

    def rank(state: State, reader: Reader, request: pb.RecommendRequest) -> list[str]:
        learned = state.weights
        fewer = learned.copy()
        fewer[:, signals] = 0
        state.weights = fewer
        try:
            return blend(state, reader, request)
        finally:
            state.weights = learned

    return rank


def signal_groups(singly: bool) -> dict[str, list[int]]:
    """The signals that share a reason, and each that shares none. With `singly`, all others too."""
    by_reason = defaultdict(list)
    for index, signal in enumerate(SIGNALS):
        by_reason[signal.reason.name if signal.reason else signal.name].append(index)
    groups = {}
    for reason, members in by_reason.items():
        if len(members) > 1:
            groups[f"{reason} ({len(members)} signals)"] = members
        if singly or len(members) == 1:
            groups |= {SIGNALS[index].name: [index] for index in members}
    return groups
