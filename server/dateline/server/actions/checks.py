"""Checks that many fields share. A message names the field, and never repeats its value."""

import re
from collections.abc import Mapping, Sequence, Sized

from google.protobuf.duration_pb2 import Duration
from google.protobuf.timestamp_pb2 import Timestamp

from dateline.server.errors import ApiError, invalid
from dateline.v1.common_pb2 import Rejection, Values

MAX_ENTRIES = 1000
MAX_NAMES, MAX_ATTRIBUTES = 64, 16  # of one article
ARTICLE_ID_BYTES = 2048
NAME_BYTES = 256  # a reader's or an event's id, a category, a source or a tag
LANGUAGE_BYTES = 64

# The years 1 to 9999, and 10,000 years: what a Timestamp and a Duration may hold.
_FIRST_SECOND, LAST_SECOND = -62_135_596_800, 253_402_300_799
_LONGEST_SECONDS = 315_576_000_000


def rejection(index: int, refusal: ApiError, retryable: bool = False) -> Rejection:
    return Rejection(
        index=index,
        reason=refusal.reason,
        message=refusal.message,
        retryable=retryable or refusal.retryable,
    )


def batch(field: str, entries: Sized, limit: int = MAX_ENTRIES) -> None:
    if len(entries) > limit:
        message = f"{field} has {len(entries):,} entries. Send at most {limit:,}."
        raise invalid("TOO_MANY_ENTRIES", message)


def size(field: str, text: str, limit: int) -> None:
    # No character takes more than four bytes, so most text need not be encoded.
    if len(text) * 4 > limit and (length := len(text.encode())) > limit:
        message = f"{field} has {length:,} bytes. Shorten it to {limit:,} or fewer."
        raise invalid("FIELD_TOO_LONG", message)


def identifier(field: str, text: str, limit: int = NAME_BYTES) -> str:
    if 0 < len(text) * 4 <= limit and "\0" not in text:  # Every event comes this way three times.
        return text
    if not text:
        raise invalid("FIELD_REQUIRED", f"{field} is empty. Set it.")
    if "\0" in text:
        raise invalid("INVALID_ID", f"{field} holds a NUL character. Leave it out.")
    size(field, text, limit)
    return text


def prose(field: str, text: str, limit: int) -> str:
    """Text as it can be stored: PostgreSQL cannot hold NUL."""
    size(field, text, limit)
    return text.replace("\0", "")


def names(
    field: str, given: Sequence[str], most: int = MAX_NAMES, limit: int = NAME_BYTES
) -> list[str]:
    batch(field, given, most)
    return [prose(field, name, limit) for name in given]


def entitlements(field: str, given: Sequence[str]) -> list[str]:
    """A blank one is refused: to drop it could open a body to everyone."""
    batch(field, given, MAX_NAMES)
    return [identifier(field, name) for name in given]


def attributes(field: str, given: Mapping[str, Values]) -> dict[str, Values]:
    batch(field, given, MAX_ATTRIBUTES)
    return {
        identifier(f"A name in {field}", name): Values(values=names(field, each.values))
        for name, each in given.items()
    }


def page_size(asked: int) -> int:
    """For the lists whose pages are as large as may be, unless a request says otherwise."""
    if asked < 0:
        message = "page_size is negative. Send 1 to 1,000, or 0 for the default."
        raise invalid("OUT_OF_RANGE", message)
    return min(asked or MAX_ENTRIES, MAX_ENTRIES)


def foreign_page_token() -> ApiError:
    message = "page_token is not from this list. Send it unchanged, or leave it out."
    return invalid("PAGE_TOKEN_INVALID", message)


def page_number(token: str, first: int) -> int:
    """For the lists whose page token is a number."""
    if not re.fullmatch("[0-9]{0,15}", token):
        raise foreign_page_token()
    return int(token or first)


def moment(field: str, stamp: Timestamp) -> float:
    """Seconds since the Unix epoch."""
    seconds, nanos = stamp.seconds, stamp.nanos
    if not (_FIRST_SECOND <= seconds <= LAST_SECOND and 0 <= nanos < 1_000_000_000):
        message = (
            f"{field} is not a time. Give seconds (not milliseconds) since 1970, within the years "
            "1 to 9999, and nanos from 0 to 999,999,999."
        )
        raise invalid("INVALID_TIME", message)
    # Rounded as the store rounds, or an article published at the clock's time could lie after it.
    return (seconds * 1_000_000 + nanos // 1000) / 1e6


def span(field: str, duration: Duration) -> float:
    """Seconds."""
    seconds, nanos = duration.seconds, duration.nanos
    if not (0 <= seconds <= _LONGEST_SECONDS and 0 <= nanos < 1_000_000_000):
        message = f"{field} is negative or malformed. Give 0 seconds or more, or leave it out."
        raise invalid("INVALID_DURATION", message)
    return seconds + nanos / 1e9
