"""A server inside the test's process: the real API, store and learner, with memory on view.

It starts in a moment, so a test can have a catalog of its own. Learning runs only in `advance`.
"""

import random
import shutil
import zlib
from contextlib import ExitStack, closing

import grpc
import pytest

from dateline.server.actions.experiments import follow_settings
from dateline.server.actions.keys import ensure_admin_key
from dateline.server.api.server import build
from dateline.server.backend import Backend
from dateline.server.learning import Learner, clock
from dateline.server.settings import Settings
from tests.support import ADMIN, NOW, SUBJECTS, Server, event

MINUTE, HOUR, DAY = 60, 3600, 86_400
STRATEGIES = [
    f"STRATEGY_{name}"
    for name in "BLEND BLEND_WITHOUT_LOCATION STPM_LDA STPM LDA CLUSTER LATEST TRENDING".split()  # noqa: SIM905
]


class InProcess(Server):
    web = None

    def __init__(self, data, now=NOW, **settings):
        self.data = data
        self.settings = {"admin_key": ADMIN, "manual_clock": True, "lda_topics": 8, **settings}
        self.start()
        self.set_time(now)

    def start(self):
        self._open = ExitStack()
        self.backend = Backend(Settings(data=self.data, **self.settings))
        self._open.enter_context(closing(self.backend))
        follow_settings(self.backend)
        ensure_admin_key(self.backend)
        self.state, self._learner = self.backend.state, None
        api = build(self.backend)
        self._open.callback(api.draining)
        server = api.server
        self.address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
        server.start()
        self._open.callback(lambda: server.stop(0).wait())
        channel = grpc.insecure_channel(self.address, [("grpc.enable_http_proxy", 0)])
        self.channel = self._open.enter_context(channel)

    def kill(self):
        self._open.close()

    @property
    def learner(self):
        self._learner = self._learner or Learner(self.backend.database, self.backend.settings)
        return self._learner

    def set_time(self, seconds):
        """Move the clock, and learn nothing."""
        clock.set_time(self.state, float(seconds))

    def advance(self, seconds):
        self.set_time(seconds)
        self.learner.catch_up()
        self.state.maintain()


@pytest.fixture
def start_in_process(tmp_path, capsys):
    """Starts such servers, each on a folder of its own. No job may fail unless the test looks."""
    with ExitStack() as stack:
        folders = (tmp_path / str(n) for n in range(100))

        def start(data=None, **settings):
            return stack.enter_context(InProcess(data or next(folders), **settings))

        yield start
    assert "Traceback" not in capsys.readouterr().out


@pytest.fixture
def server(start_in_process, tmp_path, tmp_path_factory):
    """One with the 80 `stories()` and their topics, at NOW."""
    trained = tmp_path_factory.getbasetemp() / "trained"
    if not trained.exists():
        with InProcess(tmp_path / "first") as first:
            first.publish(stories())
            first.advance(NOW)
        first.data.rename(trained)
    return start_in_process(data=shutil.copytree(trained, tmp_path / "copy"))


def words_of(subject):
    """A subject's 20 common words, and 125 rare ones that are made up."""
    syllables = ["ba", "do", "ki", "mu", "zo"]
    rare = [subject[:2] + a + b + c for a in syllables for b in syllables for c in syllables]
    return SUBJECTS[subject].split(), rare


def story(id, subject, time=NOW - 2 * DAY, **fields):
    """An article that is on a subject, yet tells another story than any other."""
    rng = random.Random(id)
    common, rare = words_of(subject)
    return {
        "id": id,
        "title": " ".join([*rng.sample(common, 3), f"x{zlib.crc32(id.encode()):x}"]),
        "body": " ".join(rng.sample(common, 7) + rng.sample(rare, 20)),
        "language": "en",
        "category": subject,
        "publish_time": {"seconds": int(time)},
    } | fields


def stories(each=20, subjects=SUBJECTS, time=NOW - 2 * DAY, prefix="", **fields):
    """With ids such as sports-3. Each subject's are a minute apart, and the last is at `time`."""
    return [
        story(f"{prefix}{subject}-{n}", subject, time - MINUTE * (each - 1 - n), **fields)
        for n in range(each)
        for subject in subjects
    ]


def reads(reader_id, subject, numbers, time=NOW - HOUR, kind="READ", **fields):
    """One reader's events on some of a subject's stories, a second apart up to `time`."""
    return [
        event(f"{subject}-{n}", kind, time - back, reader_id=reader_id, **fields)
        for back, n in enumerate(reversed(numbers))
    ]


def crowd(article_id, size, time=NOW, kind="READ", name="crowd", **fields):
    """The same event from each of many readers."""
    return [event(article_id, kind, time, reader_id=f"{name}-{n}", **fields) for n in range(size)]


def ids_in(page):
    return [entry.article.id for entry in page.recommendations]


def subjects_in(ids):
    return [id.split("-")[-2] for id in ids]


def scores_in(page):
    return {entry.article.id: entry.score for entry in page.recommendations}


def pages(server, rpc="Recommend", **fields):
    """Each page of a list in turn, fetched when it is asked for."""
    token = ""
    for _ in range(1001):
        page = server.call(rpc, page_token=token, **fields)
        yield page
        if not (token := page.next_page_token):
            return
    raise AssertionError("The list has no end.")


def whole(server, rpc="Recommend", page_size=25, **fields):
    """The ids on every page of a list."""
    return [id for page in pages(server, rpc, page_size=page_size, **fields) for id in ids_in(page)]
