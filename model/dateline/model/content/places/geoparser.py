"""From an article's text to the places that it is about."""

from dateline.model.content.places import home, mentions, resolution
from dateline.model.content.places.gazetteer import Gazetteer, Place
from dateline.model.content.places.home import Outlet
from dateline.model.content.places.lexicon import Lexicon
from dateline.model.content.places.mentions import Mentions
from dateline.model.content.places.resolution import Home


class Geoparser:
    """Keep one for the process: it is several times as fast once it has met the common names."""

    def __init__(self, gazetteer: Gazetteer) -> None:
        self.gazetteer = gazetteer
        self._lexicon = Lexicon(gazetteer)

    def mentions(self, title: str, text: str, language: str) -> Mentions:
        """The names in an article's headline and first 4,000 characters.

        `language` is a primary subtag. If it is empty, the script decides, and Latin is English.
        """
        return mentions.mentions(self._lexicon, title, text, language)

    def learn(self, outlet: Outlet, mentions: Mentions) -> None:
        """Count one more of an outlet's articles."""
        home.learn(self._lexicon, outlet, mentions)

    def home(self, outlet: Outlet) -> Home | None:
        """Where the outlet's articles concentrate, if they do."""
        return home.estimate(self._lexicon, outlet)

    def stated_home(self, latitude: float, longitude: float, radius: float) -> Home:
        """The home of an outlet that covers a circle, whose radius is in metres."""
        return home.stated(self._lexicon, latitude, longitude, radius)

    def resolve(self, mentions: Mentions, home: Home | None = None) -> list[Place]:
        """Up to four places, the main one first; none when unsure."""
        rows = resolution.resolve(self._lexicon, mentions, home)
        return [self.gazetteer.place(row) for row in rows]
