"""A stored model is as it was written, or it is not used."""

import io

import numpy as np
import pytest

from dateline.server.store import models

SPEC = models.Spec("lda", models.layout("topics"))


def test_no_flipped_bit_changes_a_model_unnoticed():
    arrays = {"topics": [1.5, 2.5], "words": [7]}
    data = models.pack(arrays)
    assert models.is_whole(io.BytesIO(data))
    for bit in range(8 * len(data)):
        flipped = bytearray(data)
        flipped[bit // 8] ^= 1 << bit % 8
        if models.is_whole(io.BytesIO(flipped)):  # as when it is in a file's date
            assert {k: v.tolist() for k, v in models.unpack(flipped).items()} == arrays


def test_a_model_that_was_not_stored_whole_replaces_none(database, monkeypatch):
    monkeypatch.setattr(models, "_PART_BYTES", 500)
    models.save(database, SPEC, {"topics": np.zeros(3)}, 0, 0)
    old, write = models.current(database)["lda"], database.write
    lose_a_part = "DELETE FROM model_parts WHERE part = 3"
    with monkeypatch.context() as patch, pytest.raises(OSError, match="reads back"):
        patch.setattr(
            database, "write", lambda work: write(lambda s: (work(s), s.run(lose_a_part)))
        )
        models.save(database, SPEC, {"topics": np.arange(999)}, 1, 1)
    assert models.current(database) == {"lda": old}
    assert models.fetch(database, old, io.BytesIO())

    models.save(database, SPEC, {"topics": np.ones(3)}, 2, 2)
    assert database.run("SELECT count(DISTINCT version) FROM model_parts") == [(1,)]
