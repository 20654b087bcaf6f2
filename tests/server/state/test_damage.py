"""What can be rebuilt is checked and rebuilt, and feeds are served meanwhile."""

import pytest

from dateline.server.learning import checkpoint
from dateline.server.state.specs import CHECKPOINT, CLUSTERS, CONTENT, WEIGHTS
from tests.server.in_process import STRATEGIES, reads, scores_in
from tests.support import HOME, NOW


def scores(server):
    return scores_in(server.call("Recommend", reader_id="ann", location=HOME))


@pytest.fixture
def learned(server):
    server.record(reads("ann", "sports", range(8), NOW, location=HOME))
    server.advance(NOW)
    return server


def flip_a_bit(server, table, column, where="true", at=None):
    def flip(sql):
        [(data,)] = sql.run(f"SELECT {column} FROM {table} WHERE {where}")
        flipped = bytearray(data)
        flipped[at or data.index(b"NUMPY") + 125] ^= 1  # in the first array's first number
        sql.run(f"UPDATE {table} SET {column} = ? WHERE {where}", (bytes(flipped),))

    server.backend.database.write(flip)


def zero(file):
    with file.open("r+b") as opened:
        opened.seek(128)  # past the header
        opened.write(bytes(file.stat().st_size - 128))


@pytest.mark.parametrize(
    "damage",
    [zero, lambda file: file.write_bytes(file.read_bytes()[:200]), lambda file: file.unlink()],
    ids=["zeroed", "truncated", "removed"],
)
def test_a_file_in_the_cache_is_made_again(learned, damage):
    before = scores(learned)
    learned.kill()
    damage(next(learned.data.glob("cache/content-*/dense.npy")))
    learned.start()
    assert scores(learned) == before


def test_vectors_that_are_zeroed_while_serving_are_made_again(learned):
    before = scores(learned)
    zero(next(learned.data.glob("cache/content-*/dense.npy")))
    learned.state.maintain()
    assert scores(learned) == before


@pytest.mark.parametrize("spec", [CONTENT, CLUSTERS, WEIGHTS, CHECKPOINT], ids=lambda s: s.name)
def test_a_stored_model_is_trained_again(learned, monkeypatch, spec):
    def learn_from_reads(subjects):
        for n in range(60):
            learned.record(reads(f"r{n}", subjects[n % 2], range(n % 9, 16), NOW))
        learned.advance(NOW)

    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "ENTRIES_BETWEEN", 1)
        learn_from_reads(["sports", "finance"])
    damaged = learned.state.model(spec)
    flip_a_bit(learned, "model_parts", "data", f"name = '{spec.name}' AND part = 0")
    next(learned.data.glob("cache/content-*/dense.npy")).unlink()
    learned.restart()
    for strategy in STRATEGIES:
        assert len(learned.feed(reader_id="ann", strategy=strategy, location=HOME)) == 20
    assert not learned.state.model(spec)
    if spec == WEIGHTS:  # They are learned from new reads alone.
        learn_from_reads(["cooking", "science"])
    learned.advance(NOW)
    assert learned.state.model(spec).version != damaged.version


@pytest.mark.parametrize(("column", "at"), [("summary", 30), ("arrays", None)])
def test_a_readers_model_is_fitted_again(learned, column, at):
    def model():
        return learned.backend.database.run("SELECT summary, layout FROM reader_models")

    before, places = model(), learned.call("ListPlaces", reader_id="ann").places
    flip_a_bit(learned, "reader_models", column, at=at)
    learned.restart()
    assert scores(learned) and not learned.call("ListPlaces", reader_id="ann").places
    learned.advance(NOW)
    assert model() == before and learned.call("ListPlaces", reader_id="ann").places == places
