"""Made-up news in real places, for what is found from the text."""

from tests.server.in_process import HOUR
from tests.support import NOW

HOBART = {"latitude": -42.88, "longitude": 147.33}
PERTH = {"latitude": -31.95, "longitude": 115.86}
HAPPENINGS = [
    "Council approves a new ferry terminal",
    "Police arrest a man after a jewellery robbery",
    "Bakery wins the national sourdough prize",
    "Hospital opens its rebuilt maternity ward",
    "Students march against higher bus fares",
    "Museum returns a stolen whaling painting",
    "Burst water main floods a shopping arcade",
    "Choir raises money for a homeless shelter",
]
# One story, in five outlets' own words.
QUAKE = {
    "Herald": "Strong earthquake kills dozens in northern Peru",
    "Gazette": "Dozens dead as earthquake strikes northern Peru",
    "Courier": "Peru earthquake: dozens killed in the north",
    "Tribune": "Earthquake in northern Peru leaves dozens dead",
    "Bugle": "Northern Peru hit by deadly earthquake, dozens killed",
}


def news(id, title, body="", time=NOW - HOUR, **fields):
    made = {"id": id, "title": title, "body": body, "language": "en"}
    return made | {"publish_time": {"seconds": int(time)}} | fields


def local(town, n, state="", **fields):
    """The n-th happening, in a town."""
    place = ", ".join(filter(None, [town, state]))
    title = f"{HAPPENINGS[n]} in {town}"
    return news(f"{town}-{n}", title, f"{HAPPENINGS[n]} in {place} on Monday.", **fields)


def quake(time=NOW - 6 * HOUR):
    """With ids such as quake-Herald, a minute apart."""
    return [
        news(f"quake-{outlet}", title, time=time + 60 * n, source=outlet)
        for n, (outlet, title) in enumerate(QUAKE.items())
    ]


def get(server, id):
    return server.call("GetArticle", article_id=id).article


def places_of(server, id):
    return [place.name for place in get(server, id).places]
