"""Online agglomerative clustering of TF-IDF vectors.

An article starts as a story of its own. While some story is close enough to it, the two merge.
`linkage` says what is close enough, and `templates` can forbid a merge. `novelty` says what an
article adds to the story that it joins.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from dateline.model.compiled import Array
from dateline.model.content.stories import linkage, novelty, templates
from dateline.model.content.stories.articles import Article, Assignment
from dateline.model.content.stories.features import Features, containment, digest, features
from dateline.model.content.stories.index import Index
from dateline.model.content.stories.meanings import Meanings
from dateline.model.content.stories.story import Story
from dateline.model.content.stories.vectors import Frequencies
from dateline.model.content.stories.window import Window

# A story is indexed and searched for by this many of its heaviest words.
_KEYWORDS = 12
# Of the stories that a search finds, this many are compared in full.
_CANDIDATES = 12
# An edit that keeps less of the words than this is a new article.
_CORRECTED = 0.5


class Clustering:
    """The stories of up to `capacity` articles. For one thread at a time."""

    def __init__(self, capacity: int = 100_000) -> None:
        self._frequencies = Frequencies()
        self._meanings = Meanings()
        self._index = Index(linkage.MAX_GAP)
        self._window = Window(capacity)
        self._stories: dict[int, Story] = {}
        self._assignments: dict[int, Assignment] = {}
        self._by_fingerprint: dict[int, int] = {}  # the number of the last article to have each

    def __contains__(self, number: int) -> bool:
        return number in self._assignments

    def add(self, batch: Sequence[Article]) -> dict[int, Assignment]:
        """Cluster new articles and edited ones.

        Returns, by number, their assignments and those of earlier articles that a merge moved.
        """
        latest = {article.number: article for article in batch}
        new = {number: article for number, article in latest.items() if number not in self}
        for article in new.values():
            self._frequencies.count(article.bag, article.language)
            self._meanings.count(article.encoding)
        changed: set[int] = set()
        for article in sorted(latest.values(), key=lambda article: article.time):
            described = features(article, self._frequencies)
            changed.add(article.number)
            if article.number in new or not self._edit(article.number, described):
                changed.update(self._insert(article, described))
            self._by_fingerprint[described.fingerprint] = article.number
        result = {number: self._assignments[number] for number in changed}
        for article in new.values():
            self._admit(article.number, article.time)
        return result

    def restore(self, stored: Iterable[tuple[Article, Assignment]]) -> None:
        """Take back articles with what `add` last said of them, oldest first. No id changes.

        It may be called at any time, and skips the articles that are already known.
        """
        members: dict[int, dict[int, Features]] = defaultdict(dict)
        times = {}
        for article, assignment in stored:
            if article.number in self:
                continue
            self._frequencies.count(article.bag, article.language)
            self._meanings.count(article.encoding)
            self._assignments[article.number] = assignment
            described = features(article, self._frequencies)
            members[assignment.story][article.number] = described
            self._by_fingerprint[described.fingerprint] = article.number
            times[article.number] = article.time
        for id, articles in members.items():
            if len(articles) > 1:
                self._frequencies.unite([each.vector for each in articles.values()])
            known = self._stories[id].articles if id in self._stories else {}
            self._rebuild(id, known | articles)
        for number, time in times.items():
            self._admit(number, time)

    def close(self, time: float) -> None:
        """Forget the articles from before a time, as `Window.close` says."""
        for number in self._window.close(time):
            self._leave(number)

    def _insert(self, article: Article, described: Features) -> list[int]:
        """Find an article its story. Returns the articles that merges moved."""
        number = article.number
        # A number alone would not do: once rewritten, a story's first article needs another id.
        id = digest(number, article.time, described.fingerprint)
        story = Story.of(id, {number: described}, self._frequencies)
        # An article that is edited back to its first text returns to the story that it began.
        match = self._stories.get(id) or self._of_twin(story, described) or self._nearest(story)
        self._assignments[number] = self._assign(id, described, match)

        moved: list[int] = []
        while match:
            story, absorbed = (story, match) if len(story) > len(match) else (match, story)
            story.absorb(absorbed, self._frequencies)
            self._stories.pop(absorbed.id, None)
            for each in absorbed.articles:
                self._assignments[each] = self._assignments[each]._replace(story=story.id)
            moved += absorbed.articles
            match = self._nearest(story)
        self._post(story, article.time)
        return moved

    def _assign(
        self, id: int, described: Features, story: Story | None, is_edit: bool = False
    ) -> Assignment:
        """Give an article its copy group and its flag, by what it adds to a story."""
        original = self._by_fingerprint.get(described.fingerprint)
        if story and original is None:
            original = novelty.original(described, story)
        if story and original is None:
            if novelty.is_development(described, story, self._frequencies, is_edit):
                return Assignment(id, described.fingerprint, development=True)
            # As a development's copy, its retelling reaches just the readers who missed it.
            first = novelty.first_report(described, story)
            if first is not None and self._assignments[first].development:
                original = first
        if original is None:
            return Assignment(id, described.fingerprint, development=False)
        return self._assignments[original]._replace(story=id)

    def _of_twin(self, story: Story, described: Features) -> Story | None:
        """The story of an identical article, whatever its words and places, if it is still open."""
        if (twin := self._by_fingerprint.get(described.fingerprint)) is None:
            return None
        other = self._stories[self._assignments[twin].story]
        return other if linkage.threshold(story, other) < math.inf else None

    def _nearest(self, story: Story) -> Story | None:
        """The most similar story that this one may merge with."""
        if not story.words:
            return None
        found = self._index.search(*self._keywords(story), story.end)
        live = (self._stories[id] for id in found if id in self._stories and id != story.id)
        candidates = list(islice((each for each in live if each.words), _CANDIDATES))
        if not candidates:
            return None
        cosines, parts = self._frequencies.compare(
            story.vector, [each.vector for each in candidates], story.language
        )
        by_meaning = self._meanings.adjustments(story.encoding, [c.encoding for c in candidates])
        cosines = cosines + by_meaning
        for at in np.argsort(-cosines).tolist():
            if cosines[at] < linkage.LEAST_THRESHOLD:
                break
            other: Story = candidates[at]
            if cosines[at] >= linkage.threshold(story, other) and not (
                linkage.is_chance(story, other, parts[at], by_meaning[at])
                or templates.conflict(story, other)
            ):
                return other
        return None

    def _edit(self, number: int, described: Features) -> bool:
        """Keep a corrected article in its story, or take a rewritten one out. Says if it stayed."""
        story = self._stories[self._assignments[number].story]
        old = story.articles[number]
        is_redated = abs(old.time - described.time) > linkage.MAX_GAP
        stays = containment(old, described) >= _CORRECTED and not is_redated
        self._forget(number, old)
        if stays:
            if novelty.is_update(old, described, story, self._frequencies):
                self._assignments[number] = self._assign(story.id, described, story, is_edit=True)
            story.articles[number] = described
        else:
            del story.articles[number]
        self._rebuild(story.id, story.articles)
        return stays

    def _rebuild(self, id: int, articles: dict[int, Features]) -> None:
        if articles:
            story = Story.of(id, articles, self._frequencies)
            for time in {story.start, story.end}:
                self._post(story, time)
        else:
            del self._stories[id]

    def _post(self, story: Story, time: float) -> None:
        self._stories[story.id] = story
        self._index.post(story.id, *self._keywords(story), time)

    def _keywords(self, story: Story) -> tuple[Array, Array]:
        weights = self._frequencies.weights(story.vector, story.language)
        heaviest = weights.argsort()[-_KEYWORDS:]
        return story.vector.ids[heaviest], weights[heaviest] / np.sqrt(weights @ weights)

    def _forget(self, number: int, described: Features) -> None:
        if self._by_fingerprint.get(described.fingerprint) == number:
            del self._by_fingerprint[described.fingerprint]

    def _admit(self, number: int, time: float) -> None:
        if (leaving := self._window.admit(number, time)) is not None:
            self._leave(leaving)

    def _leave(self, number: int) -> None:
        story = self._stories[self._assignments.pop(number).story]
        self._forget(number, story.articles.pop(number))
        if not story.articles:
            del self._stories[story.id]
