"""The OIDC issuers: what their claims mean, and which readers their subjects name."""

import hashlib
import re
import threading
import time
from collections.abc import Mapping
from typing import Any

import structlog

from dateline.server.actions import checks
from dateline.server.api.jwks import IssuerKeys
from dateline.server.backend import Backend
from dateline.server.settings.access import GOOGLE, OidcIssuer, canonical
from dateline.server.store import metadata
from dateline.server.store.database import Database, Sql, StoreUnavailable

LEEWAY_SECONDS = 30
# The issuer whose subjects are readers' ids as they stand.
_FIRST_ISSUER = "first_oidc_issuer"
# The ids that the server makes up: for anonymous readers, and in `Issuer.reader_id`.
_RESERVED = re.compile(r"r_[0-9a-f]{32}|oidc:[0-9a-f]{64}|oidc:.*#.*", re.DOTALL)

# Firebase has no single sign-on: each sign-in sets `auth_time`, and a refresh keeps it.
_FIREBASE = r"https://securetoken\.google\.com/.+"
_NEVER_BACKDATE = (
    _FIREBASE,
    re.escape(GOOGLE),
    r"https://appleid\.apple\.com",
    r"https://(issuer-)?cognito-idp\..+",
    r"https://[^/]+\.auth0\.com/",
)
_BACKDATING_SECONDS = 300  # as Entra does

Claims = Mapping[str, Any]


class Issuer:
    def __init__(self, given: OidcIssuer, first: str, keys: IssuerKeys) -> None:
        self.keys = keys
        self._audiences = given.audience
        self._readers_of = canonical(given.readers_of or given.issuer)
        self._is_first = self._readers_of == first
        name = canonical(given.issuer)
        is_prompt = any(re.fullmatch(form, name) for form in _NEVER_BACKDATE)
        self._backdating = 0 if is_prompt else _BACKDATING_SECONDS
        self._always_logs_in = given.forces_login or bool(re.fullmatch(_FIREBASE, name))

    def is_for_us(self, claims: Claims) -> bool:
        audience = claims.get("aud")
        if audience is None and claims.get("token_use") == "access":  # Cognito's access tokens
            audience = claims.get("client_id")
        named = audience if isinstance(audience, list) else [audience]
        return any(each in self._audiences for each in named)

    def reader_id(self, subject: str) -> str:
        """An id that no other issuer's subject leads to, and that no anonymous reader has."""
        if self._is_first and not _RESERVED.fullmatch(subject):
            return subject
        whole = f"{self._readers_of}#{subject}"
        if len(f"oidc:{whole}".encode()) > checks.NAME_BYTES:
            whole = hashlib.sha256(whole.encode()).hexdigest()
        return f"oidc:{whole}"

    def made(self, claims: Claims) -> float:
        """When a token was made. One young token shows that this issuer backdates none."""
        stated = float(claims["iat"])
        if time.time() - stated < self._backdating - LEEWAY_SECONDS:
            self._backdating = 0
        return stated + self._backdating

    def signed_in(self, claims: Claims) -> float:
        """The latest time at which the sign-in behind a token can have been.

        Under single sign-on, a new sign-in has as old an `auth_time` as a refreshed token.
        """
        made, logged_in = self.made(claims), float(claims.get("auth_time") or 0)
        return min(made, logged_in) if self._always_logs_in and logged_in > 0 else made


def configured(backend: Backend, stop: threading.Event) -> dict[str, Issuer]:
    """Each issuer by its canonical name."""
    listed = backend.settings.oidc_issuers()
    first = _first(backend.database, canonical(listed[0].issuer))
    if first not in {canonical(each.readers_of or each.issuer) for each in listed}:
        structlog.get_logger().warning(
            "no OIDC issuer reaches the first one's readers; if it was renamed, set readers_of",
            first=first,
        )
    waiting_calls = max(1, backend.settings.max_calls // 4 // len(listed))
    return {
        canonical(each.issuer): Issuer(each, first, IssuerKeys(each.jwks_url, waiting_calls, stop))
        for each in listed
    }


def _first(database: Database, name: str) -> str:
    """It is stored once, so that no change of settings hands its readers to another issuer."""

    def claim(sql: Sql) -> bytes:
        if _FIRST_ISSUER not in metadata.load(sql):
            metadata.put(sql, _FIRST_ISSUER, name.encode())
        return metadata.load(sql)[_FIRST_ISSUER]

    if stored := metadata.load(database).get(_FIRST_ISSUER):
        return stored.decode()
    try:
        return database.write(claim).decode()
    except StoreUnavailable:  # A full disk must not stop the start. The next one stores it.
        return name
