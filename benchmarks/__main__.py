"""Runs benchmarks, and prints their tables as Markdown. What it is doing goes to standard error."""

import importlib
import os
import platform
import signal
import tempfile
import time
import traceback
from contextlib import ExitStack
from pathlib import Path

import click
import psutil

from benchmarks.kit import processes
from benchmarks.kit.run import Run, table
from dateline.server.runtime import logs, signals
from dateline.server.settings import Settings

# Each is a module with a docstring that gives its method, and a function `measure(run)`.
NAMES = [
    "feeds",
    "web",
    "latency",
    "neighbours",
    "rpcs",
    "screens",
    "console",
    "events",
    "imports",
    "enrichment",
    "stpm",
    "training",
    "scale",
    "soak",
    "histories",
    "candidates",
    "divergence",
    "votes",
    "gaming",
    "closed_loop",
]
_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


@click.command(epilog=f"NAMES are any of {', '.join(NAMES)}. The default is all.")
@click.argument("names", nargs=-1, type=click.Choice(NAMES), metavar="[NAMES]...")
@click.option("--quick", is_flag=True, help="Tiny sizes, to see that everything runs.")
@click.option("--postgres", is_flag=True, help="Serve from a temporary PostgreSQL, not SQLite.")
@click.option("--postgres-bin", type=_FOLDER, help="The folder with initdb, if PATH lacks it.")
@click.option("--study", type=_FOLDER, help="A study folder, for those that take one.")
@click.option("--keep", type=click.Path(path_type=Path), help="Keep filled stores here, to reuse.")
def main(names, keep, **options):
    for variable in [name for name in os.environ if name.startswith("DATELINE_")]:
        del os.environ[variable]  # One of them could name a real database.
    logs.configure(Settings(log_level="error", log_format="text"), "bench")
    signals.exit_on(signal.SIGTERM)
    os.sched_setaffinity(0, {processes.OTHER_CORE})
    times, failed = [], []
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="dateline-bench-")))
        scratch.chmod(0o711)  # PostgreSQL may run as another user.
        run = Run(stack, scratch, keep or scratch, **options)
        print(_machine(run), flush=True)
        for name in names or NAMES:
            module = importlib.import_module(f"benchmarks.{name}")
            print(f"\n## {name}\n\n{module.__doc__.strip()}", flush=True)
            began, filled = time.monotonic(), run.filling_seconds
            try:
                module.measure(run)
            except Exception:  # The rest are still worth having.
                traceback.print_exc()
                failed.append(name)
            times.append((name, time.monotonic() - began, run.filling_seconds - filled))
    times.append(("all", sum(t[1] for t in times), run.filling_seconds))
    print("\n## Time taken")
    table(
        {"Benchmark": name, "Seconds": f"{spent:.0f}", "Of those, filling stores": f"{filling:.0f}"}
        for name, spent, filling in times
    )
    if failed:
        raise click.ClickException(f"These failed: {', '.join(failed)}.")


def _machine(run):
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((x.partition(":")[2].strip() for x in lines if x.startswith("model name")), "")
    return (
        f"{model or platform.machine()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 1e9:.0f} GB; Python {platform.python_version()}; "
        f"{'PostgreSQL' if run.postgres else 'SQLite'}; load average {os.getloadavg()[0]:.1f}."
        + (" Quick sizes: these figures mean little." if run.quick else "")
    )


if __name__ == "__main__":
    main()
