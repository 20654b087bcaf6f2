"""The admin key. The store holds its digest, so that every server of a deployment agrees on it."""

import re
import secrets
from pathlib import Path

from dateline.server.actions.tokens import digest
from dateline.server.backend import Backend
from dateline.server.errors import failed_precondition, invalid
from dateline.server.private_file import write_privately
from dateline.server.settings import Settings
from dateline.server.store import metadata
from dateline.server.store.database import Sql

ADMIN_KEY = "admin_key"
# The digests of the keys that rotation has replaced, end to end.
_RETIRED = "retired_admin_keys"


def key_file(settings: Settings) -> Path:
    """Where a generated key is kept."""
    return settings.data / "admin.key"


def ensure_admin_key(backend: Backend) -> str | None:
    """Put the configured key in force or, on first start, generate one.

    Returns the key in force, or None if this machine does not have it.
    """
    given = backend.settings.admin_key.get_secret_value().strip()
    if given and not re.fullmatch("[!-~]{16,256}", given):
        message = (
            "DATELINE_ADMIN_KEY must be 16 to 256 ASCII characters with no space. Make one with "
            "`openssl rand -hex 32`, or unset it to have one generated."
        )
        raise invalid("BAD_ADMIN_KEY", message)
    file = key_file(backend.settings)

    def settle(sql: Sql) -> str | None:
        known = metadata.load(sql)
        if given:
            _adopt(sql, given, known)
        elif ADMIN_KEY not in known:
            return _generate(sql, file)
        filed = file.read_text().strip() if file.exists() else ""
        if digest(filed) == metadata.load(sql)[ADMIN_KEY]:
            return filed
        file.unlink(missing_ok=True)  # It would mislead whoever found it.
        return given or None

    return backend.database.write(settle)


def rotate_admin_key(backend: Backend) -> str:
    """Replace the key with a generated one. Running servers follow from their next call on."""

    def replace(sql: Sql) -> str:
        known = metadata.load(sql)
        metadata.put(sql, _RETIRED, known.get(_RETIRED, b"") + known.get(ADMIN_KEY, b""))
        return _generate(sql, key_file(backend.settings))

    return backend.database.write(replace)


def is_admin_key(backend: Backend, text: str) -> bool:
    backend.state.refresh()
    return text.isascii() and digest(text) == backend.state.metadata.get(ADMIN_KEY)


def _adopt(sql: Sql, key: str, known: dict[str, bytes]) -> None:
    if digest(key) in known.get(_RETIRED, b""):
        message = (
            "DATELINE_ADMIN_KEY holds a key that has since been rotated. Set it to the new key, "
            "or unset it."
        )
        raise failed_precondition("ADMIN_KEY_RETIRED", message)
    if known.get(ADMIN_KEY) != digest(key):
        metadata.put(sql, ADMIN_KEY, digest(key))


def _generate(sql: Sql, file: Path) -> str:
    """The file is durable before the digest is, so that no crash leaves a key that nobody has."""
    key = "dla_" + secrets.token_urlsafe(32)
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_privately(file, key + "\n")
    metadata.put(sql, ADMIN_KEY, digest(key))
    return key
