"""A stored model in another layout is never read. Feeds go on, and the learner rebuilds it."""

import pytest

from dateline.model.stats import counters
from dateline.server.learning import checkpoint
from dateline.server.state.specs import CHECKPOINT, CLUSTERS, CONTENT, WEIGHTS
from tests.server.in_process import STRATEGIES, crowd, reads, scores_in
from tests.support import HOME, NOW


@pytest.fixture
def learned(server, monkeypatch):
    for n in range(60):
        server.record(reads(f"r{n}", ("sports", "finance")[n % 2], range(n % 9, 16), NOW))
    server.record(reads("ann", "sports", range(8), NOW, location=HOME))
    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "ENTRIES_BETWEEN", 1)
        server.advance(NOW)
    return server


def restart_after(server, *statements):
    server.backend.database.write(lambda sql: [sql.run(statement) for statement in statements])
    server.restart()


def spoil(server, spec):
    """Its bytes become such that loading them would fail."""
    assert server.state.model(spec)
    restart_after(
        server,
        f"UPDATE models SET layout = 'other' WHERE name = '{spec.name}'",
        f"UPDATE model_parts SET data = x'00' WHERE name = '{spec.name}'",
    )


@pytest.mark.parametrize("spec", [CONTENT, CLUSTERS, WEIGHTS, CHECKPOINT], ids=lambda s: s.name)
def test_feeds_go_on_until_it_is_rebuilt(learned, spec):
    spoil(learned, spec)
    assert not learned.state.model(spec)
    for strategy in STRATEGIES:
        assert len(learned.feed(reader_id="ann", strategy=strategy, location=HOME)) == 20
    for n in range(60 * (spec == WEIGHTS)):  # They are learned from new reads alone.
        learned.record(reads(f"r{n}", "cooking", range(8), NOW))
    learned.advance(NOW)
    assert learned.state.model(spec)


def test_the_counts_come_back_whole_though_no_server_goes_through_the_log(learned):
    def trending():
        return scores_in(learned.call("Recommend", strategy="STRATEGY_TRENDING", page_size=99))

    before = trending()
    spoil(learned, CHECKPOINT)
    assert counters.totals(learned.state.stats.counts).reads == 0
    learned.record(crowd("cooking-1", 3))
    learned.learner.catch_up()
    learned.record(crowd("cooking-1", 4))  # One of them is after the new checkpoint.
    learned.state.maintain()
    assert trending() == before | {"cooking-1": pytest.approx(4 * (1 + 1 / 6 + 1 / 48))}


def test_a_readers_model_is_fitted_again(learned):
    before = learned.call("ListPlaces", reader_id="ann").places
    restart_after(learned, "UPDATE reader_models SET layout = 'other', summary = '', arrays = ''")
    assert learned.feed(reader_id="ann") and not learned.call("ListPlaces", reader_id="ann").places
    learned.advance(NOW)
    assert before and learned.call("ListPlaces", reader_id="ann").places == before
