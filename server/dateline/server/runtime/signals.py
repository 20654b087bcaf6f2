"""SIGTERM and Ctrl-C end a process by unwinding it, so that each `with` block does its part."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def exit_on(*signals: signal.Signals) -> None:
    for number in signals:
        signal.signal(number, lambda *_: sys.exit(0))


@contextmanager
def only_once() -> Iterator[None]:
    """Once a signal or an error has ended this block, SIGTERM cannot cut the drain short.

    A worker gets it twice when a service manager signals every process: its parent passes it on.
    """
    try:
        yield
    except BaseException:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise
