"""Erasing a reader, their history or their whereabouts, from the tables and then from the files."""

import math
import secrets
import threading
from collections.abc import Sequence
from functools import partial

from grpc import StatusCode

from dateline.model.stats.ballots import NO_CLUSTER
from dateline.server import influence
from dateline.server.actions import checks, saves, tokens
from dateline.server.actions.profiles import filled_from, replaced
from dateline.server.backend import Backend
from dateline.server.errors import ApiError, invalid
from dateline.server.store import (
    articles,
    history,
    log,
    merges,
    metadata,
    reader_models,
    readers,
    retention,
    standings,
    tallies,
)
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
            owe_scrub(sql)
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
        owe_scrub(sql)

    backend.database.write(forget)
    finish(backend)


def forget_history(backend: Backend, number: int, article_ids: Sequence[str] | None) -> None:
    """Erase a reader's events on these articles or, with None, on all. The scrub soon follows."""
    database, chosen = backend.database, None
    if article_ids is not None:
        checks.batch("article_ids", article_ids)
        chosen = list(articles.numbers_of(database, article_ids).values())
    if forget_most(database, number, chosen) or chosen is None:
        database.write(lambda sql: forget(sql, tokens.row_of(sql, number).number, chosen))


def forget_most(database: Database, reader: int, chosen: list[int] | None = None) -> bool:
    """In small commits, so that `forget` holds up no writer for long. Says if there was any."""
    found = some = history.to_forget(database, reader, chosen)
    while len(some) == history.A_COMMIT:
        database.write(partial(history.erase_events, positions=some))
        some = history.to_forget(database, reader, chosen)
    return bool(found)


def forget(sql: Sql, reader: int, chosen: list[int] | None = None) -> None:
    """Erase a reader's events, saves aside, and what was learned from them."""
    while some := history.to_forget(sql, reader, chosen):
        history.erase_events(sql, some, announce=False)
    reader_models.delete(sql, [reader])
    if chosen is None:
        saves.tidy(sql, reader, -math.inf, spent=0)
        tallies.erase(sql, reader)
        reader_models.set_clusters(sql, {reader: NO_CLUSTER})
        standings.save(sql, [standings.load(sql, [reader])[reader]._replace(event_time=0)])
    for change in (log.Change.ERASED, log.Change.READER):
        log.record_change(sql, change, readers=[reader])
    owe_scrub(sql)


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
        saves.tidy(sql, account, now)
        if Reader.FromString(joined.profile).profiling_disabled:
            forget(sql, account)
        readers.save(sql, joined)
        owe_scrub(sql)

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
            database.write(partial(history.erase_events, positions=some))


def owe_scrub(sql: Sql) -> None:
    metadata.put(sql, SCRUB_DUE, secrets.token_bytes(8))
