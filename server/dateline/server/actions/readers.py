"""Signing readers up, changing their profiles, and listing them."""

import hmac
import secrets
import time
from collections.abc import Sequence

from grpc import StatusCode

from dateline.server.actions import checks, erasure, profiles, tokens
from dateline.server.backend import Backend
from dateline.server.errors import ApiError, admin_only, invalid
from dateline.server.store import log, readers, standings
from dateline.server.store import tokens as stored_tokens
from dateline.server.store.database import Sql, last_number
from dateline.server.store.readers import ReaderRow
from dateline.server.store.standings import VOUCHED, Standing
from dateline.v1 import reader_service_pb2 as pb
from dateline.v1.reader_service_pb2 import Reader

RETRY_SECONDS = 3600
SHORTEST_REQUEST_ID = 16

_SETTINGS = [each.name for each in Reader.DESCRIPTOR.fields]
_SETTINGS = [name for name in _SETTINGS if name not in ("id", "chosen_preferences")]
# An app that predates these would clear them with "*".
_CLEARED_BY_NAME = {"entitlements", "profiling_disabled"}
_LISTED_AMONG = 50_000  # A page of readers looks at so many at most.


def sign_up(
    backend: Backend, reader: Reader, request_id: str = "", standing: float = VOUCHED
) -> tuple[Reader, str]:
    """Create a reader, with a random id unless one is given, and return them with a token."""
    profile = profiles.cleaned(backend, reader)
    reader_id = checks.identifier("reader.id", reader.id or "r_" + secrets.token_hex(16))
    by_admin = standing == VOUCHED
    if profile.entitlements and not by_admin:
        raise admin_only("Setting reader.entitlements")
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
    created.chosen_preferences.update(created.preferences)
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


def update(
    backend: Backend, number: int, request: pb.UpdateReaderRequest, by_admin: bool = True
) -> None:
    values = profiles.cleaned(backend, request.reader)
    fields = _named(request.update_mask.paths, profiles.filled(values))
    changes = profiles.cleaned_changes(backend, request)
    opts_out, now = values.profiling_disabled and "profiling_disabled" in fields, backend.now()

    def changed(sql: Sql) -> tuple[ReaderRow, bool]:
        """The new row, and whether profiling ends with it."""
        row = tokens.row_of(sql, number)
        old = Reader.FromString(row.profile)
        if not by_admin and "entitlements" in fields and old.entitlements != values.entitlements:
            raise admin_only("Changing reader.entitlements")
        row = profiles.replaced(row, values, fields)
        if changes.ByteSize():
            row = profiles.with_changes(sql, row, changes)
        if "preferences" in fields:  # The new scores stand as given: earlier votes are spent.
            row = row._replace(scored_time=now, scored_position=log.head(sql))
        return row, opts_out and not old.profiling_disabled

    def change(sql: Sql) -> None:
        row, ends_profiling = changed(sql)
        if ends_profiling:
            erasure.forget(sql, number)
        readers.save(sql, row)

    if opts_out:
        changed(backend.database)  # A request that is refused must erase nothing.
        erasure.forget_most(backend.database, number)
    backend.database.write(change)


def page(sql: Sql, request: pb.ListReadersRequest) -> pb.ListReadersResponse:
    """The token is the number of the next reader."""
    size, first = checks.page_size(request.page_size), checks.page_number(request.page_token, 1)
    since = checks.moment("active_after", request.active_after)
    numbers = range(first, first + _LISTED_AMONG)
    found = standings.active_since(sql, since, numbers, size + 1)
    following = found[size][0] if len(found) > size else numbers.stop
    is_last = following > last_number(sql, "readers")
    response = pb.ListReadersResponse(next_page_token="" if is_last else str(following))
    for _, id, create_time, event_time in found[:size]:
        entry = response.readers.add(reader_id=id)
        entry.create_time.FromMicroseconds(round(create_time * 1e6))
        if event_time:
            entry.active_time.FromMicroseconds(round(event_time * 1e6))
    return response


def _named(mask: Sequence[str], filled: list[str]) -> list[str]:
    """The fields that a mask names or, with no mask, those that are not empty."""
    if not {*mask} <= {*_SETTINGS, "*"}:
        message = f"update_mask may name only {', '.join(_SETTINGS)}, or * for all of them."
        raise invalid("INVALID_MASK", message)
    if "*" in mask:
        return [*({*_SETTINGS} - _CLEARED_BY_NAME), *filled, *mask]
    return [*mask] or filled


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
