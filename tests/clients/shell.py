"""Runs commands, and the docs' examples, as a user would."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support import ADMIN

ROOT = Path(__file__).parents[2]
# The docs' address for a server. The tests put their own in its place.
DOCUMENTED = re.compile(r"(?:localhost|127\.0\.0\.1):50051")


def environment(**variables):
    kept = {k: v for k, v in os.environ.items() if not k.startswith("DATELINE_")}
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return kept | {"PATH": path, "COLUMNS": "240", "DATELINE_ADMIN_KEY": ADMIN} | variables


def run(*command, code=0, cwd=None, **variables):
    """What a command printed. It must end with `code`."""
    result = subprocess.run(
        command, cwd=cwd, env=environment(**variables), capture_output=True, encoding="utf-8"
    )
    assert result.returncode == code, result.stdout + result.stderr
    return result.stdout + result.stderr


def examples(page, language, address):
    """A page's code blocks in one language, aimed at the server at `address`."""
    blocks = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    return [DOCUMENTED.sub(address, block) for block in blocks]


@contextmanager
def demo(folder, *flags, **variables):
    """Yields a serving demo's process, and all that it printed up to its last command."""
    with subprocess.Popen(
        ["dateline", "demo", *flags],
        cwd=folder,
        env=environment(TMPDIR=str(folder), **variables),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        start_new_session=True,
    ) as process:
        try:
            printed = ""
            while "--token" not in printed:
                line = process.stdout.readline()
                assert line, printed
                printed += line
            yield process, printed
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def columns(printed):
    """For each of two feeds side by side: the subject in its heading, and those of its articles."""
    first_table = printed.partition("╰")[0].splitlines()
    rows = [line.split("│")[1:3] for line in first_table if line.startswith("│")]
    return [
        (
            re.search(r"\(reads (.*)\)", heading)[1],
            re.findall(r"^ \[(.*?)\]", "\n".join(rest), re.M),
        )
        for heading, *rest in zip(*rows, strict=True)
    ]
