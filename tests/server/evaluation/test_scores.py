import math

import numpy as np
import pytest

from dateline.model.content import text
from dateline.server.evaluation.probes import Probe
from dateline.server.evaluation.replay import Replayed
from dateline.server.evaluation.scores import Scores

WORDS = {"a": "garlic butter", "twin": "garlic butter", "b": "comet orbit", "c": "bank merger"}
OFFERED = {id: text.bag(title, "", "en") for id, title in WORDS.items()}


def test_each_measure_on_pages_with_known_answers():
    probes = [Probe(0, reader, None, ("a",)) for reader in "wxyz"]
    pages = {"some": [["a", "twin"], ["b", "a"], ["b"], ["twin", "b", "a"]]}
    scores = Scores(probes, Replayed(pages, OFFERED, []))
    assert scores.ndcg("some") == pytest.approx([1, 1 / math.log2(3), 0, 0.5])
    assert scores.ndcg("some", 1).tolist() == [1, 0, 0, 0]
    assert scores.hits("some").tolist() == [1, 1, 0, 1]
    assert scores.coverage("some") == 3 / 4
    assert scores.variety("some") == pytest.approx([0, 1, math.nan, 2 / 3], abs=1e-6, nan_ok=True)
    assert scores.estimate(scores.variety("some")).mean == pytest.approx(5 / 9)
    assert scores.estimate(np.full(4, math.nan)) is None


def test_a_readers_many_probes_do_not_narrow_the_interval():
    def interval(repeats):
        probes = [Probe(0, f"r{n}", None, ("a",)) for n in range(40)] * repeats
        pages = {"half": [["a"], ["b"]] * 20 * repeats, "none": [["b"]] * 40 * repeats}
        return Scores(probes, Replayed(pages, OFFERED, [])).gain("half", "none")

    assert interval(1) == pytest.approx((0.5, 0.35, 0.65), abs=0.03)
    assert interval(25) == pytest.approx(interval(1))
