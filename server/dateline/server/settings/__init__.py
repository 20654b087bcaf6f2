"""Every setting. Flags beat DATELINE_* variables, which beat the TOML file."""

import difflib
import json
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_origin

from pydantic import ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from dateline.server.errors import ApiError, invalid
from dateline.server.settings.access import AccessSettings
from dateline.server.settings.ranking import RankingSettings
from dateline.server.settings.serving import ServingSettings
from dateline.server.settings.sources import SourceSettings

_PREFIX = "DATELINE_"


class Settings(BaseSettings, SourceSettings, RankingSettings, AccessSettings, ServingSettings):
    model_config = SettingsConfigDict(
        env_prefix=_PREFIX,
        env_ignore_empty=True,
        enable_decoding=False,
        allow_inf_nan=False,
        hide_input_in_errors=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _split_lists(cls, value: Any, about: ValidationInfo) -> Any:
        """A flag or a variable gives a list as `a,b` or as JSON."""
        annotation = cls.model_fields[str(about.field_name)].annotation
        if not (isinstance(value, str) and get_origin(annotation) is list):
            return value
        if value.startswith("["):
            return json.loads(value)
        return [part.strip() for part in value.split(",") if part.strip()]


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def variable_of(name: str) -> str:
    return _PREFIX + name.upper()


def load(config: Path | None, flags: Mapping[str, Any]) -> Settings:
    """Combine the three layers. A refusal says where a bad value came from, and never quotes it."""
    _refuse_misspelt_variables()
    filed = _read(config) if config else {}
    variables = EnvSettingsSource(Settings)()
    origins = (
        {name: f"`{name}` in {config}" for name in filed}
        | {name: variable_of(name) for name in variables}
        | {name: flag_of(name) for name in flags}
    )
    try:
        return Settings(**{**filed, **variables, **flags})
    except ValidationError as error:
        lines = []
        for problem in error.errors():
            origin = origins.get(str(problem["loc"][0]), "") if problem["loc"] else ""
            lines.append(f"{origin or 'Settings'}: {problem['msg'].removeprefix('Value error, ')}")
        raise _bad("\n".join(lines)) from None


def _read(config: Path) -> dict[str, Any]:
    try:
        filed = tomllib.loads(config.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise _bad(f"{config} cannot be read as TOML in UTF-8: {error}") from None
    for name, value in filed.items():
        if name in Settings.model_fields:
            continue
        if isinstance(value, dict):
            raise _bad(f"{config} has a [{name}] table. Settings stand at the top level.")
        meant = _nearest(name, cutoff=0.6)
        cure = f"Did you mean `{meant}`?" if meant else "`dateline serve --help` lists them."
        raise _bad(f"`{name}` in {config} is not a setting. {cure}")
    return filed


def _refuse_misspelt_variables() -> None:
    """Only near misses are refused: Kubernetes, for one, sets DATELINE_PORT and more of its own."""
    for variable in os.environ:
        name = variable.removeprefix(_PREFIX).lower()
        unknown = variable.startswith(_PREFIX) and name not in Settings.model_fields
        if unknown and (meant := _nearest(name, cutoff=0.8)):
            raise _bad(f"{variable} is not a setting. Did you mean {variable_of(meant)}?")


def _nearest(name: str, cutoff: float) -> str | None:
    matches = difflib.get_close_matches(name.lower(), Settings.model_fields, 1, cutoff)
    return matches[0] if matches else None


def _bad(message: str) -> ApiError:
    return invalid("BAD_SETTING", message)
