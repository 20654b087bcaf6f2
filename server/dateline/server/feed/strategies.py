"""Every strategy by name, and which one a reader gets when the request names none."""

import hashlib
from collections.abc import Callable
from typing import NamedTuple

from dateline.server.errors import invalid
from dateline.server.feed import blend, plain, sood_kaur, yoon
from dateline.server.feed.page import Page
from dateline.server.feed.query import FeedQuery
from dateline.server.settings import Settings
from dateline.server.state import State
from dateline.v1 import feed_service_pb2 as pb


class Strategy(NamedTuple):
    name: str
    rank: Callable[[FeedQuery, int], Page]
    uses_fix: bool = True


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
_BY_NUMBER = {pb.Strategy.Value(f"STRATEGY_{name.upper()}"): s for name, s in STRATEGIES.items()}


def chosen(
    settings: Settings, asked_for: pb.Strategy.ValueType, reader_id: str
) -> tuple[Strategy, str]:
    """The strategy, and the name of the experiment that chose it, if one did."""
    if asked_for:
        if asked_for not in _BY_NUMBER:
            message = f"strategy {asked_for} is not one that this server knows. Leave it out."
            raise invalid("UNKNOWN_STRATEGY", message)
        return _BY_NUMBER[asked_for], ""
    if settings.experiment:
        return STRATEGIES[settings.experiment[arm(settings, reader_id)]], settings.experiment_name
    return STRATEGIES[settings.strategy], ""


def arm(settings: Settings, reader_id: str) -> int:
    """A reader's index in `settings.experiment`: the same on every server, and after a restart."""
    digest = hashlib.blake2s(f"{settings.experiment_name}:{reader_id}".encode(), digest_size=8)
    return int.from_bytes(digest.digest()) % len(settings.experiment)


def by_default(state: State) -> list[Strategy]:
    """Those that some reader gets when the request names none."""
    names = state.settings.experiment or [state.settings.strategy]
    return [STRATEGIES[name] for name in dict.fromkeys(names)]
