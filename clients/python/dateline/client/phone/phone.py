"""A simulated reader: when they open the app, and what they do with the articles they see."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from random import Random

from dateline.client.events import event
from dateline.client.phone.gps import Gps
from dateline.client.phone.routes import DAY, HOUR, Route
from dateline.v1.article_pb2 import Article
from dateline.v1.common_pb2 import Location
from dateline.v1.event_pb2 import Event, EventKind

# Place, to subject, to the subject's appeal there, from 0 to 1. An absent subject has none.
Tastes = Mapping[str, Mapping[str, float]]


@dataclass(frozen=True)
class Habits:
    visits_a_day: int = 4
    # Local hours between which the visits fall.
    waking_hours: tuple[float, float] = (7, 23)
    # A visit ends after this many reads.
    reads_a_visit: int = 2
    # The chance of opening a headline that has no appeal, and one that has all of it.
    stray: float = 0.01
    eager: float = 0.7
    # Those chances are at the top of a page. At position n they are 1 / n ** top_bias of that.
    top_bias: float = 0
    # The chance of voting on a headline: a like as often as its appeal, and else a dislike.
    votes: float = 0
    # Whether the app sends SEEN events, and how long each read lasted.
    showings: bool = True
    dwell: bool = True


@dataclass
class Phone:
    """The same id, seed and articles give the same events."""

    reader_id: str
    route: Route
    tastes: Tastes
    seed: int = 0
    habits: Habits = field(default_factory=Habits)
    gps: Gps = field(default_factory=Gps)
    subject_of: Callable[[Article], str] = attrgetter("category")
    # The ids of the articles that this reader has read or voted on. They pass over these.
    done: set[str] = field(default_factory=set)

    def place(self, time: float) -> str:
        """The name of the nearest place."""
        here, places = self.route.position(time), self.route.places
        return min(places, key=lambda name: here.meters_to(places[name]))

    def appeal(self, article: Article, place: str) -> float:
        return self.tastes[place].get(self.subject_of(article), 0)

    def preferences(self) -> dict[str, int]:
        """Scores from 1 to 10 to sign up with, where subjects are categories."""
        subjects = sorted({subject for taste in self.tastes.values() for subject in taste})
        return {
            subject: 1 + round(9 * max(taste.get(subject, 0) for taste in self.tastes.values()))
            for subject in subjects
        }

    def fix(self, time: float) -> Location | None:
        """What the receiver reports, which may be nothing."""
        return self.gps.read(self.route.position(time), self.random("fix", time))

    def visit_times(self, start: float, end: float) -> list[float]:
        """When the reader opens the app, from `start` until just before `end`."""
        offset = next(iter(self.route.places.values())).solar_offset()
        times = []
        for day in range(int((start + offset) // DAY), int((end + offset) // DAY) + 1):
            random = self.random("day", day)
            for _ in range(self.habits.visits_a_day):
                times.append(day * DAY - offset + random.uniform(*self.habits.waking_hours) * HOUR)
        return sorted(time for time in times if start <= time < end)

    def visit(self, time: float, articles: Iterable[Article], feed_id: str = "") -> list[Event]:
        """Looks down a list of headlines from `time` on, and returns what the app would send."""
        habits, place, location = self.habits, self.place(time), self.fix(time)
        random = self.random("visit", time)
        events: list[Event] = []
        reads = 0

        def send(kind: EventKind.ValueType, article: Article, dwell: float | None = None) -> None:
            made = event(
                kind, article.id, location, dwell=dwell, feed_id=feed_id, position=position, at=time
            )
            made.id, made.reader_id = f"{random.getrandbits(96):024x}", self.reader_id
            events.append(made)

        for position, article in enumerate(articles, 1):
            if reads == habits.reads_a_visit:
                break
            if article.id in self.done:
                continue
            appeal = self.appeal(article, place)
            time += random.uniform(1, 3)
            if habits.showings:
                send(EventKind.EVENT_KIND_SEEN, article)
            chance = habits.stray + (habits.eager - habits.stray) * appeal
            if random.random() < chance / position**habits.top_bias:
                dwell = (6 + 70 * appeal) * random.lognormvariate(0, 0.4)
                send(EventKind.EVENT_KIND_READ, article, dwell if habits.dwell else None)
                self.done.add(article.id)
                reads += 1
                time += dwell
            if random.random() < habits.votes:
                liked = random.random() < appeal
                send(EventKind.EVENT_KIND_LIKE if liked else EventKind.EVENT_KIND_DISLIKE, article)
                self.done.add(article.id)
        return events

    def random(self, *occasion: object) -> Random:
        """Dice of its own for each occasion, so that no outcome depends on the order of calls."""
        return Random(repr((self.seed, self.reader_id, occasion)))
