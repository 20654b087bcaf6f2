"""Letting calls go first while the console, which shares their process, makes a page."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# More would leave a busy machine's calls waiting for a thread that holds the GIL and cannot run.
_NICENESS = 5
# A call takes the GIL several times, and by default would wait 5 ms for it each time.
_SWITCH_SECONDS = 0.0005

_usual_switch_seconds = sys.getswitchinterval()
_giving_way: set[int] = set()  # threads
_lock = threading.Lock()


@contextmanager
def giving_way() -> Iterator[None]:
    """The thread keeps its lower priority after the block, since only root may raise one."""
    thread = threading.get_native_id()
    if sys.platform == "linux":  # where a priority is a thread's own
        with suppress(OSError):  # some sandboxes forbid it
            usual = os.getpriority(os.PRIO_PROCESS, os.getpid())
            os.setpriority(os.PRIO_PROCESS, thread, usual + _NICENESS)
    with _lock:
        _giving_way.add(thread)
        sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        yield
    finally:
        with _lock:
            _giving_way.remove(thread)
            if not _giving_way:
                sys.setswitchinterval(_usual_switch_seconds)
