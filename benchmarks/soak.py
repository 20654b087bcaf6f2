"""A server's memory over 30 simulated days, as articles and simulated readers come and go.

Each day brings new articles, which are live for three days, and new readers, who stay for two. A
reader asks for a feed, is shown it, and reads some of it with a fix. Of those who leave, one a day
is deleted and the rest fall silent. The learner catches up each night. `cached_readers` is cut to
five days' newcomers, so that it is reached. The 20,000 articles that topics are learned from are
not reached, so the content model, and the memory to train it, still grow.
"""

import secrets

from benchmarks.kit import processes, servers, stores, traffic, world
from benchmarks.kit.calls import caller
from benchmarks.kit.run import megabytes, table
from dateline.model.decay import DAY

_DAYS, _DAYS_A_ROW = 30, 5
_READS_A_VISIT = 6


def measure(run):
    store = stores.catalog(run, run.size(1000, 300))
    articles, readers = run.size((120, 40), (30, 3))  # new each day
    town = world.Town(store.articles, _DAYS * readers)
    flags = "--max-age-days=3", f"--cached-readers={5 * readers}"
    tokens, published, events, rows = [], store.articles, 0, []
    with servers.dateline(run, store, *flags) as server, caller(server) as prepare:
        for day in range(1, _DAYS + 1):
            now = store.now + int(day * DAY)
            prepare("AdvanceClock", time={"seconds": now})()
            # `articles` are one to two days older than the time that it is given.
            new = world.articles(published + articles, now + DAY, first=published)
            prepare("PublishArticles", articles=new)()
            published += articles
            tokens += [prepare("CreateReader")().token for _ in range(readers)]
            staying = range(len(tokens))[-2 * readers :]
            events += sum(_visit(prepare, tokens[n], town.visit(n)[1]) for n in staying)
            if staying.start:
                prepare("DeleteReader", tokens[staying.start - 1])()
            if day == 1 or day % _DAYS_A_ROW == 0:
                serving, whole = processes.memory([server.process]), server.memory()
                rows.append(
                    {
                        "Day": f"{day}",
                        "Articles so far": f"{published:,}",
                        "Readers": f"{len(tokens):,}",
                        "Events": f"{events:,}",
                        "Serving process": megabytes(serving),
                        "Learner and the rest": megabytes(whole - serving),
                        "All": megabytes(whole),
                    }
                )
    table(rows)


def _visit(prepare, token, location):
    """Returns how many events it made."""
    page = prepare("Recommend", token, location=location, page_size=traffic.PAGE_SIZE)()
    shown = [each.article.id for each in page.recommendations]
    assert len(shown) == traffic.PAGE_SIZE
    events = [
        {"id": secrets.token_hex(12), "article_id": id, "kind": kind, "location": location}
        for kind, ids in {
            "EVENT_KIND_SEEN": shown,
            "EVENT_KIND_READ": shown[:_READS_A_VISIT],
        }.items()
        for id in ids
    ]
    prepare("RecordEvents", token, events=events)()
    return len(events)
