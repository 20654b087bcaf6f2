"""What the pages' forms have in common."""

from collections.abc import Callable
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from flask import flash, request
from flask.typing import ResponseReturnValue

from dateline.server.errors import ApiError, invalid


def shown_again(page: Callable[..., str], refusal: ApiError) -> ResponseReturnValue:
    """The page of a form that was refused. Its `field`s hold what was typed."""
    if request.method != "POST":
        raise refusal
    flash(refusal.message, "problem")
    return page(**request.view_args or {}), 503 if refusal.retryable else 400


def moment(name: str) -> float:
    """A `datetime-local` field, in the browser's time zone if forms.js has sent that."""
    try:
        zone: tzinfo = ZoneInfo(request.form["zone"]) if request.form.get("zone") else UTC
    except (ValueError, OSError, ZoneInfoNotFoundError):
        message = "The server does not know your browser’s time zone. Set your device to another."
        raise invalid("INVALID_TIME_ZONE", message) from None
    try:
        return datetime.fromisoformat(request.form.get(name, "")).replace(tzinfo=zone).timestamp()
    except (ValueError, OverflowError):
        raise invalid("INVALID_TIME", "Give a date and a time of day.") from None
