"""Erasing a reader or their whereabouts, from the tables and then from the files."""

import secrets
import threading
from functools import partial

from grpc import StatusCode

from dateline.server import influence
from dateline.server.actions import tokens
from dateline.server.actions.readers import filled_from, replaced
from dateline.server.backend import Backend
from dateline.server.errors import ApiError, invalid
from dateline.server.store import history, merges, metadata, reader_models, readers, retention
from dateline.server.store.database import Database, Sql
from dateline.v1.reader_service_pb2 import Reader

# Set in the transaction that erases, and emptied after the scrub: no failure or crash between
# the two can leave the files unscrubbed for good.
SCRUB_DUE = "scrub_due"
_scrubbing = threading.Lock()


def delete_reader(backend: Backend, reader: readers.ReaderRow, at_least: float = 0) -> bool:
    """Erase a reader, and return whether they were stored. See `tokens.void` for `at_least`."""

    def delete(sql: Sql) -> bool:
        number = reader.number or readers.numbers_of(sql, [reader.id]).get(reader.id, 0)
        if stored := readers.rows(sql, [number]):
            tokens.void(backend, sql, stored[0], at_least)
            history.erase(sql, number)
            _owe_scrub(sql)
        elif backend.settings.oidc_issuer:
            # They may hold a token all the same, and a queue of events that would create them.
            tokens.void(backend, sql, reader, at_least)
        return bool(stored)

    _shorten(backend.database, reader.number)
    was_stored = backend.database.write(delete)
    finish(backend)
    return was_stored


def forget_locations(backend: Backend, number: int) -> None:
    located = history.with_fixes(backend.database, number)
    while len(located) > history.A_COMMIT:  # Other writers get their turns between.
        backend.database.write(
            partial(retention.erase_fixes, positions=located[-history.A_COMMIT :])
        )
        del located[-history.A_COMMIT :]

    def forget(sql: Sql) -> None:
        row = tokens.row_of(sql, number)
        retention.erase_fixes(sql, located)
        reader_models.delete(sql, [number])
        readers.save(sql, replaced(row, Reader(), ["home"]))
        _owe_scrub(sql)

    backend.database.write(forget)
    finish(backend)


def merge(backend: Backend, account: int, anonymous_token: str) -> None:
    """Give an account the history of the token's reader, and erase that reader."""
    now = backend.now()

    def absorb(sql: Sql) -> None:
        other = readers.with_token(sql, tokens.digest(anonymous_token))
        if other is None:
            message = (
                "anonymous_token is unknown or revoked. If this call is a retry, the merge is done."
            )
            raise ApiError(StatusCode.PERMISSION_DENIED, "ANONYMOUS_TOKEN_INVALID", message)
        if other == account:
            message = "anonymous_token is this account's own. Send the anonymous reader's."
            raise invalid("SAME_READER", message)
        absorbed = tokens.row_of(sql, other)
        joined = filled_from(tokens.row_of(sql, account), absorbed)
        tokens.void(backend, sql, absorbed)
        influence.inherit(sql, other, account, now)
        merges.begin(sql, other, account)
        readers.save(sql, joined)
        _owe_scrub(sql)

    backend.database.write(absorb)
    finish(backend)


def finish(backend: Backend) -> None:
    """Scrub the files if an erasure is waiting for that. Erasures that wait together share one."""
    with _scrubbing:
        due = metadata.load(backend.database).get(SCRUB_DUE)
        if not due:
            return
        backend.database.scrub()

        def settle(sql: Sql) -> None:
            if metadata.load(sql)[SCRUB_DUE] == due:
                metadata.put(sql, SCRUB_DUE, b"")

        backend.database.write(settle)


def _shorten(database: Database, reader: int) -> None:
    """Delete most of a long history in small commits, so that other writers get their turns."""
    for number in history.numbers(database, reader):
        while len(some := history.some_events(database, number)) == history.A_COMMIT:
            database.write(partial(retention.delete_events, positions=some))


def _owe_scrub(sql: Sql) -> None:
    metadata.put(sql, SCRUB_DUE, secrets.token_bytes(8))
