"""Online agglomerative clustering of TF-IDF vectors.

An article starts as a story of its own. While some story is close enough to it, the two merge.
`linkage` says what is close enough, and `templates` can forbid a merge.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from dateline.model.compiled import Array
from dateline.model.content.stories import linkage, novelty, templates
from dateline.model.content.stories.articles import Article, Assignment
from dateline.model.content.stories.features import Features, containment, digest, features
from dateline.model.content.stories.index import Index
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
        self._index = Index(linkage.MAX_GAP)
        self._window = Window(capacity)
        self._stories: dict[int, Story] = {}
        self._assignments: dict[int, Assignment] = {}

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
        changed: set[int] = set()
        for article in sorted(latest.values(), key=lambda article: article.time):
            described = features(article, self._frequencies)
            changed.add(article.number)
            if article.number in new or not self._edit(article.number, described):
                changed.update(self._insert(article, described))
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
            self._assignments[article.number] = assignment
            members[assignment.story][article.number] = features(article, self._frequencies)
            times[article.number] = article.time
        for id, articles in members.items():
            if len(articles) > 1:
                self._frequencies.unite([each.vector for each in articles.values()])
            known = self._stories[id].articles if id in self._stories else {}
            self._rebuild(id, known | articles)
        for number, time in times.items():
            self._admit(number, time)

    def _insert(self, article: Article, described: Features) -> list[int]:
        """Find an article its story. Returns the articles that merges moved."""
        number = article.number
        # A number alone would not do: once rewritten, a story's first article needs another id.
        id = digest(number, article.time, described.fingerprint)
        story = Story.of(id, {number: described}, self._frequencies)
        # An article that is edited back to its first text returns to the story that it began.
        match = self._stories.get(id) or self._nearest(story)
        # Equal texts are copies at any distance in time. Equal headlines may be weekly fixtures.
        copy_group = described.fingerprint if article.body else id
        development = False
        if match and (original := novelty.original(described, match)) is not None:
            copy_group = self._assignments[original].copy_group
        elif match:
            development = novelty.is_development(described, match, self._frequencies)
        self._assignments[number] = Assignment(id, copy_group, development)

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

    def _nearest(self, story: Story) -> Story | None:
        """The most similar story that this one may merge with."""
        if not story.words:
            return None
        found = self._index.search(*self._keywords(story), story.end)
        live = (self._stories[id] for id in found if id in self._stories and id != story.id)
        candidates = list(islice((each for each in live if each.words), _CANDIDATES))
        if not candidates:
            return None
        cosines, shared = self._frequencies.compare(
            story.vector, [each.vector for each in candidates], story.language
        )
        for at in np.argsort(-cosines).tolist():
            other: Story = candidates[at]
            is_close = cosines[at] >= linkage.threshold(story, other, shared[at])
            if is_close and not templates.conflict(story, other):
                return other
        return None

    def _edit(self, number: int, described: Features) -> bool:
        """Keep a corrected article in its story, or take a rewritten one out. Says if it stayed."""
        story = self._stories[self._assignments[number].story]
        old = story.articles[number]
        is_redated = abs(old.time - described.time) > linkage.MAX_GAP
        stays = containment(old, described) >= _CORRECTED and not is_redated
        if stays:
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

    def _admit(self, number: int, time: float) -> None:
        if (leaving := self._window.admit(number, time)) is not None:
            story = self._stories[self._assignments.pop(leaving).story]
            del story.articles[leaving]
            if not story.articles:
                del self._stories[story.id]
