import io
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from dateline.model import geo
from dateline.model.papers import stpm
from tests.model.corpora import about, corpus_of

HOME, OFFICE, SEOUL = (40.70, -73.95), (40.75, -73.99), (37.57, 126.98)


def moved(spot, east, north):
    """The coordinates so many metres from a spot, even at a pole."""
    longitude = np.radians(spot[1])
    up = np.array(geo.position(*spot))
    eastward = np.array([-np.sin(longitude), np.cos(longitude), 0])
    northward = np.cross(up / geo.EARTH_RADIUS, eastward)
    return geo.coordinates(*(up + east * eastward + north * northward))


def routine(spots, reads=30, accuracy=30.0, noise=20.0, length=40):
    """The documents and fixes of a reader who reads subject s at spot s."""
    random = np.random.default_rng(0)
    subjects = np.arange(reads * len(spots)) % len(spots)
    fixes = [(*moved(spots[s], *random.normal(0, noise, 2)), accuracy) for s in subjects]
    return [about(s, random, length) for s in subjects], fixes


def fitted(documents, fixes, **options):
    fixes = np.array(fixes).reshape(-1, 3)
    model = stpm.fit(corpus_of(documents), fixes, **options)
    return model, stpm.places(model, fixes)


def preference(model, spot, accuracy=30.0):
    return stpm.topics_at(model.gaussians, model.shares, *spot, accuracy)


def weight_of_subject(model, spot, subject, accuracy=30.0):
    """P(z|l), summed over the topics whose top word belongs to a subject."""
    own = [len(words) and words[0] // 100 == subject for words in stpm.top_words(model, 1)]
    return preference(model, spot, accuracy) @ np.array(own, float)


@pytest.fixture(scope="module")
def commuter():
    return fitted(*routine([HOME, OFFICE]))[0]


# Metres east and north, the two standard deviations, and the major axis's bearing. The first two
# share a place. None is so wide that a fix counts as a stray, which would take one of the topics.
PLANTED = np.array(
    [(0, 0, 60, 30, 30), (0, 0, 60, 30, 120), (3_000, 0, 50, 20, 90), (0, -5_000, 40, 15, 160)]
)


def planted_fix(topic, random):
    east, north, major, minor, bearing = PLANTED[topic]
    along, across = random.normal(0, (major, minor))
    sin, cos = math.sin(math.radians(bearing)), math.cos(math.radians(bearing))
    return *moved(HOME, east + along * sin + across * cos, north + along * cos - across * sin), 15.0


@pytest.mark.parametrize("seed", range(3))
def test_recovers_the_topics_and_gaussians_of_its_own_generative_process(seed):
    # The process gives every word a location of its own, and a read has one fix. So theta is drawn
    # from a Dirichlet so sparse that nearly all of a read is one topic, and the fix is drawn once.
    random = np.random.default_rng(seed)
    phi = random.dirichlet(np.full(200, 0.05), len(PLANTED))
    documents, fixes = [], []
    for theta in random.dirichlet(np.full(len(PLANTED), 0.002), 1_200):
        z = random.choice(len(PLANTED), 40, p=theta)
        documents.append([w for k in set(z) for w in random.choice(200, sum(z == k), p=phi[k])])
        fixes.append(planted_fix(z[0], random))
    model, _ = fitted(documents, fixes, topics=len(PLANTED), seed=seed)

    found = np.zeros_like(phi)
    rows, topics = np.divmod(model.cells, len(PLANTED))
    found[topics, model.words[rows]] = model.counts
    found /= found.sum(axis=1, keepdims=True)
    errors = np.abs(phi[:, None] - found).sum(axis=2) / 2
    for planted, topic in zip(*linear_sum_assignment(errors), strict=True):
        east, north, major, minor, bearing = PLANTED[planted]
        shape = stpm.ellipse(model, topic)
        assert errors[planted, topic] < 0.05
        assert geo.distance(*shape[:2], *moved(HOME, east, north)) < 10
        assert shape[2:4] == pytest.approx((major, minor), rel=0.15)
        assert shape[4] == pytest.approx(bearing, abs=8)
        assert model.shares[topic] == pytest.approx(0.25, abs=0.04)


@pytest.mark.parametrize(
    "spots",
    [
        pytest.param([HOME, OFFICE], id="one city"),
        pytest.param([HOME, moved(HOME, 400, 0)], id="neighbours"),
        pytest.param([HOME, OFFICE, SEOUL], id="two continents"),
        pytest.param([(-16.8, 180.0), (-16.8, -179.98)], id="date line"),
        pytest.param([(90.0, 0.0), (-90.0, 0.0), (89.98, 10.0)], id="poles"),
        pytest.param([(10.0, 20.0), (-10.0, -160.0)], id="antipodes"),
    ],
)
def test_each_place_gets_its_own_topics(spots):
    model, places = fitted(*routine(spots))
    assert len(places) == len(spots)
    for subject, spot in enumerate(spots):
        assert weight_of_subject(model, spot, subject) > 0.99
        [place] = [p for p in places if geo.distance(*spot, p.latitude, p.longitude) < 20]
        assert 15 < place.spread < 35
        assert place.share == pytest.approx(1 / len(spots))
        assert stpm.top_words(model, 3)[place.topics[0][0]][0] // 100 == subject
        assert [p for _, p in place.topics] == sorted((p for _, p in place.topics), reverse=True)


def test_gps_error_does_not_choose_among_the_few_reads_of_a_place():
    model, _ = fitted(*routine([HOME, OFFICE], reads=5))
    weights = model.theta @ (preference(model, HOME) / model.shares)
    assert weights[::2].min() > 0.7 * weights.max()
    assert weights[1::2].max() < 0.001 * weights.max()


def test_identical_fixes_have_the_spread_of_their_accuracy():
    _, [place] = fitted(*routine([HOME], accuracy=60.0, noise=0))
    assert place.spread == pytest.approx(40)


def test_stray_fixes_neither_widen_a_place_nor_become_one():
    documents, fixes = routine([HOME, OFFICE])
    random = np.random.default_rng(1)
    for n in range(12):  # The same subjects, read on the way.
        documents.append(about(n % 2, random))
        fixes.append((*moved(HOME, *random.normal(0, 8_000, 2)), 30.0))
    _, places = fitted([*documents, about(0, random)], [*fixes, (*SEOUL, 30.0)])
    assert [place.spread < 35 for place in places] == [True, True]


def test_coarse_fixes_do_not_drag_a_place_that_good_ones_pin_down():
    documents, fixes = routine([HOME])
    fixes[::3] = [(*moved(HOME, 700, -600), 2_000.0)] * 10
    _, [place] = fitted(documents, fixes)
    assert geo.distance(*HOME, place.latitude, place.longitude) < 25


def test_a_reader_with_only_coarse_fixes_has_places_too():
    spots = [HOME, moved(HOME, 4_000, 0)]
    model, places = fitted(*routine(spots, accuracy=2_000.0, noise=0))
    assert len(places) == 2
    assert weight_of_subject(model, spots[1], 1, accuracy=2_000.0) > 0.85


def test_reads_without_words_still_show_places():
    model, places = fitted(*routine([HOME, OFFICE], length=0))
    assert len(places) == 2
    assert model.theta[::2].mean(axis=0) @ (preference(model, HOME) > 0.001) == pytest.approx(1)
    assert not any(map(len, stpm.top_words(model, 3)))


def test_preference_falls_back_smoothly_to_general_taste(commuter):
    for nowhere in [(math.nan, math.nan), SEOUL, (-HOME[0], HOME[1] + 180)]:
        assert preference(commuter, nowhere) == pytest.approx(commuter.shares)
    walk = [weight_of_subject(commuter, moved(HOME, m, 0), 0) for m in range(0, 800, 2)]
    assert (walk[0], walk[-1]) == pytest.approx((1, 0.5), abs=0.01)
    assert np.abs(np.diff(walk)).max() < 0.06


def test_a_coarse_query_finds_the_place_that_it_may_be_at(commuter):
    blurred = moved(HOME, 800, -800)
    assert weight_of_subject(commuter, blurred, 0) == pytest.approx(0.5, abs=0.01)
    assert weight_of_subject(commuter, blurred, 0, accuracy=2_000.0) > 0.9


def test_the_same_article_has_other_topics_at_another_place(commuter):
    article = corpus_of([about(0, np.random.default_rng(1), length=90)])
    for spot in (HOME, OFFICE):
        [topics] = stpm.infer(commuter, article, *spot, 30.0)
        local = preference(commuter, spot) > 0.001
        assert topics[~local] == pytest.approx(1 / (90 + 10))  # delta / (words + T delta)
        assert topics.sum() == pytest.approx(1)


def test_with_no_fix_words_decide_the_topics(commuter):
    random = np.random.default_rng(1)
    articles = corpus_of([about(0, random, 200), about(1, random, 200)])
    at_home = preference(commuter, HOME) > 0.001
    topics = stpm.infer(commuter, articles, math.nan, math.nan, 0.0)
    assert topics @ at_home == pytest.approx([1, 0], abs=0.05)


def test_an_article_is_inferred_alike_in_any_company(commuter):
    random = np.random.default_rng(1)
    documents = [about(n % 3, random, length=n) for n in random.permutation(70)]
    together = stpm.infer(commuter, corpus_of(documents), *HOME, 30.0, seed=4)
    alone = [stpm.infer(commuter, corpus_of([d]), *HOME, 30.0, seed=4)[0] for d in documents]
    assert np.array_equal(together, alone)


def test_equation_1(commuter):
    articles = corpus_of([[0, 1, 2], [100], []])
    topics, here = stpm.infer(commuter, articles, *HOME, 30.0), preference(commuter, HOME)
    expected = topics @ here / np.linalg.norm(topics, axis=1) / np.linalg.norm(here)
    assert stpm.scores(commuter, articles, *HOME, 30.0) == pytest.approx(expected, rel=1e-5)


def test_gamma_and_equation_2(commuter):
    gamma = stpm.gamma(commuter, corpus_of([[0, 0, 0, 900, 901, 902], [1, 100], [900], []]))
    assert gamma.tolist() == [0.25, 1, 0, 0]
    assert stpm.combine(gamma, np.full(4, 0.8), np.full(4, 0.4)) == pytest.approx(
        [0.5, 0.8, 0.4, 0.4]
    )


def test_the_seed_decides_the_model(commuter):
    assert all(map(np.array_equal, commuter, fitted(*routine([HOME, OFFICE]))[0]))
    assert not np.array_equal(commuter.theta, fitted(*routine([HOME, OFFICE]), seed=1)[0].theta)


def test_a_model_is_plain_arrays(commuter):
    file = io.BytesIO()
    np.savez(file, **commuter._asdict())
    file.seek(0)
    loaded = stpm.Stpm(**np.load(file, allow_pickle=False))
    assert loaded.gaussians.shape == (10, stpm.GAUSSIAN_WIDTH)
    assert all(map(np.array_equal, commuter, loaded))


@pytest.mark.parametrize("fixes", [[], [(math.nan, 0.0, 0.0)]])
def test_every_read_needs_a_fix(fixes):
    with pytest.raises(ValueError, match="for each of 1 reads"):
        fitted([[1]], fixes)


words = st.lists(st.integers(0, 9), max_size=6)
any_fix = st.tuples(
    st.sampled_from([-90.0, 0.0, 90.0]) | st.floats(-90, 90),
    st.sampled_from([-180.0, 0.0, 180.0]) | st.floats(-180, 180),
    st.sampled_from([0.0, 5.0, 2e3, 2e4, 1e30]),
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.tuples(words, any_fix), max_size=8), st.integers(1, 12), words, any_fix)
def test_any_history_gives_finite_answers(reads, topics, article, fix):
    model, places = fitted([w for w, _ in reads], [f for _, f in reads], topics=topics, sweeps=5)
    assert all(np.isfinite(array).all() for array in model)
    assert (model.shares > 0).all()
    assert preference(model, fix[:2], fix[2]).sum() == pytest.approx(1 if reads else 0)
    assert 0 <= stpm.scores(model, corpus_of([article]), *fix)[0] <= 1.0001
    assert stpm.scores(model, corpus_of([]), *fix).shape == (0,)
    assert sum(place.share for place in places) <= 1.0001
    assert np.isfinite([place[:4] for place in places]).all()
    assert np.isfinite([stpm.ellipse(model, t) for t in range(len(model.shares))]).all()
    assert len(stpm.top_words(model, 3)) == len(model.shares)
