import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dateline.model.papers import clusters
from dateline.model.ranking.articles import LISTING

# Sood and Kaur's worked example. The categories are business, technology and sports.
TABLE_I = np.array(
    [
        *[(8, 3, 1), (2, 5, 4), (1, 1, 5), (9, 5, 6), (6, 2, 1)],
        *[(2, 3, 5), (5, 6, 6), (3, 5, 6), (2, 8, 1), (6, 3, 1)],
    ]
)
U11 = np.array([3, 8, 6])
# Each article's effective feedback in clusters 1, 2 and 3.
TABLE_III = {
    "AB1": (7, 3, 2),
    "AB2": (8, 4, 3),
    "AB3": (5, 5, 4),
    "AB4": (6, 7, 6),
    "AT1": (6, 4, 8),
    "AT2": (5, 4, 9),
    "AT3": (7, 3, 7),
    "AT4": (8, 4, 5),
    "AT5": (6, 4, 5),
    "AT6": (4, 5, 4),
    "AS1": (3, 9, 6),
    "AS2": (4, 7, 5),
    "AS3": (5, 8, 5),
    "AS4": (6, 5, 4),
    "AS5": (6, 6, 3),
    "AS6": (5, 7, 3),
}
ELEVEN = ["AB4", "AB3", "AT2", "AT1", "AT3", "AT4", "AT5", "AS1", "AS2", "AS3", "AS4"]
VOTES = np.array([1, 1, 1, -1, 0, 1, 1, -1, 1, 0, 1])  # Table IV: U11's, on the eleven.


def categories_of(articles):
    return np.array(["BTS".index(article[1]) for article in articles])


@pytest.fixture(scope="module")
def centroids():
    return clusters.kmeans(TABLE_I, 3, seeds=[3, 4, 8])  # U4, U5 and U9


def test_figure_1(centroids):
    members = [[], [], []]
    for reader, scores in enumerate(TABLE_I, start=1):
        members[clusters.assign(scores, centroids)].append(reader)
    assert members == [[4, 7], [1, 5, 10], [2, 3, 6, 8, 9]]
    assert centroids.round(1).tolist() == [[7.0, 5.5, 6.0], [6.7, 2.7, 1.0], [2.0, 4.4, 4.2]]
    assert clusters.distances(TABLE_I[0], TABLE_I[1:2]).tolist() == [7]


def test_table_ii(centroids):
    assert clusters.distances(U11, centroids).round(1).tolist() == [4.7, 8.2, 4.1]
    assert clusters.assign(U11, centroids) == 2


def test_equation_1():
    assert clusters.quotas(U11, 10).tolist() == [2, 5, 4]


def recommend(categories, feedback, times, quotas):
    rows, listings = np.arange(len(times), dtype=np.int32), np.zeros(len(times), LISTING)
    listings["publish_time"], listings["number"] = times, rows
    return clusters.recommend(np.array(categories), feedback.astype(float), quotas, listings, rows)


def test_the_eleven_articles(centroids):
    articles = list(TABLE_III)
    feedback = np.array(list(TABLE_III.values()))[:, clusters.assign(U11, centroids)]
    # The paper gives no dates. It puts AT4 before AT5 and AS2 before AS3, so those are the newer.
    times = -np.arange(len(articles))
    chosen = recommend(categories_of(articles), feedback, times, clusters.quotas(U11, 10))
    assert [articles[index] for index in chosen] == ELEVEN


def test_table_iv():
    net_votes = np.bincount(categories_of(ELEVEN), VOTES).astype(int)
    assert net_votes.tolist() == [2, 2, 1]
    assert clusters.shift(U11, net_votes).tolist() == [5, 10, 7]
    after = clusters.after_votes(U11, np.zeros(11, int), categories_of(ELEVEN), VOTES)
    assert after.tolist() == [5, 10, 7]

    # Its updated feedback ranks the next feed, in which AT4 and AT5 still tie, as do AT1 and AT3.
    feedback = np.array([TABLE_III[article][2] for article in ELEVEN]) + VOTES
    assert feedback.tolist() == [7, 5, 10, 7, 7, 6, 6, 5, 6, 5, 5]
    chosen = recommend(categories_of(ELEVEN), feedback, -np.arange(11), [1, 3, 2])
    assert [ELEVEN[index] for index in chosen] == ["AB4", "AT2", "AT1", "AT3", "AS2", "AS1"]


@pytest.mark.parametrize(
    ("scores", "net_votes", "expected"),
    [
        pytest.param([9, 5, 4], [3, 0, 0], [10, 3, 2], id="past 10 lowers all"),
        pytest.param([2, 5, 4], [-3, 0, 0], [1, 7, 6], id="below 1 raises all"),
        pytest.param([10, 5, 1], [2, 0, -1], [10, 6, 1], id="both shifts, then the clamp"),
        pytest.param([0, 2, 4], [5, -3, 0], [0, 1, 6], id="unsubscribed never moves"),
        pytest.param([0, 0, 0], [1, -1, 0], [0, 0, 0], id="no subscriptions"),
    ],
)
def test_shifts(scores, net_votes, expected):
    assert clusters.shift(np.array(scores), np.array(net_votes)).tolist() == expected


def test_a_visit_ends_after_thirty_minutes():
    assert clusters.visits(np.array([0.0, 1_799, 3_598, 5_398, 5_398])).tolist() == [0, 0, 0, 1, 1]
    assert clusters.visits(np.empty(0)).tolist() == []


def test_votes_are_netted_within_a_visit_but_not_across_visits():
    scores, categories, votes = np.array([10, 5]), np.array([0, 0, -1]), np.array([1, -1, 1])
    assert clusters.after_votes(scores, np.array([0, 0, 0]), categories, votes).tolist() == [10, 5]
    assert clusters.after_votes(scores, np.array([0, 1, 1]), categories, votes).tolist() == [9, 4]
    assert clusters.after_votes(scores, np.array([1, 0, 0]), categories, votes).tolist() == [10, 5]
    assert scores.tolist() == [10, 5]


def test_implied_scores():
    assert clusters.implied_scores(np.array([200, 100, 1, 0])).tolist() == [10, 5, 1, 0]
    assert clusters.implied_scores(np.zeros(2)).tolist() == [0, 0]


def test_no_readers_make_no_clusters():
    assert clusters.assign(U11, clusters.kmeans(np.empty((0, 3)), 3)) == -1


def test_seeds_that_coincide_still_give_every_cluster():
    scores = np.array([(1, 1), (1, 1), (9, 9), (9, 1)])
    found = clusters.kmeans(scores, 3, seeds=[0, 1, 1])
    assert sorted(found.tolist()) == [[1, 1], [9, 1], [9, 9]]


three_scores = st.lists(st.integers(0, 10), min_size=3, max_size=3)
quick = settings(derandomize=True, deadline=None)


@quick
@given(st.lists(three_scores, min_size=1, max_size=30), st.integers(1, 8), st.integers(0, 9))
def test_every_centroid_is_the_mean_of_its_readers(rows, count, seed):
    scores = np.array(rows)
    found = clusters.kmeans(scores, count, seed)
    assert len(found) == min(count, len(np.unique(scores, axis=0)))
    members = np.array([clusters.assign(row, found) for row in scores])
    for cluster, centroid in enumerate(found):
        assert centroid == pytest.approx(scores[members == cluster].mean(axis=0))
    assert np.array_equal(found, clusters.kmeans(scores, count, seed))


@quick
@given(three_scores, st.integers(1, 100))
def test_quotas_cover_every_subscription_and_stay_near_the_size(scores, size):
    quotas = clusters.quotas(np.array(scores, np.uint8), size)
    assert (quotas > 0).tolist() == [score > 0 for score in scores]
    assert size <= quotas.sum() < size + 3 or not any(scores)


@quick
@given(three_scores, st.lists(st.integers(-30, 30), min_size=3, max_size=3))
def test_scores_stay_on_the_scale(scores, net_votes):
    for before, after in zip(scores, clusters.shift(scores, net_votes), strict=True):
        assert 1 <= after <= 10 if before else after == 0


@quick
@given(
    st.lists(st.tuples(st.integers(-1, 2), st.integers(-2, 2), st.integers(0, 5)), max_size=40),
    three_scores,
)
def test_recommend_equals_sorting_each_category(articles, quotas):
    best_first = sorted(range(len(articles)), key=lambda n: (*articles[n][1:], n), reverse=True)
    expected = [
        index
        for category, quota in enumerate(quotas)
        for index in [n for n in best_first if articles[n][0] == category][:quota]
    ]
    assert recommend(*np.array(articles).reshape(-1, 3).T, quotas).tolist() == expected
