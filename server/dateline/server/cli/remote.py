"""What the commands that call a running server share."""

import functools
import json
from pathlib import Path
from typing import Any

import click

from dateline.server.cli.options import Command, with_settings
from dateline.server.settings import Settings, last_served
from dateline.server.settings.serving import ServingSettings, host_and_port

_DEFAULTS = ServingSettings.model_construct()
_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}  # for a server that listens everywhere


def server_options(command: Command) -> Command:
    """Add the options that name a server, and pass the command `client: AdminClient`."""

    @click.option(
        "--server",
        metavar="HOST:PORT",
        help=f"By default, the one that runs on the data folder, or else {_DEFAULTS.listen}.",
    )
    @click.option(
        "--token",
        envvar="DATELINE_ADMIN_KEY",
        show_envvar=True,
        help="The admin key, or a reader's token. For a server on this machine, it defaults to "
        "the key in the data folder.",
    )
    @click.option("--tls/--plaintext", default=None, help="By default, TLS unless on loopback.")
    @click.option(
        "--ca",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="A PEM file of certificates to trust.",
    )
    @functools.wraps(command)
    def connected(
        settings: Settings,
        server: str | None,
        token: str | None,
        tls: bool | None,
        ca: Path | None,
        **options: Any,
    ) -> None:
        from dateline.client import AdminClient, DatelineError, Unavailable
        from dateline.client.connection import is_local

        own = None if server else _running_on(settings.data)
        if own and tls is None and last_served.under(settings).tls_cert:
            tls = True
        server = server or own or _DEFAULTS.listen
        try:
            host_and_port(server)
        except ValueError as error:
            raise click.BadParameter(str(error), param_hint="--server") from None
        if not token and (own or is_local(server)):
            token = settings.admin_key.get_secret_value() or _read(settings.data / "admin.key")
        token = (token or "").strip()
        if not (token and token.isascii() and token.isprintable()):
            raise click.UsageError("Set DATELINE_ADMIN_KEY, or give --token, to a key or token.")
        try:
            with AdminClient(server, token, tls=tls, ca=ca) as client:
                command(client=client, **options)
        except Unavailable as error:
            raise click.ClickException(f"No answer from {server}. {error}") from None
        except DatelineError as error:
            raise click.ClickException(str(error)) from None

    return with_settings(connected, ["data"])


def _running_on(folder: Path) -> str | None:
    """Where to call the server that runs on a folder."""
    try:
        address: str = json.loads(_read(folder / "addresses.json"))["grpc"]
    except ValueError:
        return None
    host, port = host_and_port(address)
    return f"{_LOOPBACK[host]}:{port}" if host in _LOOPBACK else address


def _read(file: Path) -> str:
    try:
        return file.read_text()
    except OSError:
        return ""


def coordinates(_: click.Context, __: click.Parameter, text: str | None) -> Any:
    """The callback of a LAT,LON option."""
    if text is None:
        return None
    try:
        latitude, longitude = map(float, text.strip("() ").replace("−", "-").split(","))
    except ValueError:
        raise click.BadParameter("write it in decimal degrees, such as -33.87,151.21") from None
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise click.BadParameter("latitude comes first, from -90 to 90; longitude is -180 to 180")
    return latitude, longitude
