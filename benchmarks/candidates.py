"""What picking candidates loses, against scoring the whole catalog in full.

Both rank by the blend's score alone, with the same learned weights, before variety applies. Overlap
is the share of the whole catalog's top 10 that the picked top 10 holds. Brackets hold 95% intervals
over readers.
"""

from random import Random

import numpy as np

from benchmarks.kit import stores, studies, world
from benchmarks.kit.run import table
from dateline.server.evaluation.probes import Probe
from dateline.server.evaluation.replay import PAGE_SIZE, Replayed, replay
from dateline.server.evaluation.scores import Scores
from dateline.server.feed import blend
from dateline.server.feed.calls import plan_feed
from dateline.server.settings import Settings
from dateline.server.store import articles
from dateline.v1.article_pb2 import Article
from dateline.v1.feed_service_pb2 import RecommendRequest

_NEXT_READS = 20


def measure(run):
    rankers = {"whole": _ranker(picking=False), "picked": _ranker(picking=True)}
    probes, replayed = _from_study(run, rankers) if run.study else _simulated(run, rankers)
    scores = Scores(probes, replayed)
    whole, picked = (scores.ndcg(name).mean() for name in rankers)
    pairs = zip(*replayed.pages.values(), strict=True)
    overlap = np.array(
        [len({*ours} & {*best}) / len(best) if best else np.nan for best, ours in pairs]
    )
    table(
        [
            {
                "Probes": f"{len(probes):,}",
                "nDCG@10, whole catalog": f"{whole:.4f}",
                "Picked": f"{picked:.4f}",
                "Difference": f"{scores.gain('picked', 'whole'):+}",
                "Loss": f"{1 - picked / whole:.1%}",
                "Overlap": f"{scores.estimate(overlap)}",
            }
        ]
    )


def _ranker(picking):
    def rank(state, reader, request):
        query = plan_feed(state, reader, request).query
        asked = blend.pipeline_query(query, PAGE_SIZE)._replace(diversify=False)
        if not picking:
            asked = asked._replace(retrieve=0, given=query.rows_in_scope())
        numbers = query.numbers(blend.page_of(query, asked).rows).tolist()
        cards = articles.cards(state.database, numbers)
        return [cards[number].id for number in numbers]

    return rank


def _simulated(run, rankers):
    store = stores.medium(run)
    print(
        f"\nSimulated readers, on {store.articles:,} made-up articles. What is relevant at a place "
        f"is what the reader would read there in {_NEXT_READS} more tries."
    )
    town, probes, pages = store.town(), [], {name: [] for name in rankers}
    town.random = np.random.default_rng(3)  # other dice than those behind the past reads
    with store.open() as backend:
        state = backend.state
        for n in range(store.readers):
            reader = state.readers.by_id(world.reader_id(n))
            numbers, fixes = town.reads(np.full(_NEXT_READS, n), n % world.PLACES)
            relevant = tuple(map(world.article_id, numbers))
            probes.append(Probe(store.now, reader.id, world.location(fixes[0]), relevant))
            for name, rank in rankers.items():
                request = RecommendRequest(location=probes[-1].location)
                pages[name].append(rank(state, reader, request))
    return probes, Replayed(pages, {}, [])


def _from_study(run, rankers):
    """Padding is made of thirds of the study's articles, and dated like them. None is relevant."""
    settings, random = Settings(), Random(0)
    study = studies.read(run.study, settings)
    probes = random.sample(study.probes, min(run.size(1000, 50), len(study.probes)))
    study = study.asking(probe._replace(candidate_ids=()) for probe in probes)
    first, last = study.probes[0].time, study.probes[-1].time
    oldest = last - settings.max_age_days * 86_400
    real = [Article.FromString(data) for time, data in study.articles if oldest <= time <= first]
    if not real:
        raise RuntimeError("No article is live from the first probe to the last, to pad with.")
    padding = []
    for number in range(run.size(20_000, 0) - len(real)):
        parts = random.choices(real, k=3)
        made = Article(id=f"padding-{number}", publish_time=parts[0].publish_time)
        made.language, made.category = parts[0].language, parts[0].category
        made.title, made.body = (_mixed([getattr(a, f) for a in parts]) for f in ("title", "body"))
        padding.append((made.publish_time.ToMicroseconds() / 1e6, made.SerializeToString()))
    print(
        f"\nThe study {run.study.name}, with {len(padding):,} articles added that mix its own and "
        f"that nobody reads, so that {len(real) + len(padding):,} or more are live at every probe."
    )
    study = study._replace(articles=sorted(study.articles + padding))
    return study.probes, replay(study, settings, rankers)


def _mixed(texts):
    return " ".join(
        text[len(text) * n // 3 : len(text) * (n + 1) // 3] for n, text in enumerate(texts)
    )
