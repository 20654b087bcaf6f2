"""Sood and Kaur's experiment: likes and dislikes under CLUSTER, against the latest articles first.

The readers are simulated: fake phones that sign up with category scores, open a feed of 10 once a
day, and vote on half of what they see. A category has six subjects, and a reader enjoys two of
them. The paper assumes that readers with like scores have like tastes, so there are two towns: one
where that holds, and one where it does not. Each strategy gets the same readers and articles.
`latest by quota` is the paper's baseline: CLUSTER's quotas, filled with the newest articles. The
paper had 16 likes to 1 dislike, against 7 to 4, for one reader.
"""

from collections import Counter
from random import Random

import numpy as np

from benchmarks.kit import world
from benchmarks.kit.run import table
from dateline.client.phone import Gps, Habits, commuters
from dateline.model.decay import DAY, HOUR
from dateline.model.evaluation import metrics
from dateline.model.papers import clusters
from dateline.server import feed
from dateline.server.actions.articles import publish
from dateline.server.actions.events import record
from dateline.server.actions.readers import sign_up
from dateline.server.evaluation.sandbox import sandbox
from dateline.server.evaluation.scores import Estimate
from dateline.server.settings import Settings
from dateline.v1 import feed_service_pb2 as pb
from dateline.v1.event_pb2 import EventKind
from dateline.v1.reader_service_pb2 import Reader

_START = 1_750_000_000
_KINDS_OF_READER, _PAGE_SIZE, _ARTICLES_A_DAY = 4, 10, 120
_STEP = 6 * HOUR
_STRATEGIES = ("latest", "latest by quota", "cluster", "blend")


def measure(run):
    readers, days = run.size((100, 5), (30, 1))
    print(f"\n{readers} readers, {days} days. Brackets hold 95% intervals over readers.")
    rows = []
    for alike in (True, False):
        for strategy in _STRATEGIES:
            votes = _live(*_town(readers, alike), strategy, days)
            liked = [event.kind == EventKind.EVENT_KIND_LIKE for event in votes]
            share = Estimate(*metrics.interval(liked, [event.reader_id for event in votes]))
            rows.append(
                {
                    "Like scores, like tastes": "yes" if alike else "no",
                    "Strategy": strategy,
                    "Likes": f"{Counter(liked)[True]:,}",
                    "Dislikes": f"{Counter(liked)[False]:,}",
                    "Share of likes": f"{share}",
                }
            )
    table(rows)


def _subject(article):
    return str(int(article.id[1:]) % world.SUBJECTS)


def _town(count, alike):
    """Phones, and the scores that each signs up with."""
    phones, scores = commuters(count, ["none"]), []
    for number, phone in enumerate(phones):
        kind, own = Random(f"kind {number % _KINDS_OF_READER}"), Random(f"reader {number}")
        usual = dict(zip(kind.sample(range(world.CATEGORIES), 3), (9, 6, 3), strict=True))
        scores.append({world.category(c): s + own.randint(-1, 1) for c, s in usual.items()})
        taste = {}
        for category in usual:
            subjects = range(category, world.SUBJECTS, world.CATEGORIES)
            enjoyed = (kind if alike else own).sample(subjects, 2)
            taste |= {str(subject): 0.9 if subject in enjoyed else 0.3 for subject in subjects}
        phone.tastes = dict.fromkeys(phone.route.places, taste)
        phone.habits = Habits(visits_a_day=1, reads_a_visit=_PAGE_SIZE, votes=0.5)
        phone.gps, phone.subject_of = Gps(lost=1), _subject
    return phones, scores


def _live(phones, scores, strategy, days):
    """Every vote that was cast."""
    articles = list(world.articles((days + 1) * _ARTICLES_A_DAY, _START))
    Random(0).shuffle(articles)
    for number, article in enumerate(articles):
        article.publish_time.seconds = int(_START + (number / _ARTICLES_A_DAY - 1) * DAY)
    votes = []
    with sandbox(Settings(lda_topics=20)) as box:
        box.advance(_START)
        publish(box.backend, articles)  # Each is held back until its time.
        for phone, preferences in zip(phones, scores, strict=True):
            sign_up(box.backend, Reader(id=phone.reader_id, preferences=preferences))
        for start in np.arange(_START, _START + days * DAY, _STEP).tolist():
            box.advance(start + _STEP)
            visits = [
                (t, phone) for phone in phones for t in phone.visit_times(start, start + _STEP)
            ]
            for time, phone in sorted(visits, key=lambda visit: visit[0]):
                box.state.refresh()
                reader = box.state.readers.by_id(phone.reader_id)
                events = phone.visit(time, _page(box.state, reader, strategy))
                assert not record(box.backend, events).rejections
                votes += [event for event in events if event.kind >= EventKind.EVENT_KIND_LIKE]
    return votes


def _page(state, reader, strategy):
    def ask(name, size, **fields):
        request = pb.RecommendRequest(strategy=f"STRATEGY_{name.upper()}", page_size=size, **fields)
        reply = pb.RecommendResponse.FromString(feed.recommend(state, reader, request))
        return [entry.article for entry in reply.recommendations]

    if strategy != "latest by quota":
        return ask(strategy, _PAGE_SIZE)
    scores = dict(sorted(state.describe(reader).preferences.items()))
    quotas = clusters.quotas(np.array(list(scores.values())), _PAGE_SIZE).tolist()
    return [
        article
        for category, quota in zip(scores, quotas, strict=True)
        for article in ask("latest", quota, filter={"categories": [category]})
    ]
