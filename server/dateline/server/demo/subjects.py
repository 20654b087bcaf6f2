"""Sorts any articles into a few subjects, for simulated readers to have tastes in."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from dateline.model.compiled import Array
from dateline.model.content import text
from dateline.server.errors import failed_precondition
from dateline.v1.article_pb2 import Article

# A subject needs some articles to read and some left to recommend.
SMALLEST = 4
_MOST = 8
_ARTICLES_A_SUBJECT = 8


class Subjects(NamedTuple):
    by_article: dict[str, str]

    def of(self, article: Article) -> str:
        return self.by_article.get(article.id, article.category)

    @property
    def names(self) -> list[str]:
        """Those with enough articles to be someone's favourite, largest first."""
        sizes = Counter(self.by_article.values()).most_common()
        return [name for name, size in sizes if name and size >= SMALLEST]


def subjects_of(articles: Sequence[Article]) -> Subjects:
    """The categories, if they divide most articles; else groups that share words. At least two."""
    if len(articles) < 2 * SMALLEST:
        message = f"Simulated readers need at least {2 * SMALLEST} articles to choose from, "
        raise failed_precondition("TOO_FEW_ARTICLES", f"{message}and there are {len(articles)}.")
    categories = Subjects({article.id: article.category for article in articles})
    names = set(categories.names)
    if len(names) >= 2 and sum(a.category in names for a in articles) >= 2 / 3 * len(articles):
        return categories

    weights, labels = _word_weights(articles)
    groups = _groups(weights)
    named: dict[int, str] = {}
    for group in np.unique(groups):
        name = _name(weights, groups == group, labels)
        named[group] = name if name and name not in named.values() else f"subject {len(named) + 1}"
    return Subjects({a.id: named[group] for a, group in zip(articles, groups, strict=True)})


def _word_weights(articles: Sequence[Article]) -> tuple[sparse.csr_array, list[str]]:
    """A TF-IDF row of unit length for each article, and each column's word."""
    bags = [text.bag(a.title, a.body or a.summary, a.language) for a in articles]
    corpus = text.corpus(bags)
    _, first, columns, spread = np.unique(
        corpus.ids, return_index=True, return_inverse=True, return_counts=True
    )
    values = (1 + np.log(corpus.counts)) * np.log(len(bags) / spread[columns])
    rows = np.repeat(np.arange(len(bags)), np.diff(corpus.offsets))
    values /= np.sqrt(np.bincount(rows, values**2))[rows] + 1e-9
    labels = [label for bag in bags for label in bag.labels]
    weights = sparse.csr_array((values, (rows, columns)), shape=(len(bags), len(first)))
    return weights, [labels[index] for index in first]


def _groups(weights: sparse.csr_array) -> Array:
    """Ward's clustering. Where that leaves one large group, its order is cut in half instead."""
    count = weights.shape[0]
    distances = np.sqrt(np.maximum(2 - 2 * (weights @ weights.T).toarray(), 0))
    tree = hierarchy.linkage(squareform(distances, checks=False), "ward")
    wanted = min(max(count // _ARTICLES_A_SUBJECT, 2), _MOST)
    groups: Array = hierarchy.fcluster(tree, wanted, "maxclust")
    if (np.bincount(groups) >= SMALLEST).sum() < 2:
        groups[hierarchy.leaves_list(tree)] = np.arange(count) >= count // 2
    return groups


def _name(weights: sparse.csr_array, members: Array, labels: list[str]) -> str:
    """The two words that most set a group apart."""
    lead = weights[members].mean(axis=0) - weights[~members].mean(axis=0)
    words = [labels[column] for column in np.argsort(-lead, kind="stable")[:10]]
    # An article of no stated language keeps its stop words, which are mostly short.
    return ", ".join(sorted(words, key=lambda word: word.islower() and len(word) < 4)[:2])
