import struct

import pytest
from structlog.testing import capture_logs

from dateline.model import geo
from dateline.model.papers import stpm
from tests.server.in_process import DAY, reads, stories, subjects_in, words_of
from tests.support import HOME, NOW, OFFICE


def places(server, reader_id):
    """HOME or OFFICE, for each of a reader's places."""
    return [
        known
        for place in server.call("ListPlaces", reader_id=reader_id).places
        for known in (HOME, OFFICE)
        if geo.distance(place.latitude, place.longitude, known["latitude"], known["longitude"]) < 50
    ]


def commute(server, reader_id):
    server.record(reads(reader_id, "sports", range(9), NOW - 50 * DAY, location=HOME))
    server.record(reads(reader_id, "finance", range(6), NOW, location=OFFICE))


def test_places_come_with_the_words_read_there(server):
    server.record(reads("ann", "sports", range(4), location=HOME) + reads("ann", "cooking", [1, 2]))
    server.advance(NOW)
    assert places(server, "ann") == []
    commute(server, "ann")
    server.advance(NOW)
    assert places(server, "ann") == [HOME, OFFICE]
    found = server.call("ListPlaces", reader_id="ann").places
    assert [place.share for place in found] == pytest.approx([9 / 15, 6 / 15])
    for place, subject in zip(found, ("sports", "finance"), strict=True):
        common, rare = words_of(subject)
        own = {each["title"].split()[-1] for each in stories(subjects=[subject])}
        assert place.topics and all(
            t.words and {*t.words} <= {*common, *rare, *own} for t in place.topics
        )


def traces(server, known):
    """How the files would spell ann's fixes at HOME or OFFICE, and the place learned from them."""
    place = server.call("ListPlaces", reader_id="ann").places[places(server, "ann").index(known)]
    values = known["latitude"], known["longitude"], place.latitude, place.longitude
    return [struct.pack(form, value) for value in values for form in (">d", "<d")]


def test_fixes_expire_from_every_file_and_a_place_goes_with_its_last(start_server):
    server = start_server(manual_clock=True, lda_topics=8)
    server.advance(NOW)
    server.publish(stories())
    commute(server, "ann")
    server.advance(NOW + 39 * DAY)
    assert places(server, "ann") == [HOME, OFFICE]
    home, office = traces(server, HOME), traces(server, OFFICE)
    assert server.files_holding(*home)

    server.advance(NOW + 41 * DAY)
    assert places(server, "ann") == [OFFICE]
    assert [e.HasField("location") for e in server.events(reader_id="ann")] == [0] * 9 + [1] * 6
    assert server.files_holding(*home) == [] and server.files_holding(*office)
    office += traces(server, OFFICE)

    server.advance(NOW + 91 * DAY)
    assert not server.call("ListPlaces", reader_id="ann").places
    assert not any(each.HasField("location") for each in server.events(reader_id="ann"))
    assert server.files_holding(*home, *office) == []
    server.publish(stories(5, time=NOW + 90 * DAY, prefix="new-"))
    assert subjects_in(server.feed(reader_id="ann"))[0] in ("sports", "finance")


@pytest.mark.parametrize("restarted", [False, True])
def test_places_come_back_after_a_merge(server, monkeypatch, restarted):
    monkeypatch.setattr("dateline.server.learning.checkpoint.ENTRIES_BETWEEN", 1)
    anonymous_id, anonymous = server.sign_up()
    server.record(reads(anonymous_id, "sports", range(9), location=HOME))
    server.record(reads("ann", "finance", range(6), location=OFFICE))
    server.advance(NOW)
    server.call("MergeReader", reader_id="ann", anonymous_token=anonymous)
    if restarted:
        server.restart()
    server.advance(NOW)
    assert places(server, "ann") == [HOME, OFFICE]


@pytest.mark.parametrize("rpc", ["ForgetLocations", "DeleteReader"])
def test_a_fit_that_was_under_way_brings_back_nothing_erased(server, monkeypatch, rpc):
    commute(server, "ann")
    fit = stpm.fit

    def erase_and_fit(*arguments):
        server.call(rpc, reader_id="ann")
        return fit(*arguments)

    monkeypatch.setattr(stpm, "fit", erase_and_fit)
    server.advance(NOW)
    assert not server.backend.database.run("SELECT 1 FROM reader_models")


def test_one_reader_who_cannot_be_fitted_holds_up_no_other(server, monkeypatch):
    server.record(reads("odd", "sports", range(7), location=HOME))
    commute(server, "ann")
    fit = stpm.fit
    monkeypatch.setattr(
        stpm, "fit", lambda c, fixes, *rest: fit(c, fixes[len(fixes) == 7 :], *rest)
    )
    with capture_logs() as logged:
        server.advance(NOW)
    assert [line["event"] for line in logged] == ["reader_not_fitted"]
    assert places(server, "ann") == [HOME, OFFICE]


def test_the_clock_returns_only_when_every_due_reader_is_fitted(server, monkeypatch):
    monkeypatch.setattr("dateline.server.learning.places._READERS_AT_A_TIME", 2)
    for n in range(7):
        commute(server, f"reader-{n}")
    server.advance(NOW)
    assert all(places(server, f"reader-{n}") == [HOME, OFFICE] for n in range(7))
