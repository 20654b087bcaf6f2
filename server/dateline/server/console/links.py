"""Links that open the console once. They are signed with the admin key, and do not contain it."""

import hashlib
import secrets
import threading
import time
from urllib.parse import urlsplit

from itsdangerous import BadData, URLSafeTimedSerializer

SECONDS = 15 * 60


def make(http_url: str, admin_key: str, page: str = "/") -> str:
    code = _signer(admin_key, urlsplit(http_url).netloc).dumps([secrets.token_urlsafe(6), page])
    return f"{http_url}/enter/{code}"


class Redeemer:
    def __init__(self, started: float) -> None:
        self._started = started  # by time.monotonic
        self._spent: set[str] = set()
        self._lock = threading.Lock()

    def redeem(self, code: str, admin_key: str, host: str) -> str | None:
        """The page that a link opens, if it is genuine, fresh and unused."""
        try:
            signer = _signer(admin_key, host)
            (nonce, page), made = signer.loads(code, SECONDS, return_timestamp=True)
        except BadData:
            return None
        with self._lock:
            # An earlier process may have honoured an earlier link.
            started = int(time.time() - (time.monotonic() - self._started))
            if made.timestamp() < started or nonce in self._spent:
                return None
            self._spent.add(nonce)
        return str(page)


def _signer(admin_key: str, host: str) -> URLSafeTimedSerializer:
    how = {"key_derivation": "hmac", "digest_method": hashlib.sha256}
    return URLSafeTimedSerializer(admin_key, f"console link {host}", signer_kwargs=how)
