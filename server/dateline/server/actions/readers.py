"""Signing readers up, and changing their profiles."""

import hmac
import secrets
import time
from collections.abc import Sequence

from grpc import StatusCode

from dateline.server.actions import checks, places, tokens
from dateline.server.backend import Backend
from dateline.server.errors import ApiError, invalid
from dateline.server.store import log, readers, standings
from dateline.server.store import tokens as stored_tokens
from dateline.server.store.database import Sql
from dateline.server.store.readers import ReaderRow
from dateline.server.store.standings import VOUCHED, Standing
from dateline.v1.reader_service_pb2 import Reader

MAX_SCORE = 10
MAX_FEED_SIZE = 1000
RETRY_SECONDS = 3600
SHORTEST_REQUEST_ID = 16

_SETTINGS = [field.name for field in Reader.DESCRIPTOR.fields if field.name != "id"]


def sign_up(
    backend: Backend, reader: Reader, request_id: str = "", standing: float = VOUCHED
) -> tuple[Reader, str]:
    """Create a reader, with a random id unless one is given, and return them with a token."""
    profile = _cleaned(backend, reader)
    reader_id = checks.identifier("reader.id", reader.id or "r_" + secrets.token_hex(16))
    by_admin = standing == VOUCHED
    receipt = _receipt(backend, by_admin, reader.id, request_id) if request_id else None
    now = backend.now()

    def create(sql: Sql) -> tuple[ReaderRow, str]:
        since = time.time() - RETRY_SECONDS
        if receipt and (earlier := stored_tokens.holder_since(sql, receipt, since)):
            return tokens.row_of(sql, earlier), tokens.add(sql, earlier)
        if readers.numbers_of(sql, [reader_id]):
            message = "reader.id is taken. Call UpdateReader or IssueToken for that reader."
            raise ApiError(StatusCode.ALREADY_EXISTS, "READER_EXISTS", message)
        number = readers.ensure(sql, [reader_id], now)[reader_id]
        row = tokens.row_of(sql, number)._replace(profile=profile.SerializeToString())
        readers.save(sql, row)
        standings.save(sql, [Standing(number, standing)])
        if receipt:
            stored_tokens.add(sql, receipt, number, time.time())
        return row, tokens.add(sql, number)

    row, token = backend.database.write(create)
    created = Reader.FromString(row.profile)
    created.id = row.id
    return created, token


def admit(backend: Backend, reader_id: str, issued: float) -> None:
    """Create the reader whom an OIDC token vouches for, unless they were erased after its issue."""
    now = backend.now()

    def create(sql: Sql) -> None:
        tokens.check_issue_time(backend, sql, reader_id, issued)
        is_new = not readers.numbers_of(sql, [reader_id])
        number = readers.ensure(sql, [reader_id], now)[reader_id]
        if is_new:  # An issuer's accounts may cost as little as ours.
            standings.save(sql, [Standing(number, 0)])
        log.record_change(sql, log.Change.READER, readers=[number])

    backend.database.write(create)


def update(backend: Backend, number: int, reader: Reader, mask: Sequence[str] = ()) -> None:
    """Replace the fields that the mask names or, with no mask, those that are not empty."""
    values = _cleaned(backend, reader)
    if not {*mask} <= {*_SETTINGS, "*"}:
        message = f"update_mask may name only {', '.join(_SETTINGS)}, or * for all of them."
        raise invalid("INVALID_MASK", message)
    fields = _SETTINGS if "*" in mask else [*dict.fromkeys(mask)] or _filled(values)
    now = backend.now()

    def change(sql: Sql) -> None:
        row = replaced(tokens.row_of(sql, number), values, fields)
        if "preferences" in fields:  # The new scores stand as given: earlier votes are spent.
            row = row._replace(scored_time=now, scored_position=log.head(sql))
        readers.save(sql, row)

    backend.database.write(change)


def filled_from(account: ReaderRow, other: ReaderRow) -> ReaderRow:
    """An account whose empty settings are taken from another reader."""
    theirs = Reader.FromString(other.profile)
    fields = [*{*_filled(theirs)} - {*_filled(Reader.FromString(account.profile))}]
    if "preferences" in fields:
        account = account._replace(
            scored_time=other.scored_time, scored_position=other.scored_position
        )
    return replaced(account, theirs, fields)


def _filled(profile: Reader) -> list[str]:
    return [field.name for field, _ in profile.ListFields()]


def replaced(row: ReaderRow, values: Reader, fields: Sequence[str]) -> ReaderRow:
    old = Reader.FromString(row.profile)
    kept = {field.name: value for field, value in old.ListFields() if field.name not in fields}
    given = {field.name: value for field, value in values.ListFields() if field.name in fields}
    return row._replace(profile=Reader(**kept, **given).SerializeToString())


def _cleaned(backend: Backend, given: Reader) -> Reader:
    """The profile to store, which leaves out the id."""
    checks.batch("reader.preferences", given.preferences)
    if not all(0 <= score <= MAX_SCORE for score in given.preferences.values()):
        raise invalid("OUT_OF_RANGE", f"Give reader.preferences scores from 0 to {MAX_SCORE}.")
    if not 0 <= given.feed_size <= MAX_FEED_SIZE:
        raise invalid("OUT_OF_RANGE", f"Give a reader.feed_size from 0 to {MAX_FEED_SIZE:,}.")
    return Reader(
        preferences={
            checks.prose("reader.preferences", category, checks.NAME_BYTES): score
            for category, score in given.preferences.items()
        },
        feed_size=given.feed_size,
        muted_sources=_names("reader.muted_sources", given.muted_sources, checks.NAME_BYTES),
        languages=_names("reader.languages", given.languages, checks.LANGUAGE_BYTES),
        home=places.located(backend, "reader.home", given.home) if given.home.ByteSize() else None,
    )


def _names(field: str, names: Sequence[str], limit: int) -> list[str]:
    checks.batch(field, names)
    return [checks.prose(field, name, limit) for name in names]


def _receipt(backend: Backend, by_admin: bool, chosen_id: str, request_id: str) -> bytes:
    """What stands for a sign-up among the reader's tokens, so that it dies when they do.

    It is longer than a token's digest, so no token can match it. The admin's stand apart: a
    backend may well use an order's or a user's number, which anyone could send too.
    """
    checks.identifier("request_id", request_id)
    if len(request_id.encode()) < SHORTEST_REQUEST_ID:
        message = f"request_id is under {SHORTEST_REQUEST_ID} bytes. Send a random UUID."
        raise invalid("INVALID_ID", message)
    signed = f"sign-up\0{by_admin}\0{chosen_id}\0{request_id}".encode()
    return hmac.digest(backend.signing_key, signed, "sha384")
