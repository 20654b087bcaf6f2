"""Every strategy by name, and which one a reader gets when the request names none."""

from collections.abc import Callable
from typing import NamedTuple

from dateline.server.errors import invalid
from dateline.server.feed import blend, plain, sood_kaur, yoon
from dateline.server.feed.page import Page
from dateline.server.feed.query import FeedQuery
from dateline.server.state import State
from dateline.server.store.experiments import Arm
from dateline.v1 import feed_service_pb2 as pb


class Strategy(NamedTuple):
    name: str
    rank: Callable[[FeedQuery, int], Page]
    uses_fix: bool = True
    off: int = 0  # the groups of signals that an experiment's arm switches off

    @property
    def has_signals(self) -> bool:
        return self.rank is blend.rank

    @property
    def arm(self) -> Arm:
        return Arm(self.name, self.off)


STRATEGIES = {
    strategy.name: strategy
    for strategy in (
        Strategy("blend", blend.rank),
        Strategy("blend_without_location", blend.rank, uses_fix=False),
        Strategy("stpm_lda", yoon.by_stpm_and_lda),
        Strategy("stpm", yoon.by_stpm),
        Strategy("lda", yoon.by_lda),
        Strategy("cluster", sood_kaur.by_cluster),
        Strategy("latest", plain.latest),
        Strategy("trending", plain.most_read),
    )
}
NUMBERS = {name: pb.Strategy.Value(f"STRATEGY_{name.upper()}") for name in STRATEGIES}
_BY_NUMBER = {number: STRATEGIES[name] for name, number in NUMBERS.items()}


def numbered(number: pb.Strategy.ValueType) -> Strategy:
    if number not in _BY_NUMBER:
        message = f"strategy {number} is not one that this server knows. Name another."
        raise invalid("UNKNOWN_STRATEGY", message)
    return _BY_NUMBER[number]


def chosen(state: State, asked_for: pb.Strategy.ValueType, reader_id: str) -> tuple[Strategy, str]:
    """The strategy, and the name of the experiment that chose it, if one did."""
    if asked_for:
        return numbered(asked_for), ""
    if (experiment := state.experiment) and experiment.is_running:
        return _of_arm(experiment.arms[experiment.arm_of(reader_id)]), experiment.name
    return STRATEGIES[state.settings.strategy], ""


def by_default(state: State) -> list[Strategy]:
    """Those that some reader gets when the request names none."""
    if (experiment := state.experiment) and experiment.is_running:
        return [*map(_of_arm, dict.fromkeys(experiment.arms))]
    return [STRATEGIES[state.settings.strategy]]


def _of_arm(arm: Arm) -> Strategy:
    strategy = STRATEGIES[arm.strategy]
    return strategy._replace(off=arm.off) if arm.off else strategy
