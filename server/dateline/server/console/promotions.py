"""Breaking news, pins and boosts: who gets each, and in which order."""

from typing import NamedTuple

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from dateline.model.ranking.reasons import Reason
from dateline.server.actions import checks, promotions, typed_places
from dateline.server.console import entries, formats, forms
from dateline.server.console.articles import changed
from dateline.server.console.context import backend, number_asked
from dateline.server.console.entries import Entry
from dateline.server.console.roles import open_to
from dateline.server.errors import invalid
from dateline.server.feed import strategies
from dateline.server.feed.promotions import order
from dateline.server.feed.strategies import Strategy
from dateline.server.fixes import radius_of
from dateline.server.roles import Role
from dateline.server.state import localities
from dateline.server.store import promotions as stored
from dateline.v1.catalog_service_pb2 import Promotion
from dateline.v1.common_pb2 import Locality

pages = Blueprint("promotions", __name__)

_KINDS = "breaking", "pin", "boost"
_USUAL_BOOST = 3


class Form(NamedTuple):
    """What the form for an article's promotion starts with."""

    kind: str
    boost: str
    end_time: float
    area: str
    audience: str  # of the promotion that is running, if any


@pages.get("/promotions")
@open_to(Role.EDIT, Role.ANALYSIS)
def index() -> str:
    running = stored.running(backend().database, backend().now())
    listed: dict[str, list[tuple[Entry, str]]] = {kind: [] for kind in _KINDS}
    for entry in entries.load(sorted(running, key=lambda number: order(running[number]))):
        if entry.promotion:
            listed[kind_of(entry.promotion)].append((entry, audience(entry, entry.promotion)))
    return render_template("promotions.html", listed=listed)


@pages.post(f"{entries.ARTICLE}/reorder")
@open_to(Role.EDIT)
def reorder(number: int) -> ResponseReturnValue:
    promotions.put_before(backend(), number, number_asked("before", 0))
    return changed(number, "reorder", "The order has changed.")


@pages.post(f"{entries.ARTICLE}/end-promotion")
@open_to(Role.EDIT)
def end(number: int) -> ResponseReturnValue:
    promotions.end(backend(), entries.one(number).article.id)
    return changed(number, "end", "The promotion has ended.")


def form_for(entry: Entry) -> Form:
    if not (running := entry.promotion):
        start = max(backend().now(), entry.article.publish_time.seconds)
        return Form("pin", f"{_USUAL_BOOST}", start + promotions.DEFAULT_SECONDS, "", "")
    return Form(
        kind_of(running),
        f"{running.boost or _USUAL_BOOST:g}",
        running.end_time.seconds,
        typed_places.as_typed(running.area) if running.HasField("area") else "",
        audience(entry, running),
    )


def start(number: int) -> ResponseReturnValue:
    """Start the promotion that the form describes, or change the one that is running."""
    entry, form = entries.changeable(number), request.form
    old, kind = entry.promotion or Promotion(), form.get("kind", "")
    if kind not in _KINDS:
        raise invalid("FIELD_REQUIRED", "Choose breaking news, a pin or a boost.")
    new = Promotion(
        article_id=entry.article.id,
        pinned=kind == "pin",
        breaking=kind == "breaking",
        boost=form.get("boost", 0.0, float),
        position=old.position if kind == kind_of(old) else 0,
    )
    if kind == "boost" and not 1 < new.boost <= promotions.MAX_BOOST:
        message = f"Give a boost above 1 and up to {promotions.MAX_BOOST:,}, such as 2.5."
        raise invalid("OUT_OF_RANGE", message)
    new.end_time.seconds = min(int(forms.moment("end")), checks.LAST_SECOND)
    # The form shows no seconds, and pins with no position are in the order of their ends.
    if new.end_time.seconds // 60 == old.end_time.seconds // 60:
        new.end_time.CopyFrom(old.end_time)
    if new.end_time.seconds <= backend().now():
        raise invalid("INVALID_TIME", "That end has passed. Give a later one.")
    if old.HasField("area") and form.get("area") == typed_places.as_typed(old.area):
        new.area.CopyFrom(old.area)
    elif typed := form.get("area", "").strip():
        new.area.CopyFrom(typed_places.meant_by(backend().database, "The area", typed).area)
    running = promotions.promote(backend(), new)
    return changed(number, kind, f"Saved. {audience(entry, running)}")


def kind_of(promotion: Promotion) -> str:
    return "breaking" if promotion.breaking else "pin" if promotion.pinned else "boost"


def audience(entry: Entry, promotion: Promotion) -> str:
    """Who will get a promotion, as `feed/promotions.py` decides it."""
    if entry.status == "Scheduled":
        if promotion.end_time.seconds <= entry.article.publish_time.seconds:
            return "No one will get it: the promotion ends before the article is published."
        when = formats.relative(entry.article.publish_time.seconds)
        return f"No one gets it until it is published, {when}. Then it {_effect(promotion)}"
    if entry.status == "Retracted":
        return f"No one gets it while it is retracted. Once restored, it {_effect(promotion)}"
    if entry.status:
        return f"No one gets it: the article is {entry.status.lower()}."
    return f"It {_effect(promotion)}"


def _effect(promotion: Promotion) -> str:
    who, usual = _readers(promotion), strategies.by_default(backend().state)
    ignoring = [formats.arm_name(each.arm) for each in usual if not _heeds(each, promotion)]
    if len(ignoring) == len(usual):
        elsewhere = (
            f"It leads the top stories for {who}."
            if promotion.pinned
            else f"It ranks higher for {who} only where the app asks for the blend."
        )
        return f"does nothing in the default feed, which is {' or '.join(ignoring)}. {elsewhere}"
    but = f", but not in the experiment’s {' or '.join(ignoring)}" if ignoring else ""
    if promotion.pinned:
        until = "until they have read it"
        return f"leads the default feed and the top stories for {who}, {until}{but}."
    return f"ranks higher in the default feed for {who}{but}."


def _heeds(strategy: Strategy, promotion: Promotion) -> bool:
    """Breaking news needs no fix, since it goes by the reader's own places too."""
    if promotion.HasField("area") and not (strategy.uses_fix or promotion.breaking):
        return False
    takes_boosts = strategy.has_signals and Reason.EDITORS_PICK not in strategy.arm.groups_off
    return promotion.pinned or takes_boosts


def _readers(promotion: Promotion) -> str:
    if not promotion.HasField("area"):
        return "all readers"
    area = promotion.area
    name = localities.name_at(backend().database, area.latitude, area.longitude)
    centre = formats.place_name(Locality(name=name, area=area))
    are = "are, live or often read" if promotion.breaking else "are"
    return f"readers who {are} within {formats.distance(radius_of(area))} of {centre}"
