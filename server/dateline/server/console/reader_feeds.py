"""A reader's feeds as their app gets them, and why an article is missing from one."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from dateline.model.ranking.signals import SIGNALS
from dateline.server import feed
from dateline.server.actions.articles import tombstone_id
from dateline.server.feed import promotions, search, strategies
from dateline.server.feed.calls import plan_feed
from dateline.server.feed.plan import fill, reply
from dateline.server.state import Reader, State
from dateline.server.store import articles
from dateline.server.store.experiments import Arm
from dateline.v1 import feed_service_pb2 as pb
from dateline.v1.admin_service_pb2 import (
    VERDICT_SHOWN,
    ExplainArticleRequest,
    ExplainArticleResponse,
)
from dateline.v1.article_pb2 import Article

OWN = ""  # for a strategy's name: whichever the reader gets when their app names none
SAYS = {signal.name: signal.says for signal in SIGNALS}
_MOST_SHOWN = 50  # of a page
_MOST_MATCHES = 6


class Column(NamedTuple):
    asked_for: str  # a strategy's name, or OWN
    arm: Arm  # what ranked it
    size: int
    entries: Sequence[pb.Recommendation]  # the first of them


class Answer(NamedTuple):
    """To "Why not?"."""

    article: Article | None = None  # None if nothing matches
    why: ExplainArticleResponse | None = None
    others: Sequence[tuple[int, Article]] = ()  # that match too, each with its number
    is_deleted: bool = False

    @property
    def is_shown(self) -> bool:
        return bool(self.why and self.why.verdict == VERDICT_SHOWN)


def column(state: State, reader: Reader, request: pb.RecommendRequest, name: str) -> Column:
    """By the steps of `feed.recommend`, with signals for those articles alone that are shown."""
    plan = plan_feed(state, reader, _under(request, name))
    plan.query.explains = True
    page = fill(plan)
    shown = pb.RecommendResponse.FromString(reply(plan, page.first(_MOST_SHOWN)))
    return Column(name, plan.strategy.arm, len(page.rows), shown.recommendations)


def why_not(
    state: State, reader: Reader, request: pb.RecommendRequest, name: str, text: str, chosen: int
) -> Answer:
    """About the best match for a text, unless the number of another was chosen."""
    if articles.numbers_of(state.database, [tombstone_id(text)]):
        return Answer(is_deleted=True)
    if not (numbers := list(islice(search.look_up(state, text), _MOST_MATCHES))):
        return Answer()
    cards = articles.cards(state.database, numbers)
    article = cards.pop(chosen if chosen in cards else numbers[0])
    question = ExplainArticleRequest(article_id=article.id, feed=_under(request, name))
    others = [(number, cards[number]) for number in numbers if number in cards]
    return Answer(article, feed.explain_article(state, reader, question), others)


def is_pin(entry: pb.Recommendation) -> bool:
    return entry.score == promotions.PINNED_SCORE


def _under(request: pb.RecommendRequest, name: str) -> pb.RecommendRequest:
    strategy = pb.STRATEGY_UNSPECIFIED if name == OWN else strategies.NUMBERS[name]
    named = pb.RecommendRequest(strategy=strategy)
    named.MergeFrom(request)
    return named
