"""Corpora whose words are plain numbers."""

from collections import Counter

import numpy as np

from dateline.model.content import text


def corpus_of(documents):
    """A corpus from a list of word ids, with repeats, for each document."""
    tallies = [Counter(int(word) for word in document) for document in documents]
    return text.corpus(
        [
            text.Bag(np.array(list(t), np.uint32), np.array(list(t.values()), np.uint16), [])
            for t in tallies
        ]
    )


def about(subject, random, length=40):
    """A document on one subject. Subject s owns the words from 100 s to 100 s + 29."""
    return 100 * subject + random.integers(30, size=length)
