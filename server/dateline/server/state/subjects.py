"""What a reader follows and mutes, in the terms of ranking."""

from collections.abc import Iterable, Mapping

from dateline.model.ranking.attributes import AUTHOR, SOURCE, TAG, value_id
from dateline.model.ranking.selection import FOLLOWED, MUTED, NOTHING, Selection
from dateline.server.fixes import circle_of
from dateline.server.store import enrichments
from dateline.server.store.articles import story_id, story_number
from dateline.server.store.database import Sql
from dateline.v1.reader_service_pb2 import Reader, Subject

ATTRIBUTE_OF = {"tag": TAG, "author": AUTHOR, "source": SOURCE}  # by a Subject's kind


def selection_of(sql: Sql, profile: Reader) -> Selection:
    merges = _merges(sql, [*profile.follows, *profile.mutes])
    selection = NOTHING
    for bit, subjects in {FOLLOWED: list(profile.follows), MUTED: muted(profile)}.items():
        ids = [id for subject in subjects for id in _ids(subject, merges)]
        areas = [circle_of(each.place.area) for each in subjects if each.HasField("place")]
        selection = selection.adding(bit, ids, areas)
    return selection


def muted(profile: Reader) -> list[Subject]:
    return [*profile.mutes, *(Subject(source=name) for name in profile.muted_sources)]


def update_stories(sql: Sql, subjects: Iterable[Subject]) -> None:
    """Give each story among some subjects the id that it has now."""
    stories = [subject for subject in subjects if subject.story_id]
    merges = _merges(sql, stories)
    for subject in stories:
        subject.story_id = story_id(merges[subject.story_id][-1])


def _merges(sql: Sql, subjects: Iterable[Subject]) -> dict[str, list[int]]:
    numbers = [n for each in subjects if (n := story_number(each.story_id)) is not None]
    return {story_id(n): chain for n, chain in enrichments.merged_into(sql, numbers).items()}


def _ids(subject: Subject, merges: Mapping[str, list[int]]) -> list[int]:
    if (kind := subject.WhichOneof("kind") or "") in ATTRIBUTE_OF:
        return [value_id(ATTRIBUTE_OF[kind], getattr(subject, kind))]
    return merges.get(subject.story_id, [])
