"""Numbers, times and outside text as the pages show them. Templates escape whatever these give."""

import math
from collections.abc import Callable
from datetime import UTC, datetime

from dateline.server.actions import checks
from dateline.server.console.context import backend
from dateline.server.store.experiments import Arm
from dateline.v1.article_pb2 import Article
from dateline.v1.catalog_service_pb2 import Promotion
from dateline.v1.common_pb2 import Locality
from dateline.v1.feed_service_pb2 import ReasonCode

_LONGEST_HEADLINE = 200
_SPANS = (("day", 86_400), ("hour", 3600), ("minute", 60))
_SPELLINGS = {
    "stpm_lda": "STPM + LDA",
    "stpm": "STPM",
    "lda": "LDA",
    "EDITORS_PICK": "Editor’s pick",
}

FILTERS: dict[str, Callable[..., str]] = {}


def _filter(function: Callable[..., str]) -> Callable[..., str]:
    FILTERS[function.__name__] = function
    return function


@_filter
def amount(number: float, noun: str = "") -> str:
    return f"{number:,.0f} {noun}{'s' if noun and number != 1 else ''}".strip()


@_filter
def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.095 else f"{share:.1%}"


@_filter
def signed(number: float, digits: int = 2) -> str:
    return f"{number:+z.{digits}f}".replace("-", "−")


@_filter
def span(seconds: float) -> str:
    for name, length in _SPANS:
        if seconds >= length * 0.99:
            return amount(round(seconds / length), name)
    return "under a minute"


@_filter
def relative(time: float, now: float | None = None) -> str:
    """Unless `now` is given, by the clock that articles and events live by."""
    ahead = time - (now or backend().now())
    if abs(ahead) < 60:
        return "just now"
    return f"in {span(ahead)}" if ahead > 0 else f"{span(-ahead)} ago"


@_filter
def utc(time: float, form: str = "%Y-%m-%dT%H:%M") -> str:
    when = datetime.fromtimestamp(min(time, checks.LAST_SECOND), UTC)
    return when.strftime(form.replace("%Y", f"{when.year:04}"))  # Linux would not pad the year 1.


@_filter
def latency(bound: float) -> str:
    if math.isinf(bound):
        return "over 10 s"
    return f"≤ {bound:g} s" if bound >= 1 else f"≤ {bound * 1000:g} ms"


@_filter
def distance(meters: float) -> str:
    return f"{meters:.0f} m" if meters < 1000 else f"{round(meters / 1000, 1):,g} km"


@_filter
def words(name: str) -> str:
    """A strategy's or a cause's name, for people."""
    return _SPELLINGS.get(name) or name.replace("_", " ").capitalize()


@_filter
def arm_name(arm: Arm) -> str:
    off = ", ".join(f"“{words(group.name)}”" for group in arm.groups_off)
    return words(arm.strategy) + (f" with {off} off" if off else "")


@_filter
def promotion_kind(given: Promotion) -> str:
    kind = (
        "Breaking" if given.breaking else "Pinned" if given.pinned else f"Boosted ×{given.boost:g}"
    )
    return kind + " in an area" * given.HasField("area")


@_filter
def reason(code: ReasonCode.ValueType) -> str:
    return words(ReasonCode.Name(code).removeprefix("REASON_CODE_"))


@_filter
def headline(article: Article) -> str:
    text = article.title.strip() or article.summary.strip() or article.id
    return text[:_LONGEST_HEADLINE] + "…" * (len(text) > _LONGEST_HEADLINE)


@_filter
def place_name(place: Locality) -> str:
    """One that was given as a circle may have no name."""
    name = ", ".join(filter(None, [place.name, place.within]))
    return name or f"{place.area.latitude:.2f}, {place.area.longitude:.2f}"


@_filter
def web_link(url: str) -> str:
    """The address if it leads to a web page, and not, say, to a script."""
    return url if url.lower().startswith(("https://", "http://")) else ""
