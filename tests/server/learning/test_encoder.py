"""A real sentence encoder, from the model hub. Nothing that befalls it stops feeds."""

import shutil
import socket
from pathlib import Path

import pytest

from dateline.server.learning.enrichment import encoding
from tests.server.in_process import HOUR, ids_in, scores_in, stories
from tests.server.processes import logged
from tests.support import NOW, event

pytestmark = pytest.mark.encoder
NAME = "Xenova/all-MiniLM-L6-v2"
# No two of a subject share a word.
HEADLINES = {
    "illness": [
        "Doctors warn of measles outbreak",
        "Hospitals fill with flu patients",
        "Vaccine trial halts deadly virus",
        "Nurses fear spreading infection",
    ],
    "space": [
        "Astronauts dock at orbiting station",
        "NASA rocket heads for Mars",
        "Lunar lander reaches the moon",
        "Satellite launch delayed by SpaceX",
    ],
    "courts": [
        "Jury convicts banker of fraud",
        "Judge sentences burglar to prison",
        "Prosecutors file murder charges",
        "Lawyer appeals guilty verdict",
    ],
}


@pytest.fixture(scope="module")
def folder():
    from huggingface_hub import snapshot_download

    return Path(snapshot_download(NAME, allow_patterns=["tokenizer.json", "onnx/*"]))


@pytest.fixture
def newsroom(start_in_process):
    server = start_in_process()
    server.publish(
        [
            {"id": f"{subject}-{n}", "title": title, "publish_time": {"seconds": NOW - HOUR}}
            for subject, titles in HEADLINES.items()
            for n, title in enumerate(titles)
        ]
    )
    server.record([event(f"space-{n}", reader_id="ann") for n in range(2)])
    server.advance(NOW)
    return server


def use(server, encoder):
    server.restart(encoder=str(encoder))
    assert len(server.feed(reader_id="ann")) >= 10
    server.advance(NOW)


def meanings(server):
    page = server.call("Recommend", reader_id="ann", explain=True).recommendations
    return {e.article.id: s.value for e in page for s in e.signals if s.name == "always_meaning"}


def test_feeds_follow_meaning_where_no_word_is_shared(newsroom):
    assert not any(meanings(newsroom).values())
    use(newsroom, NAME)
    assert {*newsroom.feed(reader_id="ann")[:2]} == {"space-2", "space-3"}
    newsroom.publish([{"id": "new", "title": "Cosmonaut completes spacewalk"}])
    assert meanings(newsroom)["new"] == 0
    newsroom.advance(NOW)
    assert meanings(newsroom)["new"] > 0.3
    before = scores_in(newsroom.call("Recommend", reader_id="ann"))
    newsroom.restart()
    assert scores_in(newsroom.call("Recommend", reader_id="ann")) == before
    use(newsroom, "")
    assert not any(meanings(newsroom).values())


def test_an_article_is_encoded_once_and_again_after_an_edit(newsroom, monkeypatch):
    from dateline.model.content.encoder import Encoder

    use(newsroom, NAME)
    titles, encode = [], Encoder.encode
    newsroom.restart()
    newsroom.advance(NOW)
    monkeypatch.setattr(Encoder, "encode", lambda *given: titles.append(given[1]) or encode(*given))
    newsroom.publish(stories(2))
    newsroom.publish([{"id": "courts-0", "title": "Telescope finds a distant planet"}])
    newsroom.advance(NOW)
    assert len(titles) == 9 and meanings(newsroom)["courts-0"] > 0


def test_another_encoder_takes_over(newsroom, folder, tmp_path):
    use(newsroom, folder)
    first = newsroom.state.catalog.embedder.encoder
    (other := tmp_path / "other").mkdir()
    shutil.copy(folder / "tokenizer.json", other)
    shutil.copy(folder / "onnx/model_quantized.onnx", other / "model.onnx")
    use(newsroom, other)
    assert newsroom.state.catalog.embedder.encoder not in ("", first)
    assert {*newsroom.feed(reader_id="ann")[:2]} == {"space-2", "space-3"}


@pytest.mark.parametrize("damage", ["tokenizer.json", "onnx/model.onnx"])
def test_one_that_fails_to_load_stops_nothing_and_catches_up_later(
    newsroom, folder, tmp_path, monkeypatch, capsys, damage
):
    use(newsroom, own := shutil.copytree(folder, tmp_path / "own"))
    (own / damage).write_bytes(b"{")
    monkeypatch.setattr(encoding, "_RETRY_SECONDS", 0)
    use(newsroom, own)
    newsroom.publish([{"id": "new", "title": "Cosmonaut completes spacewalk"}])
    newsroom.advance(NOW)
    assert "encoder_not_loaded" in capsys.readouterr().out
    assert newsroom.call("GetArticle", article_id="new").article.story_id
    assert meanings(newsroom)["space-2"] > 0 == meanings(newsroom)["new"]
    newsroom.publish([{"id": "space-3", "title": "Burglar jailed for ten years"}])
    newsroom.advance(NOW)
    shutil.copy(folder / damage, own / damage)
    newsroom.advance(NOW)
    assert meanings(newsroom)["space-3"] < 0
    assert meanings(newsroom)["new"] > 0.3


def test_no_article_waits_for_a_hub_that_is_silent(start_server, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as hub:
        address = f"http://127.0.0.1:{hub.getsockname()[1]}"
        variables = {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path / "hub"), "no_proxy": "*"}
        server = start_server(encoder=NAME, env=variables)
        server.publish([{"id": "new", "title": "Cosmonaut completes spacewalk"}])
        server.wait_until(lambda: server.call("GetArticle", article_id="new").article.story_id)
        assert logged(server, "encoder_downloading") and server.feed() == ["new"]


def test_an_article_that_the_encoder_fails_on_keeps_its_story(newsroom, monkeypatch):
    from dateline.model.content.encoder import Encoder

    use(newsroom, NAME)
    monkeypatch.setattr(Encoder, "encode", lambda *_: 1 / 0)
    newsroom.publish([{"id": "new", "title": "Cosmonaut completes spacewalk"}])
    newsroom.advance(NOW)
    assert newsroom.call("GetArticle", article_id="new").article.story_id


@pytest.mark.parametrize("encoder", ["", NAME])
def test_stories_and_similar_articles_go_by_meaning_too(start_in_process, encoder):
    server = start_in_process(encoder=encoder)
    server.publish(stories(50))
    titles = {
        "one": "Earthquake kills dozens as buildings collapse",
        "other": "Many dead after powerful earthquake topples homes",
    }
    server.publish(
        [{"id": id, "title": t, "source": id, "language": "en"} for id, t in titles.items()]
    )
    server.advance(NOW)
    found = {server.call("GetArticle", article_id=id).article.story_id for id in titles}
    assert (len(found) == 1) == bool(encoder)
    similar = server.call("ListSimilarArticles", article_id="one")
    assert not encoder or ids_in(similar)[0] == "other"
