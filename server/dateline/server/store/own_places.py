"""The publisher's own names for places, such as neighbourhoods and stadiums."""

import hashlib
import json
from collections.abc import Sequence

from dateline.model.content.places.gazetteer import OwnPlace
from dateline.server.store.database import Sql


def replace(sql: Sql, places: Sequence[OwnPlace]) -> None:
    text = json.dumps([place._asdict() for place in places])
    sql.run("DELETE FROM own_places")
    sql.run(
        "INSERT INTO own_places VALUES (?, ?)", (hashlib.sha256(text.encode()).hexdigest(), text)
    )


def digest(sql: Sql) -> str:
    """It is quick to read, and changes whenever the places do."""
    return "".join(found for (found,) in sql.run("SELECT digest FROM own_places"))


def load(sql: Sql) -> list[OwnPlace]:
    rows = sql.run("SELECT places FROM own_places")
    return [OwnPlace(**fields) for (text,) in rows for fields in json.loads(text)]
