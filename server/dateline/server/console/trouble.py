"""What needs someone's attention, for the top of the overview."""

from collections.abc import Iterator
from typing import NamedTuple

from dateline.server import wall
from dateline.server.console import formats
from dateline.server.console.context import backend
from dateline.server.console.sources import is_failing
from dateline.server.store import heartbeats, sources

_STALLED_SECONDS = 600
_IDLE_WITHOUT = {
    "learner": ("Learning", "Feeds go on with the models that they have."),
    "enricher": ("Enrichment", "New articles get no places or stories."),
}


class Trouble(NamedTuple):
    title: str
    advice: str
    endpoint: str = ""  # of the page that tells more


def found(uptime: float) -> Iterator[Trouble]:
    database, now = backend().database, wall.clock.now()
    beats = heartbeats.load(database)
    for job, (name, loss) in _IDLE_WITHOUT.items():
        if job == "enricher" and backend().settings.manual_clock:
            continue  # The learner does its work.
        beat = beats.get(job) or heartbeats.Heartbeat(job, now - uptime, "")
        if (silence := now - beat.time) > _STALLED_SECONDS:
            title = f"{name} has stalled for {formats.span(silence)}"
            yield Trouble(title, f"{loss} Unless the server has just started, see its log.")
        elif beat.failing:
            title = f"{name} is failing at: {', '.join(beat.failing.split())}"
            yield Trouble(title, f"{loss} Look for job_failed in the server’s log.")
    listed = sources.listed(database)
    if failing := sum(map(is_failing, listed)):
        title = f"{failing:,} of {formats.amount(len(listed), 'source')} failed at the last poll"
        yield Trouble(title, "Their new articles are not arriving.", "sources.index")
