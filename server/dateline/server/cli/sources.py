"""`dateline sources`."""

from contextlib import closing
from typing import IO

import click
from google.protobuf.timestamp_pb2 import Timestamp

from dateline.server.cli.options import require_owner, settings_options
from dateline.server.parsing.markup import without_password
from dateline.server.settings import Settings
from dateline.v1.source_service_pb2 import Source

# A running server leaves the first poll to this command, and takes over if it is interrupted.
_HEAD_START_SECONDS = 120


@click.group()
def command() -> None:
    """Manage the feeds and news sitemaps that the server polls."""


@command.command()
@click.argument("urls", nargs=-1, metavar="[URL]...")
@click.option("--opml", type=click.File("rb"), metavar="FILE", help="Add the sources in this file.")
@click.option("--category", default="", help="The category of all their articles.")
@click.option(
    "--map-category", "mapped", multiple=True, metavar="THEIRS=YOURS", help="Rename a category."
)
@click.option("--timezone", default="", help="Of dates that name none.  [default: UTC]")
@click.option("--encoding", default="", help="If they state a wrong one, or none: such as cp1251.")
@click.option("--language", default="", metavar="TAG", help="Their language, such as en or pt-BR.")
@click.option(
    "--home", metavar="PLACE", help='The area that they cover: "Paris, Texas", or LAT,LON[,METERS].'
)
@click.option(
    "--attribute", "attributes", multiple=True, metavar="NAME=VALUE", help="One of your own."
)
@click.option(
    "--entitlement", "entitlements", multiple=True, help="Restrict their bodies to its holders."
)
@click.option("--full-text", is_flag=True, help="Fetch the page of an entry that is a summary.")
@click.option("--poll/--no-poll", default=True, help="Poll now, or leave that to the server.")
@settings_options
def add(
    settings: Settings,
    urls: tuple[str, ...],
    opml: IO[bytes] | None,
    category: str,
    mapped: tuple[str, ...],
    timezone: str,
    encoding: str,
    language: str,
    home: str | None,
    attributes: tuple[str, ...],
    entitlements: tuple[str, ...],
    full_text: bool,
    poll: bool,
) -> None:
    """Add sources, or update them, and poll them at once."""
    from dateline.server.actions import typed_places
    from dateline.server.backend import Backend
    from dateline.server.sources import manage
    from dateline.server.sources.opml import read_opml
    from dateline.server.sources.poller import poll_now

    named = [(without_password(url), Source(url=url)) for url in urls]
    if opml:
        named += [(f"{opml.name}, line {line}", source) for line, source in read_opml(opml.read())]
    if not named:
        raise click.UsageError("Give a URL, or --opml FILE.")
    chosen = Source(
        category=category,
        language=language,
        full_text=full_text,
        time_zone=timezone,
        encoding=encoding,
    )
    chosen.entitlements.extend(entitlements)
    chosen.category_map.update(_pairs(mapped, "--map-category as THEIRS=YOURS, such as NBA=Sport"))
    for name, value in _pairs(attributes, "--attribute as NAME=VALUE, such as site=north"):
        chosen.attributes[name].values.append(value)
    require_owner(settings.data)
    with closing(Backend(settings)) as backend:
        if home:
            chosen.home.CopyFrom(typed_places.meant_by(backend.database, "--home", home))
            click.echo(f"Their home is {typed_places.described(chosen.home)}.")
        for _, source in named:
            source.MergeFrom(chosen)
        delay = _HEAD_START_SECONDS if poll else 0
        added = manage.add(backend, [source for _, source in named], delay)
        for rejection in added.rejections:
            click.echo(f"{named[rejection.index][0]}: not added: {rejection.message}", err=True)
        click.echo(f"Sources added or updated: {len(added.urls):,}.")
        failed = 0
        for url, result in poll_now(backend, added.urls if poll else []):
            message = result.message if result else "The server will poll it."
            click.echo(f"{without_password(url)}: {message}")
            failed += bool(result and not result.ok)
    if failed:
        click.echo("A source that failed stays listed, and the server will try again.", err=True)
    if failed or added.rejections:
        raise SystemExit(1)


@command.command(name="list")
@settings_options
def list_(settings: Settings) -> None:
    """List the sources, each with its last result."""
    from dateline.server.actions import typed_places
    from dateline.server.backend import Backend
    from dateline.server.store import sources as stored

    with closing(Backend(settings)) as backend:
        sources = stored.listed(backend.database)
    for source in sources:
        last = source.last_poll
        choices = [
            source.category and f"category {source.category}",
            *(f"{tag} as {category}" for tag, category in sorted(source.category_map.items())),
            source.encoding and f"encoding {source.encoding}",
            source.time_zone and f"time zone {source.time_zone}",
            source.language and f"language {source.language}",
            source.HasField("home") and f"home {typed_places.described(source.home)}",
            *(
                f"{name}={', '.join(each.values)}"
                for name, each in sorted(source.attributes.items())
            ),
            source.entitlements and f"for {', '.join(source.entitlements)}",
            source.full_text and "full text",
        ]
        click.echo("  ".join([without_password(source.url), *(f"[{c}]" for c in choices if c)]))
        if source.HasField("last_poll"):
            click.echo(f"  {_shown(last.time)}: {last.message} Next: {_shown(last.next_time)}.")
        else:
            click.echo("  Not polled yet.")
    if not sources:
        click.echo("There are no sources. Add one with `dateline sources add URL`.")


@command.command()
@click.argument("urls", nargs=-1, required=True, metavar="URL...")
@settings_options
def remove(settings: Settings, urls: tuple[str, ...]) -> None:
    """Stop polling sources. Their articles stay."""
    from dateline.server.backend import Backend
    from dateline.server.sources import manage
    from dateline.server.store import sources as stored

    with closing(Backend(settings)) as backend:
        # The list shows no passwords, so what it shows must do as a name.
        whole = {without_password(each.url): each.url for each in stored.listed(backend.database)}
        for url in urls:
            manage.remove(backend, whole.get(url, url))
            click.echo(f"Removed {without_password(url)}.")


def _pairs(given: tuple[str, ...], form: str) -> list[tuple[str, str]]:
    parts = (each.partition("=") for each in given)
    pairs = [(name.strip(), value.strip()) for name, _, value in parts]
    if not all(map(all, pairs)):
        raise click.UsageError(f"Write {form}.")
    return pairs


def _shown(time: Timestamp) -> str:
    return f"{time.ToDatetime():%Y-%m-%d %H:%M} UTC"
