import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dateline.model.ranking.articles import LISTING
from dateline.model.top_k import top_k

small = st.integers(0, 3)


@given(st.lists(small), st.integers(0, 30))
def test_ties_go_to_the_lower_index(scores, k):
    expected = sorted(range(len(scores)), key=lambda i: -scores[i])[:k]
    assert top_k(np.array(scores, np.float32), k, None, None).tolist() == expected


@given(st.lists(st.tuples(small, small)), st.integers(0, 30))
def test_ties_between_articles_go_to_the_newest(articles, k):
    scores, times = np.array(articles, float).reshape(-1, 2).T.copy()
    rows, listings = (
        np.arange(len(scores), dtype=np.int32)[::-1].copy(),
        np.zeros(len(scores), LISTING),
    )
    listings["publish_time"][rows], listings["number"][rows] = times, range(len(rows))
    expected = sorted(range(len(articles)), key=lambda i: (*articles[i], i), reverse=True)[:k]
    assert top_k(scores, k, listings, rows).tolist() == expected
