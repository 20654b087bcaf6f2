"""The publisher's own OIDC tokens. A token's `sub` is its reader's id."""

import threading
import time
from dataclasses import dataclass

import jwt
from grpc import StatusCode

from dateline.server.actions import checks, tokens
from dateline.server.api.jwks import IssuerKeys
from dateline.server.backend import Backend
from dateline.server.errors import ApiError
from dateline.server.state import Reader

LEEWAY_SECONDS = 30
_REMEMBERED = 50_000
_REMEMBERED_SECONDS = 300


@dataclass(slots=True)
class Verified:
    reader_id: str
    signed_in: float  # refreshing a token leaves this as it was, so revocation goes by it
    issued: float
    expires: float
    key_id: str
    # The reader's row when the token was last found unrevoked. A revocation loads it anew.
    good_for: object = None


class Oidc:
    def __init__(self, backend: Backend, stop: threading.Event) -> None:
        self._backend = backend
        settings = backend.settings
        self._keys = IssuerKeys(settings.oidc_jwks_url, settings.max_calls // 4, stop)
        self._verified: dict[bytes, Verified] = {}
        self._emptied = time.monotonic()

    def sweep(self) -> None:
        """Start afresh now and then, or the ids of erased readers would stay in memory."""
        if time.monotonic() - self._emptied > _REMEMBERED_SECONDS:
            self._verified, self._emptied = {}, time.monotonic()

    def reader_of(self, token: str, digest: bytes) -> tuple[Reader, Verified]:
        """The token's reader, who is a stranger until they first store something."""
        known = self._verified.get(digest)
        if not (known and time.time() < known.expires and known.key_id in self._keys.keys):
            self._verified.pop(digest, None)
            known = self._verify(token)
        readers = self._backend.state.readers
        reader = readers.by_id(known.reader_id)
        if reader is None or reader.row is not known.good_for:
            self._verified.pop(digest, None)
            database = self._backend.database
            tokens.check_issue_time(self._backend, database, known.reader_id, known.signed_in)
            known.good_for = reader.row if reader else None
            if len(self._verified) >= _REMEMBERED:
                self._verified = {}
            self._verified[digest] = known
        return reader or readers.stranger(known.reader_id), known

    def _verify(self, token: str) -> Verified:
        settings = self._backend.settings
        try:
            header = jwt.get_unverified_header(token)
            if header.get("alg") not in settings.oidc_algorithms:
                raise _refused("is signed with an algorithm that is not in oidc_algorithms")
            key_id = header.get("kid", "")
            if not (key := self._keys.find(key_id)):
                raise _refused("is signed with a key that the issuer does not list")
            claims = jwt.decode(
                token,
                key.key,
                settings.oidc_algorithms,
                {"require": ["exp", "iat", "sub"]},
                audience=settings.oidc_audience,
                issuer=settings.oidc_issuer,
                leeway=LEEWAY_SECONDS,
            )
            issued = float(claims["iat"])
            signed_in = min(issued, float(claims.get("auth_time", issued)))
            expires = float(claims["exp"]) + LEEWAY_SECONDS
        except jwt.ExpiredSignatureError:
            message = "The token in `authorization` has expired. Get a new one from its issuer."
            raise ApiError(StatusCode.UNAUTHENTICATED, "TOKEN_EXPIRED", message) from None
        except jwt.InvalidAudienceError:
            raise _refused("has an `aud` other than oidc_audience") from None
        except jwt.InvalidIssuerError:
            raise _refused("has an `iss` other than oidc_issuer") from None
        # PyJWT lets these through for claims of the wrong type, and for a key of another family.
        except (jwt.PyJWTError, TypeError, ValueError, OverflowError):
            raise _refused("needs a good signature, and valid iss, aud, sub, iat and exp") from None
        try:
            reader_id = checks.identifier("sub", claims["sub"])
            reader_id.encode()  # JSON can hold half a surrogate pair.
        except (ApiError, UnicodeError):
            raise _refused(f"needs a `sub` of 1 to {checks.NAME_BYTES} bytes of text") from None
        return Verified(reader_id, signed_in, issued, expires, key_id)


def _refused(fault: str) -> ApiError:
    message = f"The OIDC token in `authorization` {fault}. Sign in again, or check the settings."
    return ApiError(StatusCode.UNAUTHENTICATED, "TOKEN_INVALID", message)
