"""What is learned of an outlet from its articles: its languages, and where it is."""

import json
from collections import Counter
from dataclasses import dataclass, field

from dateline.model.content.places.geoparser import Geoparser
from dateline.model.content.places.home import Outlet as PlaceNames
from dateline.model.content.places.home import has_clearly_moved, has_moved
from dateline.model.content.places.resolution import Home
from dateline.server.store.enrichments import OutletRow

# When its home moves, so many of an outlet's last articles are searched for places again.
REDONE = 300
# A home that rests on so many articles gives way only to a clear move.
_SETTLED = 50


@dataclass
class Outlet:
    id: int
    names: PlaceNames = field(default_factory=PlaceNames)
    languages: Counter[str] = field(default_factory=Counter)
    articles: int = 0
    # The last estimate of its home, and how many articles it had then.
    home: Home | None = None
    articles_at_home: int = 0
    redone_with: Home | None = None  # its home when it last moved

    @classmethod
    def from_row(cls, row: OutletRow) -> "Outlet":
        homes = {name: Home(**fields) for name, fields in json.loads(row.home).items()}
        return cls(
            id=row.outlet,
            names=PlaceNames.from_bytes(row.names),
            languages=Counter(json.loads(row.languages)),
            articles=row.articles,
            home=homes.get("home"),
            articles_at_home=row.articles_at_home,
            redone_with=homes.get("redone_with"),
        )

    def to_row(self) -> OutletRow:
        homes = {"home": self.home, "redone_with": self.redone_with}
        return OutletRow(
            outlet=self.id,
            names=self.names.to_bytes(),
            languages=json.dumps(self.languages),
            home=json.dumps({name: home._asdict() for name, home in homes.items() if home}),
            articles=self.articles,
            articles_at_home=self.articles_at_home,
        )

    def update_home(self, geoparser: Geoparser) -> bool:
        """Estimate its home if that is due. Says if its earlier articles are worth resolving again.

        An estimate costs more than an article, so it waits for a quarter more articles. Thus a home
        that wavers also costs each new article four more at most, and only until it is settled.
        """
        if 4 * (self.articles - self.articles_at_home) < min(self.articles, REDONE):
            return False
        is_settled = self.articles_at_home >= _SETTLED
        self.home, self.articles_at_home = geoparser.home(self.names), self.articles
        if moves := (has_clearly_moved if is_settled else has_moved)(self.redone_with, self.home):
            self.redone_with = self.home
        return moves
