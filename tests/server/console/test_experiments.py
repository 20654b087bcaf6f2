"""An operator runs an experiment from the console, and an analyst reads it."""

import pytest

from tests.server.console.browser import PHONE
from tests.server.processes import dateline
from tests.support import NOW, articles, event


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def read_in_the_first_arm_alone(server):
    events = []
    for n in range(220):
        feed_id = server.call("Recommend", reader_id=f"r{n}", page_size=1).feed_id
        kinds = ["SEEN", "READ"] if n % 2 and feed_id.startswith("blend:") else ["SEEN"]
        events += [event("sports-0", k, NOW, reader_id=f"r{n}", feed_id=feed_id) for k in kinds]
    server.record(events)
    server.advance(NOW)


@pytest.mark.browser
def test_an_experiment_from_its_start_to_long_after_its_stop(start_server, browse):
    server = start_server(manual_clock=True, proxy_hops=1, lda_topics=8)
    server.advance(NOW)
    server.publish(articles(2, time=NOW))
    page = browse(server, "/experiments", viewport=PHONE, timezone_id="Asia/Seoul")
    arm = page.get_by_role("group", name="Arm B")
    page.get_by_label("Name").fill("no-trending")
    arm.get_by_label("Strategy").select_option("latest")
    arm.get_by_text("Switch off signals").click()
    arm.get_by_label("Trending", exact=True).check()
    page.get_by_role("button", name="Start").click()
    assert "Only the blend has signals" in page.get_by_role("alert").inner_text()
    assert page.get_by_label("Name").input_value() == "no-trending"
    assert arm.get_by_label("Strategy").input_value() == "latest"
    assert arm.get_by_label("Trending", exact=True).is_checked() and fits(page)

    arm.get_by_label("Strategy").select_option("blend")
    with page.expect_request(lambda request: request.method == "POST") as sent:
        page.get_by_role("button", name="Start").click()
    page.get_by_text("No feeds counted yet").wait_for()
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert page.request.post(
        "/experiments", data=sent.value.post_data, headers=form
    ).ok  # a double click

    read_in_the_first_arm_alone(server)
    page.reload()
    verdict = "Blend with “Trending” off (B) gets fewer reads per feed than Blend (A): it is worse."
    assert page.locator(".verdict").inner_text() == verdict and fits(page)
    arms = server.call("GetExperiment", name="no-trending").results.arms
    assert min(arm.readers for arm in arms) >= 100
    assert page.locator(".arms td:first-of-type").all_inner_texts() == [
        str(a.readers) for a in arms
    ]

    key = dateline("keys", "create", "ana", "--role", "analysis", "--data", server.data).stdout
    analyst = browse(server, "/experiments", key.strip())
    assert analyst.locator(".verdict").inner_text() == verdict
    assert not analyst.locator("main form").count()
    csrf = {"csrf": analyst.locator("[name=csrf]").input_value()}
    for path in ("/experiments", "/experiments/no-trending/stop"):
        assert "This takes admin" in analyst.request.post(path, form=csrf).text()

    page.get_by_text("Stop this experiment").click()
    page.get_by_role("button", name="Stop “no-trending”").click()
    page.get_by_text("No experiment is running").wait_for()
    assert server.call("Recommend").feed_id.startswith("blend::")
    page.get_by_label("Name").fill("location")
    page.get_by_role("button", name="Start").click()
    page.get_by_text("No feeds counted yet").wait_for()
    for _ in ("impressions expire", "results settle"):
        server.advance(NOW + 40 * 86_400)
    page.get_by_role("link", name="no-trending").click()
    page.get_by_text("These results are final.").wait_for()
    assert page.locator(".verdict").inner_text() == verdict and fits(page)
    assert "From 16 Jun 2025, 00:06 GMT+9" in page.locator("header:has(#results)").inner_text()


def test_addresses_and_forms_that_are_wrong_get_a_clear_answer(operator):
    assert "No feeds counted yet" in operator.get("/experiments").text
    assert operator.get("/experiments/nope").status == 404
    assert operator.post("/experiments/nope/stop").status == 404
    for path in ("/experiments/%00", "/experiments?before=x"):
        assert operator.get(path).status == 400
    assert "Reload" in operator.post("/experiments", name="a", **{"strategy-A": "x"}).text
    arms = {"strategy-A": "blend", "strategy-C": "lda"}
    page = operator.post("/experiments", name="second", **arms)
    assert page.status == 400 and "“1” is running" in page.text
    assert page.html.xpath("//details[@open]//select/option[@selected]/@value") == ["lda"]
