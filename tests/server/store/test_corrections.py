"""The queries behind corrections and heartbeats give known answers on both databases."""

from dateline.model.content import text
from dateline.server.store import articles, corrections, enrichments, heartbeats
from dateline.server.store.corrections import Correction
from dateline.server.store.enrichments import Enrichment
from dateline.v1.article_pb2 import Article


def test_a_corrected_story_wins_and_follows_a_merge(database):
    def fill(sql):
        drafts = [articles.Draft(Article(id=id), text.bag("", "", "")) for id in "ab"]
        articles.put(sql, drafts, 0)
        corrections.put(sql, Correction(2, story=7))
        enrichments.put(sql, [Enrichment(n, b"", 0, b"", 6 + n, n, 0) for n in (1, 2)])

    database.write(fill)
    assert [each.story for each in enrichments.of(database, [2])] == [7]
    assert enrichments.in_story(database, 7, 9) == [2, 1]
    assert database.write(lambda sql: corrections.follow_merge(sql, 7, 9)) == [2]
    assert corrections.load(database, [1, 2]) == {2: Correction(2, story=9)}
    assert corrections.of(database, 1) == Correction(1)


def test_a_heartbeat_names_the_jobs_that_fail(database):
    heart = heartbeats.Heart(database, "learner")
    for failing in ([], ["weights", "content"]):
        heart.beat(failing)
    assert heartbeats.load(database)["learner"].failing == "content weights"
