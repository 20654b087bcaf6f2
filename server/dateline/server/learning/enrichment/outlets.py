"""What is learned of an outlet from its articles: its languages, and where it is."""

import json
from collections import Counter
from dataclasses import dataclass, field

from dateline.model.content.places.home import Outlet as PlaceNames
from dateline.model.content.places.home import has_moved
from dateline.model.content.places.resolution import Home
from dateline.server.store.enrichments import OutletRow

# When its home moves, so many of an outlet's last articles are searched for places again.
REDONE = 300


@dataclass
class Outlet:
    id: int
    names: PlaceNames = field(default_factory=PlaceNames)
    languages: Counter[str] = field(default_factory=Counter)
    articles: int = 0
    # The home with which its earlier articles were resolved, and how many it had then.
    home: Home | None = None
    articles_at_home: int = 0

    @classmethod
    def from_row(cls, row: OutletRow) -> "Outlet":
        home = json.loads(row.home)
        return cls(
            id=row.outlet,
            names=PlaceNames.from_bytes(row.names),
            languages=Counter(json.loads(row.languages)),
            articles=row.articles,
            home=home and Home(**home),
            articles_at_home=row.articles_at_home,
        )

    def to_row(self) -> OutletRow:
        return OutletRow(
            outlet=self.id,
            names=self.names.to_bytes(),
            languages=json.dumps(self.languages),
            home=json.dumps(self.home and self.home._asdict()),
            articles=self.articles,
            articles_at_home=self.articles_at_home,
        )

    def move_to(self, home: Home | None) -> bool:
        """Whether its earlier articles are worth resolving again with this home.

        A home that wavers costs each new article four more at most.
        """
        is_due = 4 * (self.articles - self.articles_at_home) >= min(self.articles, REDONE)
        if moves := is_due and has_moved(self.home, home):
            self.home, self.articles_at_home = home, self.articles
        return moves
