import pytest
from hypothesis import given
from hypothesis import strategies as st

from dateline.model.ranking.signals import SIGNALS
from dateline.server.evaluation import rankers
from dateline.server.evaluation.probes import Probe
from dateline.server.evaluation.replay import replay, steps
from dateline.server.evaluation.scores import Scores
from dateline.server.evaluation.study import Study
from dateline.server.feed.strategies import STRATEGIES
from dateline.v1.article_pb2 import Article
from dateline.v1.event_pb2 import Event
from tests.server.evaluation import logs
from tests.server.evaluation.logs import ARTICLES, HOUR, SETTINGS
from tests.support import HOME, NOW, articles, event

MIDDLE, END = NOW + 12 * HOUR - 60, NOW + 14 * HOUR
EARLY = logs.probes(MIDDLE)
EVERY_STRATEGY = {name: rankers.strategy(name) for name in STRATEGIES}
STUDY = logs.study(ARTICLES, logs.reads(14)).asking(EARLY + logs.probes(END))


@pytest.fixture(scope="module")
def pages():
    return replay(STUDY, SETTINGS, EVERY_STRATEGY).pages


def with_another_future(begins):
    """From `begins` on: new articles, and a crowd reads and likes the same few."""
    past = [each for each in logs.reads(14) if each["event_time"]["seconds"] <= MIDDLE]
    new = [a | {"publish_time": {"seconds": begins}} for a in articles(15, seed=1, prefix="new-")]
    rush = [
        event(f"{subject}-{n}", kind, begins, reader_id=f"r{reader}", location=HOME)
        for reader in range(4, 16)
        for subject in ("science", "new-cooking")
        for n in range(4)
        for kind in ("READ", "LIKE")
    ]
    return logs.study(ARTICLES + new, past + rush).asking(STUDY.probes)


def test_the_future_cannot_change_a_feed(pages):
    other = replay(with_another_future(MIDDLE + 1), SETTINGS, EVERY_STRATEGY).pages
    for name in STRATEGIES:
        assert all(len(page) == 10 for page in pages[name])
        assert other[name][: len(EARLY)] == pages[name][: len(EARLY)], name
        assert other[name][len(EARLY) :] != pages[name][len(EARLY) :], name


def test_the_same_change_a_second_earlier_shows_in_every_strategy(pages):
    """So the test above would notice a leak of one second."""
    other = replay(with_another_future(MIDDLE), SETTINGS, EVERY_STRATEGY).pages
    for name in STRATEGIES:
        assert other[name][: len(EARLY)] != pages[name][: len(EARLY)], name


TIMES = st.lists(st.integers(0, 400).map(lambda n: 7.0 * n), min_size=1, max_size=30).map(sorted)


@given(TIMES, TIMES, TIMES, st.sampled_from([10.0, 1e6]))
def test_a_probe_comes_after_all_that_is_not_later_and_before_the_rest(a, e, p, max_age):
    study = Study([(t, t) for t in a], [(t, t) for t in e], [Probe(t, "r", None, ()) for t in p])
    published, recorded, asked, clock = [], [], [], 0
    for step in steps(study, max_age):
        assert step.time >= max([clock, *step.articles, *step.events])
        published, recorded, clock = published + step.articles, recorded + step.events, step.time
        for probe in step.probes:
            assert step.time == probe.time
            assert published == [t for t in a if t <= probe.time]
            assert recorded == [t for t in e if t <= probe.time]
            asked.append(probe.time)
    assert asked == p


def test_an_old_archive_does_not_stretch_the_steps():
    events = [(NOW + 1000 * n, b"") for n in range(50)]
    study = Study([(1.0, b""), (2e8, b"")], events, [Probe(NOW + 50_000, "r", None, ())])
    found = list(steps(study, 30 * 86_400))
    assert len(found[0].articles) == 2
    assert max(len(step.events) for step in found) == 1


def test_a_real_server_gives_the_same_feeds(pages, start_server):
    server = start_server(manual_clock=True, lda_topics=4)
    served = {name: [] for name in STRATEGIES}
    for step in steps(STUDY, 30 * 86_400):
        server.call("AdvanceClock", time={"seconds": int(step.time)})
        if step.articles:
            server.call("PublishArticles", articles=map(Article.FromString, step.articles))
        if step.events:
            server.call("RecordEvents", events=map(Event.FromString, step.events))
        for probe in step.probes:
            for name, own in served.items():
                fields = {"reader_id": probe.reader_id, "location": probe.location, "page_size": 10}
                reply = server.call("Recommend", strategy=f"STRATEGY_{name.upper()}", **fields)
                own.append([entry.article.id for entry in reply.recommendations])
    assert served == pages


def test_taking_signals_out_costs_what_they_add_and_disturbs_nothing(pages):
    groups = rankers.signal_groups(singly=False)
    assert sorted(n for members in groups.values() for n in members) == list(range(len(SIGNALS)))
    assert {signal.name for signal in SIGNALS} < rankers.signal_groups(singly=True).keys()
    chosen = {name: rankers.blend_without(members) for name, members in groups.items()}
    chosen |= {"nothing": rankers.blend_without([]), "blend": rankers.strategy("blend")}
    replayed = replay(STUDY, SETTINGS, chosen)
    assert replayed.pages["blend"] == replayed.pages["nothing"] == pages["blend"]
    scores = Scores(STUDY.probes, replayed)
    gains = {name: scores.gain("blend", name) for name in groups}
    best = max(gains, key=gains.get)
    assert best.startswith("READ_HERE")
    assert gains[best].low > 0


def test_with_no_fixes_a_reader_gets_one_feed_everywhere(pages):
    blind = replay(STUDY.without_fixes(), SETTINGS, {"blend": EVERY_STRATEGY["blend"]}).pages
    assert blind["blend"][0::2] == blind["blend"][1::2]
    assert pages["blend"][0::2] != pages["blend"][1::2]
    assert not any(
        Event.FromString(e).HasField("location") for _, e in STUDY.without_fixes().events
    )


def test_what_the_server_rejects_is_counted():
    late = articles(1, ["sports"], NOW + HOUR, prefix="late-")
    events = [event("late-sports-0", time=NOW, reader_id="r"), event("sports-0", time=NOW)]
    study = logs.study([*ARTICLES[:4], *late], events).asking(logs.probes(NOW + 2 * HOUR)[:1])
    replayed = replay(study, SETTINGS, {"latest": EVERY_STRATEGY["latest"]})
    assert len(replayed.offered) == 5
    early, nameless = replayed.remarks
    assert "had not been published" in early
    assert "reader_id" in nameless
