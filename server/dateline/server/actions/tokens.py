"""Readers' tokens: issuing them, and making them worthless."""

import hashlib
import hmac
import secrets
import time

from grpc import StatusCode

from dateline.server.backend import Backend
from dateline.server.errors import ApiError, not_found
from dateline.server.store import log, readers
from dateline.server.store import tokens as stored
from dateline.server.store.database import Sql

MAX_TOKENS = 100
# No clock that is right stamps a revocation further ahead than this.
_HORIZON_SECONDS = 60
# Added to the monotonic clock, this gives a time that no later jump of the real one moves.
_MONOTONIC_START = time.time() - time.monotonic()


def digest(secret: str) -> bytes:
    """What is stored of a token or a key. Both are long and random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).digest()


def worthless() -> ApiError:
    message = "The token in `authorization` is unknown or revoked. Sign in or sign up again."
    return ApiError(StatusCode.UNAUTHENTICATED, "TOKEN_INVALID", message)


def no_reader(field: str = "reader_id") -> ApiError:
    message = f"{field} names no reader. Check the id, or call CreateReader first."
    return not_found("READER_NOT_FOUND", message)


def row_of(sql: Sql, number: int) -> readers.ReaderRow:
    """A reader as they stand inside a transaction: they may have been erased on the way there."""
    if found := readers.rows(sql, [number]):
        return found[0]
    raise no_reader()


def add(sql: Sql, reader: int) -> str:
    """Make a token. Past the limit, the reader's oldest gives way."""
    token = "dlr_" + secrets.token_urlsafe(32)
    stored.add(sql, digest(token), reader, time.time())
    stored.keep_newest(sql, reader, MAX_TOKENS)
    log.record_change(sql, log.Change.READER, readers=[reader])
    return token


def issue(backend: Backend, reader: int) -> str:
    return backend.database.write(lambda sql: add(sql, row_of(sql, reader).number))


def revoke(backend: Backend, reader: int, at_least: float = 0) -> str:
    """Make a reader's tokens worthless, and return a new one. See `void` for `at_least`."""

    def replace(sql: Sql) -> str:
        void(backend, sql, row_of(sql, reader), at_least)
        return add(sql, reader)

    return backend.database.write(replace)


def void(backend: Backend, sql: Sql, reader: readers.ReaderRow, at_least: float = 0) -> None:
    """Delete our tokens, and refuse from now on the OIDC tokens issued so far.

    An issuer's clock may run ahead of ours: `at_least` is the issue time of a token that exists.
    """
    stored.remove_all(sql, reader.number)
    now, steady = max(time.time(), at_least), max(_MONOTONIC_START + time.monotonic(), at_least)
    stored.set_revoked(sql, _pseudonym(backend, reader.id), now, fallback=steady)


def check_issue_time(backend: Backend, sql: Sql, reader_id: str, issued: float) -> None:
    """Refuse an OIDC token from before its reader's last revocation or deletion."""
    revoked = stored.revoked(sql, _pseudonym(backend, reader_id), time.time() + _HORIZON_SECONDS)
    if revoked is not None and issued <= revoked:
        raise worthless()


def check_sign_in(backend: Backend, reader_id: str, signed_in: float) -> None:
    """`check_issue_time`, outside a transaction, and with a way out of a revocation in the future.

    If its fallback is in the future too, it happened by now at the latest, so it counts from now.
    Its own time is kept, since the clock that is wrong may be the present one.
    """
    database, pseudonym, now = backend.database, _pseudonym(backend, reader_id), time.time()
    horizon = now + _HORIZON_SECONDS
    if (revoked := stored.revoked(database, pseudonym, horizon)) is None:
        return
    if revoked > horizon:
        database.write(lambda sql: stored.set_fallback(sql, pseudonym, now, horizon))
    check_issue_time(backend, database, reader_id, signed_in)


def _pseudonym(backend: Backend, reader_id: str) -> bytes:
    return hmac.digest(backend.signing_key, b"revoked\0" + reader_id.encode(), "sha256")
