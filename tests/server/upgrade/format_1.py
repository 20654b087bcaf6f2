"""What the release at commit 1017132 stored, and what it then answered.

The three files beside this one come from copying this folder into a checkout of that commit, and
running there `python -m tests.server.upgrade.format_1`.
"""

import gzip
import json
import subprocess
import tempfile
from pathlib import Path
from unittest.mock import patch

from google.protobuf.json_format import MessageToDict

from tests.server.in_process import DAY, InProcess, reads, stories, story
from tests.server.postgres import Cluster, binaries
from tests.support import HOME, NOW, OFFICE

FOLDER = Path(__file__).parent
SQLITE, POSTGRES = FOLDER / "format_1.sqlite3.gz", FOLDER / "format_1.sql.gz"
ANSWERS = FOLDER / "format_1.json.gz"
FILE_NAME = "dateline.db"
FULL = story("full", "science", source="Le Café", tags=["a", "ü"], summary="Short.") | {
    "url": "https://café.example/1",
    "image_url": "https://café.example/1.jpg",
    "expire_time": {"seconds": NOW + DAY},
    "place": {"latitude": 52.37, "longitude": 4.89, "radius_meters": 3000},
}
ARTICLES = [*stories(10), FULL, story("retracted", "sports")]


def answers(server, token):
    """All that a publisher and one reader can get back."""
    asked = {"location": HOME, "page_size": 99}
    replies = {
        "articles": [server.call("GetArticle", article_id=each["id"]) for each in ARTICLES],
        "reader": server.call("ExportReader", token),
        "places": [server.call("ListPlaces", token)],
        "promotions": [server.call("ListPromotions")],
        "sources": [server.call("ListSources")],
    }
    scores = {
        strategy: {
            entry.article.id: entry.score
            for entry in server.call("Recommend", token, strategy=strategy, **asked).recommendations
        }
        for strategy in ("STRATEGY_STPM_LDA", "STRATEGY_CLUSTER", "STRATEGY_TRENDING")
    }
    stored = {name: list(map(MessageToDict, some)) for name, some in replies.items()}
    return {"stored": stored, "scores": scores}


def fill(server):
    server.publish(ARTICLES)
    server.call("RetractArticles", article_ids=["retracted"])
    server.call("PromoteArticle", promotion={"article_id": "cooking-0", "pinned": True})
    server.call("AddSources", sources=[{"url": "https://news.example/feed", "category": "sea"}])
    _, token = server.sign_up(id="ann", preferences={"sports": 7, "cooking": 3}, languages=["en"])
    server.record(reads("ann", "sports", range(6), NOW - DAY, location=HOME))
    server.record(reads("ann", "finance", range(6), NOW - DAY, location=OFFICE))
    server.record(
        reads("ann", "cooking", [5], NOW, "LIKE") + reads("ann", "science", [5], NOW, "SEEN")
    )
    server.sign_up(id="twin", preferences={"sports": 6, "cooking": 4})
    server.record(reads("twin", "sports", [9], NOW, "LIKE"))
    for n in range(60):
        server.record(reads(f"r{n}", ("sports", "cooking")[n % 2], range(n % 3, 10), NOW))
        server.record(reads(f"r{n}", ("sports", "cooking")[n % 2], [n % 10], NOW, "LIKE"))
    with patch("dateline.server.learning.checkpoint.ENTRIES_BETWEEN", 1):
        server.advance(NOW)
    server.record(reads("bob", "science", range(3), NOW))  # after the checkpoint
    return token


def write():
    from dateline.server.store.copies import back_up, move

    cluster = Cluster()
    with tempfile.TemporaryDirectory() as folder:
        data, backup, url = Path(folder, "data"), Path(folder, "backup"), cluster.new_database()
        with InProcess(data) as server:
            token = fill(server)
            found = answers(server, token) | {"token": token}
        back_up(data, backup)
        move(data, url)
        options = "--inserts --no-owner --no-comments".split()  # noqa: SIM905
        dump = subprocess.check_output([binaries() / "pg_dump", *options, url], text=True)
        cluster.remove()
        statements = [line for line in dump.splitlines() if not line.startswith(("--", "\\"))]
        SQLITE.write_bytes(gzip.compress((backup / FILE_NAME).read_bytes()))
        POSTGRES.write_bytes(gzip.compress("\n".join(statements).encode()))
        ANSWERS.write_bytes(gzip.compress(json.dumps(found).encode()))


if __name__ == "__main__":
    write()
