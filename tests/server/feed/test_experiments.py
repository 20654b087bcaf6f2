from collections import Counter

import pytest

from dateline.client import AdminClient
from dateline.server.errors import ApiError
from dateline.v1.experiment_service_pb2 import ExperimentArm
from tests.server.in_process import InProcess, stories
from tests.support import ADMIN, NOW, refused

BLEND, LATEST = {"strategy": "STRATEGY_BLEND"}, {"strategy": "STRATEGY_LATEST"}


def arms(server, readers=150):
    feeds = (server.call("Recommend", reader_id=f"r{n}") for n in range(readers))
    return [feed.feed_id.split(":")[0] for feed in feeds]


def running(server):
    """The experiment that feeds follow, or nothing."""
    return server.call("Recommend").feed_id.split(":")[1]


def names(server):
    return [each.name for each in server.call("ListExperiments").experiments]


def test_readers_are_split_evenly_and_stay_in_their_arm(start_in_process):
    server = start_in_process(experiment=["latest", "blend", "trending"])
    first = arms(server)
    sizes = Counter(first)
    assert set(sizes) == {"latest", "blend", "trending"} and min(sizes.values()) >= 35
    assert (
        "".join(name[0] for name in first[:20]) == "tbbllbtlbbltbttblllt"
    )  # as version 0.1.0 split them
    server.restart()
    assert arms(server) == first
    server.restart(experiment_name="spring")
    assert 30 < sum(a == b for a, b in zip(arms(server), first, strict=True)) < 70
    assert server.call("Recommend").feed_id.split(":")[1] == "spring"
    assert server.call("Recommend", strategy="STRATEGY_LDA").feed_id.startswith("lda::")


def test_the_default_strategy_is_a_setting(start_in_process):
    server = start_in_process(strategy="latest")
    server.publish(stories(3))
    _, token = server.sign_up(preferences={"sports": 10})
    assert server.feed(token) == [article["id"] for article in reversed(stories(3))]
    assert server.feed(token) != server.feed(token, strategy="STRATEGY_BLEND")


def test_a_start_and_a_stop_reach_every_server_at_once(server):
    with (
        InProcess(server.data, **server.settings) as other,
        AdminClient(server.address, ADMIN) as admin,
    ):
        given = [ExperimentArm(**BLEND), ExperimentArm(**LATEST)]
        started = admin.start_experiment("spring", given)
        assert list(started.arms) == given and started.start_time.seconds == NOW
        assert arms(other, 20) == arms(server, 20) and set(arms(other, 20)) == {"blend", "latest"}
        server.set_time(NOW + 60)
        assert admin.start_experiment("spring", given) == started
        other.restart()
        assert running(other) == "spring"

        stopped = admin.stop_experiment("spring")
        assert stopped.stop_time.seconds == NOW + 60
        assert running(other) == "" and set(arms(other, 20)) == {"blend"}
        server.set_time(NOW + 120)
        assert admin.stop_experiment("spring") == admin.experiment("spring").experiment == stopped
        assert admin.experiments() == [stopped]


def test_a_name_keeps_its_arms_and_bad_experiments_are_refused(server):
    def start(name="new", arms=(BLEND, LATEST)):
        server.call("StartExperiment", name=name, arms=arms)

    for reason, fields in [
        ("FIELD_REQUIRED", {"name": ""}),
        *(("INVALID_ID", {"name": name}) for name in ("a:b", "x" * 33, "a\n", "\0", "봄")),
        *(("OUT_OF_RANGE", {"arms": [BLEND] * count}) for count in (0, 1, 9)),
        ("FIELD_REQUIRED", {"arms": [BLEND, {}]}),
        ("UNKNOWN_STRATEGY", {"arms": [BLEND, {"strategy": 99}]}),
        ("INVALID_ARM", {"arms": [BLEND, LATEST | {"signals_off": ["REASON_CODE_FRESH"]}]}),
        *(("INVALID_ARM", {"arms": [BLEND, BLEND | {"signals_off": [n]}]}) for n in (0, 12, 99)),
    ]:
        with refused("INVALID_ARGUMENT", reason):
            start(**fields)
    start("spring")
    with refused("FAILED_PRECONDITION", "EXPERIMENT_RUNNING", "spring"):
        start()
    with refused("ALREADY_EXISTS", "EXPERIMENT_EXISTS", "other arms (blend, latest)"):
        start("spring", [LATEST, BLEND])
    server.call("StopExperiment", name="spring")
    with refused("ALREADY_EXISTS", "EXPERIMENT_EXISTS", "is over"):
        start("spring")
    for rpc in ("GetExperiment", "StopExperiment"):
        with refused("NOT_FOUND", "EXPERIMENT_NOT_FOUND"):
            server.call(rpc, name="new")
    start()
    first = server.call("ListExperiments", page_size=1)
    last = server.call("ListExperiments", page_size=1, page_token=first.next_page_token)
    assert [each.name for each in [*first.experiments, *last.experiments]] == ["new", "spring"]
    assert not last.next_page_token
    with refused("INVALID_ARGUMENT", "PAGE_TOKEN_INVALID"):
        server.call("ListExperiments", page_token="x")


def test_the_settings_start_and_stop_a_stored_experiment(start_in_process):
    server, both = start_in_process(experiment=["blend", "latest"]), ["blend", "latest"]
    with pytest.raises(ApiError, match=r"“1” has other arms \(blend, latest\)"):
        server.restart(experiment=["latest", "blend"])
    server.restart(experiment=[])
    assert running(server) == "" and names(server) == ["1"]
    server.restart(experiment=both)
    assert running(server) == "1"
    server.restart(experiment_name="2")
    assert running(server) == "2" and names(server) == ["2", "1"]
    assert server.call("GetExperiment", name="1").experiment.HasField("stop_time")

    server.call("StopExperiment", name="2")
    server.restart()
    assert running(server) == ""
    server.call("StartExperiment", name="by-hand", arms=[BLEND, LATEST])
    for settings in ({}, {"experiment": []}):
        server.restart(**settings)
        assert running(server) == "by-hand"
    with pytest.raises(ApiError, match="“by-hand” is running"):
        server.restart(experiment=both, experiment_name="3")
