"""An alert on a counter's increase must see its first failure."""

import re
from pathlib import Path

import pytest

import dateline.server
from tests.server.processes import samples, wait_for_start
from tests.support.server import METHODS


@pytest.mark.parametrize("workers", [1, 2])
def test_every_failure_is_counted_from_zero_in_every_process(start_server, workers):
    source = "".join(path.read_text() for path in Path(dateline.server.__path__[0]).rglob("*.py"))
    codes = {"CANCELLED", *re.findall(r"ApiError\(\s*(?:grpc\.)?StatusCode\.(\w+)", source)}
    assert {"INTERNAL", "UNAVAILABLE", "RESOURCE_EXHAUSTED"} < codes
    server = start_server(workers=workers)
    wait_for_start(server)
    expected = {(m, code, str(n + 1)) for m in METHODS for code in codes for n in range(workers)}

    def at_zero():
        calls = (each.labels for each in samples(server, "dateline_calls_total") if not each.value)
        return {(labels["method"], labels["code"], labels["worker"]) for labels in calls}

    server.wait_until(lambda: expected <= at_zero(), 20)  # A busy worker can miss a scrape.
    restarts = samples(server, "dateline_restarts_total")
    assert {each.value for each in restarts} == {0}
