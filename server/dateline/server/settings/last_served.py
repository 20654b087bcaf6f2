"""The settings with which a server last started on a data folder, kept there for commands."""

import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import structlog
from pydantic import SecretStr

from dateline.server.errors import invalid
from dateline.server.private_file import write_privately
from dateline.server.settings import Settings
from dateline.server.settings.access import AccessSettings

FILE_NAME = "settings.json"
_LEFT_OUT = {
    "data",  # A folder can be moved.
    *AccessSettings.model_fields,
    *(name for name, field in Settings.model_fields.items() if field.annotation is SecretStr),
}
_SECRET_PARAMETER = re.compile("password|secret|scram")


def save(settings: Settings) -> None:
    kept = settings.model_dump(mode="json", exclude_unset=True, exclude=_LEFT_OUT)
    kept["database"] = _without_secrets(settings.database)
    file = settings.data / FILE_NAME
    try:
        write_privately(file, json.dumps(kept, indent=2) + "\n")
    except OSError as error:  # A full disk must not keep feeds from being served.
        log = structlog.get_logger()
        log.warning("cannot write the settings", file=str(file), problem=error.strerror)


def under(given: Settings) -> Settings:
    """The given settings, and for the rest those of the server, unless it had another database."""
    chosen = {name: getattr(given, name) for name in given.model_fields_set}
    file = given.data / FILE_NAME
    try:
        kept = _read(file)
        served = kept.get("database", "")
        if "database" in chosen and _identity(given.database) != _identity(served):
            return given
        return Settings(**kept | chosen)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return given
    except (OSError, ValueError, TypeError):
        message = f"{file} is damaged. Restart the server, which writes it, or delete it."
        raise invalid("BAD_SETTING", message) from None


def _read(file: Path) -> dict[str, Any]:
    """Another version's server may have had settings that this one lacks."""
    kept = dict(json.loads(file.read_bytes()))
    return {name: kept[name] for name in Settings.model_fields.keys() - _LEFT_OUT if name in kept}


def _without_secrets(url: str) -> str:
    kept = {k: v for k, v in _parameters(url).items() if not _SECRET_PARAMETER.search(k)}
    return url and "postgresql://?" + urlencode(kept, quote_via=quote)


def _identity(url: str) -> tuple[object, ...]:
    """What tells one deployment's database from another's. Its options can name a schema."""
    found = {"port": "5432", **_parameters(url)}
    return bool(url), *map(found.get, ("host", "hostaddr", "port", "dbname", "service", "options"))


def _parameters(url: str) -> dict[str, Any]:
    """As libpq reads a URL. Opening the database reports a missing extra or a bad URL."""
    if not url:
        return {}
    try:
        from psycopg import ProgrammingError, conninfo
    except ImportError:
        return {}
    try:
        return conninfo.conninfo_to_dict(url)
    except (ProgrammingError, UnicodeError):
        return {}
