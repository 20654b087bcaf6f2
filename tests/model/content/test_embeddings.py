import numpy as np
import pytest

from dateline.model.content import embeddings, taste, text, topics
from dateline.model.content.representations import LSI, TASTE, span
from tests.server.in_process import stories

BAGS = [text.bag(each["title"], each["body"], "en") for each in stories()]
SUBJECT = np.arange(len(BAGS)) % 4


@pytest.fixture(scope="module")
def trained():
    corpus = text.corpus(BAGS)
    return embeddings.fit(topics.train(corpus, 8, 0), corpus)


def cosines(of, space):
    part = embeddings.embed(of, BAGS).dense[:, slice(*span(space))]
    return (part / embeddings.UNIT) @ (part / embeddings.UNIT).T


def test_an_articles_vectors_do_not_depend_on_its_batch(trained):
    together = embeddings.embed(trained, BAGS)
    for n in range(0, len(BAGS), 3):
        for alone, among in zip(embeddings.embed(trained, [BAGS[n]]), together, strict=True):
            assert np.array_equal(alone[0], among[n])


def test_an_article_of_unknown_words_has_terms_and_no_subject(trained):
    bags = [text.bag("Volcano erupts", "", "en"), text.bag("?", "", "en")]
    vectors = embeddings.embed(trained, bags)
    assert not vectors.dense.any()
    assert np.count_nonzero(vectors.strengths, axis=1).tolist() == [2, 0]


def test_the_taste_space_joins_subjects_that_the_same_readers_read(trained):
    """Half the readers read subjects 0 and 1, and half 2 and 3."""
    rng = np.random.default_rng(0)
    read = [
        rng.choice(np.flatnonzero(n % 2 == SUBJECT // 2), 10, replace=False) for n in range(200)
    ]
    groups = np.repeat(np.arange(200), 10)
    tasteful = embeddings.fit_to_reads(
        trained, text.corpus(BAGS), taste.Reads(np.concatenate(read), groups)
    )
    by_words, by_taste = (cosines(tasteful, space) for space in (LSI, TASTE))
    assert by_words[0::4, 1::4].mean() < 0.1
    assert by_taste[0::4, 1::4].mean() > 0.3 > -0.3 > by_taste[0::4, 2::4].mean()
