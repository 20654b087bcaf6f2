from dateline.server.learning import clusters
from dateline.server.store import heartbeats
from tests.server.in_process import story
from tests.support import NOW


def test_centres_do_not_outlast_their_readers(server):
    def centres():
        server.advance(NOW)
        votes = server.state.votes
        return {votes.categories[centre.argmax()] for centre in votes.centroids}

    def sign_up(subject):
        return [server.sign_up(preferences={subject: 10})[0] for _ in range(12)]

    fans = {subject: sign_up(subject) for subject in ("sports", "finance")}
    assert centres() == {"sports", "finance"}
    for subject, left in [("sports", {"finance"}), ("finance", set())]:
        for id in fans[subject]:
            server.call("DeleteReader", reader_id=id)
        server.restart()
        assert centres() == left
        assert not server.learner.step()
    sign_up("science")
    assert centres() == {"science"}


def test_a_failing_job_shows_in_the_heartbeat_at_once(server, monkeypatch, capsys):
    database = server.backend.database
    heart = heartbeats.Heart(database, "learner")
    heart.beat(server.learner.failing)
    assert heartbeats.load(database)["learner"].failing == ""
    monkeypatch.setattr(clusters, "last_number", None)
    server.advance(NOW)
    heart.beat(server.learner.failing)
    assert heartbeats.load(database)["learner"].failing == "clusters"
    assert "job_failed" in capsys.readouterr().out


def test_hundreds_of_categories_want_fifty_clusters(server):
    server.publish(story(f"tagged-{n}", "sports", category=f"Tag {n}") for n in range(120))
    server.advance(NOW)
    assert clusters.count_wanted(server.state) == 50
