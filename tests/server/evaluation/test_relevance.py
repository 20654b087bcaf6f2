"""A floor under the default feed's relevance, on a small study of simulated readers."""

import random

from dateline.server.evaluation import rankers
from dateline.server.evaluation.probes import Probe
from dateline.server.evaluation.replay import replay
from dateline.server.evaluation.scores import Scores
from dateline.server.settings import Settings
from dateline.v1.common_pb2 import Location
from tests.server.evaluation import logs
from tests.server.in_process import DAY, HOUR, story, words_of
from tests.support import HOME, NOW, OFFICE, SUBJECTS, event

EACH, READERS, READS = 100, 40, 16


def generated(rng):
    """Articles mix two subjects, and a fifth of the reads have nothing to do with the place."""
    articles = []
    for subject in SUBJECTS:
        for n in range(EACH):
            other, _ = words_of(rng.choice(list(SUBJECTS)))
            published, noise = NOW - rng.uniform(1, 3) * DAY, " ".join(rng.sample(other, 6))
            articles.append(story(f"{subject}-{n}", subject, published, category="", summary=noise))
    events, probes = [], []
    for reader in map(str, range(READERS)):
        habits = list(zip((HOME, OFFICE), rng.sample(list(SUBJECTS), 2), strict=True))
        for _ in range(READS):
            place, subject = rng.choice(habits)
            subject = subject if rng.random() < 0.8 else rng.choice(list(SUBJECTS))
            id, time = f"{subject}-{rng.randrange(EACH)}", NOW - rng.randrange(1, 24) * HOUR
            events.append(
                event(id, time=time, id=str(len(events)), reader_id=reader, location=place)
            )
        for place, subject in habits:
            relevant = tuple(f"{subject}-{n}" for n in range(EACH))
            probes.append(Probe(NOW, reader, Location(**place), relevant))
    return logs.study(articles, events).asking(probes)


def test_the_default_feed_holds_its_floor():
    study = generated(random.Random(0))
    names = ("blend", "blend_without_location", "latest")
    replayed = replay(
        study, Settings(lda_topics=8), {name: rankers.strategy(name) for name in names}
    )
    blend, blind, latest = (Scores(study.probes, replayed).ndcg(name).mean() for name in names)
    assert blend > 0.99 and blind < 0.6 and latest < 0.3, (blend, blind, latest)
