"""`dateline import`."""

from contextlib import closing
from typing import IO, TYPE_CHECKING, Any

import click

from dateline.server.cli.file_options import file_options, options_for
from dateline.server.cli.options import settings_options
from dateline.server.errors import ApiError
from dateline.server.files.values import Options
from dateline.server.settings import Settings

if TYPE_CHECKING:
    from dateline.server.cli.import_screen import Screen


@click.command()
@click.argument("what", type=click.Choice(["articles", "events", "places"]))
@click.argument(
    "paths",
    nargs=-1,
    required=True,
    metavar="FILE...",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True),
)
@file_options
@click.option("--allow-empty", is_flag=True, help="Let a header with no rows remove all places.")
@click.option(
    "--problems",
    type=click.File("x", "utf-8", "backslashreplace", lazy=False),
    metavar="FILE",
    help="Write every problem to this new file. The screen shows only the first few.",
)
@settings_options
def command(
    settings: Settings,
    what: str,
    paths: tuple[str, ...],
    allow_empty: bool,
    problems: IO[str] | None,
    **choices: Any,
) -> None:
    """Import articles, events or places from JSON Lines, CSV or feed files; - is standard input.

    Articles and events are added. Places replace the whole list of your own places.
    """
    from dateline.server.cli.import_screen import Screen

    options = options_for([what], choices)
    if what == "places":
        _replace_places(settings, paths, options, Screen(problems), allow_empty)
    else:
        _add(settings, what, paths, options, Screen(problems))


def _add(
    settings: Settings, what: str, paths: tuple[str, ...], options: Options, screen: "Screen"
) -> None:
    from dateline.server.backend import Backend
    from dateline.server.cli.import_screen import summary
    from dateline.server.files import formats
    from dateline.server.files.importing import ImportCounts, import_articles, import_events
    from dateline.server.files.links import ArticleLinks

    counts = ImportCounts()
    with closing(Backend(settings)) as backend:
        links = ArticleLinks.stored(backend.database)
        try:
            for path in paths:
                with screen.reading(path, counts) as file:
                    if what == "articles":
                        import_articles(
                            backend, formats.read_articles(file, options), counts, screen
                        )
                    else:
                        events = formats.read_events(file, options, links)
                        import_events(backend, events, counts, screen)
        except ApiError as refusal:
            raise click.ClickException(
                f"{refusal.message} The import stopped after {counts.stored:,} {what}; "
                "running it again will add the rest."
            ) from None
    click.echo(summary(what, counts, settings))
    screen.stop_at_problems("What they name was left out; mend it and import again.")


def _replace_places(
    settings: Settings,
    paths: tuple[str, ...],
    options: Options,
    screen: "Screen",
    allow_empty: bool,
) -> None:
    from dateline.server.actions.places import replace_own
    from dateline.server.backend import Backend
    from dateline.server.cli.import_screen import places_summary
    from dateline.server.files import formats
    from dateline.server.files.importing import ImportCounts
    from dateline.server.files.own_places import PlaceList
    from dateline.server.store import own_places

    listed = PlaceList(screen, allow_empty)
    for path in paths:
        with screen.reading(path, ImportCounts()) as file:
            listed.read(formats.read_places(file, options))
    screen.stop_at_problems("Nothing was changed; mend them and import again.")
    with closing(Backend(settings)) as backend:
        before = own_places.load(backend.database)
        replace_own(backend, listed.places)
    click.echo(places_summary(before, listed.places))
