"""The `dateline` command. Each file in this folder that is listed here defines one `command`."""

import atexit
import gc
import importlib
import os
from typing import Any

import click

from dateline.server.errors import ApiError

COMMANDS = {
    "serve": "serve",
    "demo": "demo",
    "feed": "feed",
    "simulate": "simulate",
    "protos": "protos",
    "sources": "sources",
    "import": "import_",
    "export": "export",
    "evaluate": "evaluate",
    "backup": "backup",
    "move": "move",
    "keys": "keys",
}

# numpy reads these as it loads. Its threads would spin against the other workers and the learner.
for _library in ("OPENBLAS_NUM", "OMP_NUM", "MKL_NUM", "VECLIB_MAXIMUM"):
    os.environ.setdefault(f"{_library}_THREADS", "1")

# The collector would walk through the libraries as they load, at each batch of rows, and at exit.
gc.set_threshold(20_000)
atexit.register(gc.freeze)


class _Commands(click.Group):
    """Imports a command only when it runs, so that none pays for another's libraries."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"dateline.server.cli.{COMMANDS[cmd_name]}")
        command: click.Command = module.command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ApiError as refusal:
            raise click.ClickException(refusal.message) from None


@click.group(cls=_Commands)
@click.version_option(package_name="dateline")
def main() -> None:
    """A gRPC backend that ranks news for where each reader is."""


if __name__ == "__main__":
    main()
