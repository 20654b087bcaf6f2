import io

import numpy as np
import pytest
from gensim.models import LdaModel
from gensim.utils import FakeDict
from hypothesis import given, settings
from hypothesis import strategies as st

from dateline.model.content import lda, topics
from dateline.model.hashing import lookup
from tests.model.corpora import about, corpus_of

SUBJECTS = np.arange(120) % 4


@pytest.fixture(scope="module")
def catalog():
    random = np.random.default_rng(0)
    return corpus_of(about(subject, random) for subject in SUBJECTS)


@pytest.fixture(scope="module")
def model(catalog):
    return topics.train(catalog, lda_topics=12)


def dense(model, corpus, values):
    """[D, V]: a value for each entry of a corpus whose words are all known."""
    matrix = np.zeros((len(corpus.offsets) - 1, len(model.vocabulary)))
    documents = np.repeat(np.arange(len(matrix)), np.diff(corpus.offsets))
    matrix[documents, lookup(model.vocabulary, corpus.ids)] = values
    return matrix


def test_tfidf_by_hand():
    model = topics.train(corpus_of([[1, 2], [1, 2], [1, 3]]), lda_topics=2)
    assert model.vocabulary.tolist() == [1, 2]
    expected = np.array([(1 + np.log(3)) * np.log(4 / 3), np.log(4 / 2), np.log(4)])
    weights = topics.tfidf(model, corpus_of([[1, 1, 1, 2, 99]]))
    assert weights == pytest.approx(expected / np.linalg.norm(expected), rel=1e-5)


def test_lsi_is_the_singular_value_decomposition_of_tfidf(model, catalog):
    matrix = dense(model, catalog, topics.tfidf(model, catalog))
    exact = np.linalg.svd(matrix, compute_uv=False)
    assert model.singular[:100] == pytest.approx(exact[:100], rel=1e-3)
    assert not model.lsi[:, 120:].any()
    coordinates = topics.lsi(model, catalog)
    assert coordinates @ coordinates.T == pytest.approx(matrix @ matrix.T, abs=1e-3)


def test_an_lda_profile_ranks_its_own_subject_first(model, catalog):
    random = np.random.default_rng(1)
    unseen = topics.lda(model, corpus_of(about(subject, random) for subject in SUBJECTS[:40]))
    proportions = topics.lda(model, catalog)
    for subject in range(4):
        scores = topics.cosine(topics.profile(proportions[subject == SUBJECTS]), unseen)
        assert set(SUBJECTS[np.argsort(-scores)[:10]]) == {subject}


def test_top_words_name_a_subject(model, catalog):
    best = topics.lda(model, catalog).argmax(axis=1)
    assert (topics.top_words(model, 5)[best] // 100 == SUBJECTS[:, None]).all()
    assert topics.top_words(model, 1_000).shape == (12, 120)


def test_inference_and_its_statistics_agree_with_gensim(catalog, model):
    random = np.random.default_rng(2)
    mixed = corpus_of([*about(s, random, 30), *about((s + 1) % 4, random, 10)] for s in range(4))
    # One topic a subject: with several, inference has several optima, and gensim starts at random.
    planted = np.where(model.vocabulary[:, None] // 100 == np.arange(4), 0.03, 0.001)
    beta = (planted * random.uniform(0.5, 1.5, planted.shape)).astype(np.float32)
    ours = model._replace(lda=beta, alpha=np.full(4, 0.25, np.float32))
    theirs = LdaModel(num_topics=4, id2word=FakeDict(len(beta)), random_state=0)
    theirs.expElogbeta = beta.T
    documents = [list(enumerate(row)) for row in dense(model, mixed, mixed.counts)]
    gamma, statistics = theirs.inference(documents, collect_sstats=True)

    assert topics.lda(ours, mixed) == pytest.approx(gamma / gamma.sum(axis=1)[:, None], abs=1e-3)
    expected = np.zeros_like(beta)
    rows = lookup(model.vocabulary, mixed.ids)
    lda.infer(beta, ours.alpha, mixed.offsets, rows, mixed.counts, np.arange(4), expected)
    assert pytest.approx(statistics, abs=1e-2) == expected.T


def test_a_document_with_no_known_word_gets_the_prior(model):
    strangers = corpus_of([[], [7_777]])
    assert topics.lda(model, strangers) == pytest.approx(np.full((2, 12), 1 / 12))
    assert not topics.lsi(model, strangers).any()
    assert topics.tfidf(model, strangers).tolist() == [1]


def test_equations_1_4_and_5():
    profile = topics.profile(np.array([[1, 0], [0.5, 0.5]], np.float32))
    assert profile.tolist() == [0.75, 0.25]
    articles = np.array([[3, 1], [0, 1], [0, 0]], np.float32)
    assert topics.cosine(profile, articles) == pytest.approx([1, 0.1**0.5, 0])
    assert topics.profile(np.empty((0, 4))).tolist() == [0.25] * 4


def test_the_seed_decides_the_model(model, catalog):
    again, other = topics.train(catalog, 12), topics.train(catalog, 12, seed=2**40 + 1)
    assert all(map(np.array_equal, model, again))
    assert not np.array_equal(model.lda, other.lda)


def test_a_model_is_plain_arrays(model, catalog):
    file = io.BytesIO()
    np.savez(file, **model._asdict())
    file.seek(0)
    loaded = topics.Topics(**np.load(file, allow_pickle=False))
    assert np.array_equal(topics.lda(loaded, catalog), topics.lda(model, catalog))


def test_the_vocabulary_keeps_the_commonest_words(monkeypatch):
    monkeypatch.setattr(topics, "MAX_VOCABULARY", 2)
    model = topics.train(corpus_of([[9, 5, 1], [9, 5, 1], [9, 5]]), lda_topics=2)
    assert model.vocabulary.tolist() == [5, 9]


def assert_sound(documents, lda_topics):
    corpus = corpus_of(documents)
    model = topics.train(corpus, lda_topics)
    assert all(np.isfinite(array).all() for array in model)
    weights = topics.tfidf(model, corpus)
    assert (weights**2).sum() == pytest.approx(sum(map(bool, documents)), rel=1e-4)
    coordinates = topics.lsi(model, corpus)
    assert coordinates.shape == (len(documents), 128)
    assert (np.linalg.norm(coordinates, axis=1) < 1.0001).all()
    assert topics.lda(model, corpus).sum(axis=1) == pytest.approx([1] * len(documents), rel=1e-4)
    assert topics.top_words(model, 3).shape == (lda_topics, min(3, len(model.vocabulary)))


@pytest.mark.parametrize(
    "documents",
    [[], [[1, 2]], [[]] * 5, [[n] for n in range(5)], [[1]] * 5, [[1, 2], [2, 3], [], [3], [4]]],
)
def test_tiny_catalogs(documents):
    assert_sound(documents, 100)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.lists(st.integers(0, 12), max_size=8), max_size=8), st.integers(1, 20))
def test_any_catalog_gives_finite_vectors(documents, lda_topics):
    assert_sound(documents, lda_topics)
