import numpy as np
import pytest

from dateline.model import spaces
from dateline.model.content import text, topics
from tests.server.in_process import stories

BAGS = [text.bag(each["title"], each["body"], "en") for each in stories()]
SUBJECT = np.arange(len(BAGS)) % 4


@pytest.fixture(scope="module")
def trained():
    corpus = text.corpus(BAGS)
    return spaces.fit(topics.train(corpus, 8, 0), corpus)


def cosines(of, space):
    part = spaces.embed(of, BAGS).dense[:, spaces.SPANS[space] : spaces.SPANS[space + 1]]
    return (part / spaces.UNIT) @ (part / spaces.UNIT).T


def test_an_articles_vectors_do_not_depend_on_its_batch(trained):
    together = spaces.embed(trained, BAGS)
    for n in range(0, len(BAGS), 3):
        for alone, among in zip(spaces.embed(trained, [BAGS[n]]), together, strict=True):
            assert np.array_equal(alone[0], among[n])


def test_an_article_of_unknown_words_has_terms_and_no_subject(trained):
    bags = [text.bag("Volcano erupts", "", "en"), text.bag("?", "", "en")]
    vectors = spaces.embed(trained, bags)
    assert not vectors.dense.any()
    assert np.count_nonzero(vectors.strengths, axis=1).tolist() == [2, 0]


def test_the_taste_space_joins_subjects_that_the_same_readers_read(trained):
    """Half the readers read subjects 0 and 1, and half 2 and 3."""
    rng = np.random.default_rng(0)
    read = [
        rng.choice(np.flatnonzero(n % 2 == SUBJECT // 2), 10, replace=False) for n in range(200)
    ]
    groups = np.repeat(np.arange(200), 10)
    tasteful = spaces.with_taste(trained, text.corpus(BAGS), np.concatenate(read), groups)
    by_words, by_taste = (cosines(tasteful, space) for space in (spaces.LSI, spaces.TASTE))
    assert by_words[0::4, 1::4].mean() < 0.1
    assert by_taste[0::4, 1::4].mean() > 0.3 > -0.3 > by_taste[0::4, 2::4].mean()
