"""The learner's process."""

import os
import threading
from multiprocessing.connection import Connection

from dateline.server.runtime import children
from dateline.server.settings import Settings
from dateline.server.store import open_database

_NICENESS = 10


def main(settings: Settings, _: Connection) -> None:
    """SIGTERM ends this at once, which loses only the job in hand: results are saved atomically."""
    os.nice(_NICENESS)
    from dateline.server.learning import loop  # slow to import, so only here, and once niced

    database = open_database(settings, create=False)
    children.exit_when_replaced(database)
    loop.run(database, settings, threading.Event())
