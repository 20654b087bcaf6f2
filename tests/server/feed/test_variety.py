"""What makes a page pleasant to read, and the reasons that it gives."""

from dateline.v1.feed_service_pb2 import ReasonCode
from tests.server.in_process import (
    DAY,
    HOUR,
    crowd,
    ids_in,
    reads,
    stories,
    story,
    subjects_in,
    whole,
    words_of,
)
from tests.support import HOME, NOW, OFFICE, SUBJECTS, event

OUTLETS = ["Herald", "Gazette", "Courier", "Tribune", "Bugle"]


def tellings(name, outlets=OUTLETS):
    """One wire story, under each outlet's own headline and last line."""
    wire = story(name, "sports", NOW)
    return [
        wire
        | {"id": f"{name}-{n}", "source": outlet, "title": f"{wire['title']} at last"}
        | {"body": f"{wire['body']} writes the {outlet}"}
        for n, outlet in enumerate(outlets)
    ]


def reasons_in(page):
    return {
        entry.article.id: ReasonCode.Name(entry.reason.code).removeprefix("REASON_CODE_")
        for entry in page.recommendations
    }


def test_one_story_from_five_outlets_takes_one_slot(server):
    server.publish(tellings("final"))
    server.advance(NOW)
    for size in (1, 20):
        found = [id for id in whole(server, page_size=size) if id.startswith("final")]
        assert len(found) == 1
    server.record([event("final-2", reader_id="ann")])
    assert not [id for id in whole(server, reader_id="ann") if id.startswith("final")]


def test_a_page_is_full_even_if_one_story_has_all_the_best_scores(server):
    server.publish(tellings("final", [f"Outlet{n}" for n in range(300)]))
    server.advance(NOW)
    page = server.feed()
    assert len(page) == 20 and sum(id.startswith("final") for id in page) == 1


def test_a_page_is_not_ten_takes_on_one_subject(start_in_process):
    server = start_in_process()
    derby = " ".join(words_of("sports")[1][:22])
    takes = [story(f"derby-{n}", "sports", NOW - DAY - n, summary=derby) for n in range(12)]
    server.publish(takes + stories(time=NOW - DAY - HOUR))
    server.advance(NOW)
    everything = [article["id"] for article in takes + stories()]
    assert subjects_in(server.feed(candidate_ids=everything, page_size=10)) == ["derby"] * 10
    page = subjects_in(server.feed(page_size=10))
    assert page[0] == "derby" and page.count("derby") <= 3 and len(set(page)) >= 4


def test_a_page_gives_a_little_room_to_articles_that_nobody_has_read(server):
    server.record([each for article in stories() for each in crowd(article["id"], 5)])
    server.record(reads("ann", "sports", range(3)))
    server.publish(stories(30, ["cooking"], NOW - 20 * HOUR, "new-"))
    page = reasons_in(server.call("Recommend", reader_id="ann"))
    new = [id for id in page if id.startswith("new-")]
    assert 1 <= len(new) <= 4 and {page[id] for id in new} == {"DISCOVERY"}


def test_a_likeness_names_its_cause_and_a_read_from_that_place(server):
    server.record(reads("ann", "sports", range(6), NOW - DAY, location=HOME))
    server.record(reads("ann", "finance", range(6), NOW - DAY, location=OFFICE))
    texts = {a["id"]: {*a["title"].split(), *a["body"].split()} for a in stories()}
    for place, subject in ((HOME, "sports"), (OFFICE, "finance")):
        page = server.call("Recommend", reader_id="ann", location=place, page_size=5)
        assert "READ_HERE" in {*reasons_in(page).values()} <= {"READ_HERE", "INTERESTS"}
        for entry in page.recommendations:
            if read := entry.reason.read.id:
                assert read in {f"{subject}-{n}" for n in range(6)}
                assert len(texts[entry.article.id] & texts[read]) > 1
    for place in (None, {"latitude": 40, "longitude": -70}):
        page = server.call("Recommend", reader_id="ann", location=place, page_size=3)
        assert set(reasons_in(page).values()) <= {"INTERESTS", "RECENT_READS", "CATEGORY"}


def test_other_reasons_tell_the_truth(server):
    assert set(reasons_in(server.call("Recommend")).values()) == {"FRESH"}
    _, token = server.sign_up(preferences={"cooking": 10})
    assert [*reasons_in(server.call("Recommend", token)).values()][0] == "CATEGORY"  # noqa: RUF015
    server.record(crowd("finance-3", 30))
    page = server.call("Recommend", page_size=1)
    assert (
        reasons_in(page) == {"finance-3": "TRENDING"} and not page.recommendations[0].reason.words
    )


def test_similar_articles_share_the_subject_whatever_is_popular(server):
    server.record(crowd("finance-3", 200))
    server.publish([story("archive", "cooking", NOW - 400 * DAY), story("gone", "cooking")])
    for id, subject in [("archive", "cooking"), *((f"{s}-4", s) for s in SUBJECTS)]:
        page = server.call("ListSimilarArticles", article_id=id, filter={"excluded_ids": ["gone"]})
        assert set(subjects_in(ids_in(page))) == {subject} and id not in ids_in(page)
        assert len(ids_in(page)) >= 2
        scores = [entry.score for entry in page.recommendations]
        assert scores == sorted(scores, reverse=True)
        assert set(reasons_in(page).values()) == {"SIMILAR_ARTICLE"}
        assert not any(entry.reason.HasField("read") for entry in page.recommendations)
