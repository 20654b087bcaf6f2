"""An issuer's public keys, fetched on a thread of their own so that no call waits for long."""

import threading
from time import monotonic
from urllib.parse import urlsplit

import jwt
import structlog

from dateline.server.errors import unavailable
from dateline.server.limits import ConcurrencyLimit
from dateline.server.sources.web import USER_AGENT

FETCH_SECONDS = 5
WAIT_SECONDS = 3
REFRESH_SECONDS = 300
RETRY_SECONDS = 15
# However many tokens name unknown keys, the issuer is asked no more often than this.
PAUSE_SECONDS = 1


class IssuerKeys:
    """While the key server is down, the keys last fetched stand."""

    def __init__(self, url: str, waiting_calls: int, stop: threading.Event) -> None:
        # Some firewalls turn away urllib's own User-Agent.
        self._client = jwt.PyJWKClient(
            url, cache_jwk_set=False, headers={"User-Agent": USER_AGENT}, timeout=FETCH_SECONDS
        )
        self.keys: dict[str, jwt.PyJWK] = {}
        self._limit = ConcurrencyLimit(waiting_calls, "the OIDC issuer's keys")
        self._wanted = threading.Event()
        self._fetched = threading.Condition()
        self._last_began = -1.0
        self._last_worked = False
        threading.Thread(target=self._run, args=(stop,), name="jwks", daemon=True).start()

    def find(self, key_id: str) -> jwt.PyJWK | None:
        """The key, or None if the issuer does not list it now."""
        if key := self.keys.get(key_id):
            return key
        asked = monotonic()
        with self._limit, self._fetched:
            self._wanted.set()
            answered = self._fetched.wait_for(
                lambda: key_id in self.keys or self._last_began >= asked, WAIT_SECONDS
            )
            if answered and (key_id in self.keys or self._last_worked):
                return self.keys.get(key_id)
        message = "The OIDC issuer's keys cannot be fetched just now. Try again."
        raise unavailable("OIDC_KEYS_UNAVAILABLE", message)

    def _run(self, stop: threading.Event) -> None:
        while True:
            self._wanted.clear()
            began = monotonic()
            keys = self._fetch()
            with self._fetched:
                self.keys = keys or self.keys
                self._last_began, self._last_worked = began, bool(keys)
                self._fetched.notify_all()
            if stop.wait(PAUSE_SECONDS):
                return
            self._wanted.wait(REFRESH_SECONDS if keys else RETRY_SECONDS)

    def _fetch(self) -> dict[str, jwt.PyJWK]:
        try:
            return {str(key.key_id): key for key in self._client.get_signing_keys(refresh=True)}
        except Exception as error:  # Whatever the key server sends, this thread must go on.
            host = urlsplit(self._client.uri).hostname
            log = structlog.get_logger()
            log.warning("cannot fetch the OIDC keys", host=host, problem=str(error))
            return {}
