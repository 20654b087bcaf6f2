import base64
import csv
import os
import re
import subprocess
import sys

import lxml.html
import pytest

from dateline.server.feed.strategies import STRATEGIES
from tests.server.evaluation import logs
from tests.server.evaluation.logs import ARTICLES, HOUR
from tests.support import NOW, event

MARKUP = "<script>alert(1)</script> | $x^$ \x1b[2J"


def evaluate(folder, *arguments, **variables):
    (folder / "tmp").mkdir(exist_ok=True)
    return subprocess.run(
        [sys.executable, "-m", "dateline.server.cli.main", "evaluate", *arguments],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder / "tmp"), "DATELINE_LDA_TOPICS": "4"} | variables,
        capture_output=True,
        text=True,
    )


def section(output, title):
    """A table's rows, by their first cell."""
    lines = output.partition(f"## {title}")[2].partition("## ")[0].splitlines()
    rows = [re.split(r"(?<!\\)\|", line)[1:-1] for line in lines if line.startswith("| ")]
    return {row[0].strip(): [cell.strip() for cell in row[1:]] for row in rows[1:]}


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    folder = tmp_path_factory.mktemp("<b>study")
    logs.write_lines(folder / "articles.jsonl", ARTICLES)
    logs.write_lines(folder / "events.jsonl", logs.reads(12))
    probes = [
        {"time": logs.stamp(p.time), "reader_id": p.reader_id, "relevant": p.relevant}
        | {"lat": p.location.latitude, "lon": p.location.longitude, "group": [MARKUP, "b"][n % 2]}
        for n, p in enumerate(logs.probes(NOW + 13 * HOUR))
    ]
    logs.write_lines(folder / "probes.jsonl", probes)
    # Opening either of these stores would fail, or leave a folder behind.
    real = {"DATELINE_DATA": "real", "DATELINE_DATABASE": f"postgresql:///x?host={folder}"}
    done = evaluate(folder, ".", "--signals", "--location-baseline", "--report=r.html", **real)
    assert done.returncode == 0, done.stderr
    return folder, done


def test_it_scores_every_strategy_and_finds_that_location_helps(full):
    _, done = full
    scores = {k: float(v[0].split()[0]) for k, v in section(done.stdout, "Strategies").items()}
    assert list(scores) == [*STRATEGIES, "blend_never_located"]
    assert scores["blend"] > scores["latest"] + 0.2
    assert [row[-1] for row in section(done.stdout, "What location adds").values()] == ["helps"] * 2
    assert next(iter(section(done.stdout, "What the signals add"))).startswith("READ_HERE")
    assert re.search("These changed no page: .*promotion", done.stdout)
    assert "Replaying: 100%" in done.stderr


def test_it_touches_no_real_store_and_leaves_nothing_behind(full):
    folder, _ = full
    assert not (folder / "real").exists()
    assert not list((folder / "tmp").glob("dateline*"))


def test_outside_text_stays_text(full):
    folder, done = full
    assert "\x1b" not in done.stdout
    assert not re.search(r"(?<!\\)<", done.stdout)
    assert [len(row) for row in section(done.stdout, "Groups").values()] == [10, 10]
    page = lxml.html.fromstring((folder / "r.html").read_text("utf-8"))
    assert not page.xpath("//script | //b")
    assert "<script>alert(1)</script>" in page.text_content()
    assert page.findtext(".//h1") == folder.name


def test_the_report_holds_its_own_plots(full):
    page = lxml.html.fromstring((full[0] / "r.html").read_text("utf-8"))
    addresses = page.xpath("//@src | //@href")
    assert len(addresses) == 3
    assert all(address.startswith("data:image/svg+xml;base64,") for address in addresses)
    [by_depth] = page.xpath("//img[contains(@alt, 'nDCG@k')]/@src")
    plot = base64.b64decode(by_depth.partition(",")[2]).decode()
    assert all(name in plot for name in STRATEGIES)


def test_a_spreadsheet_of_clicks_needs_no_probes_and_a_bad_row_is_named(tmp_path):
    logs.write_lines(tmp_path / "stories.jsonl", ARTICLES)
    with (tmp_path / "clicks.csv").open("w", newline="") as file:
        rows = [
            (e["reader_id"], e["article_id"], e["event_time"]["seconds"]) for e in logs.reads(5)
        ]
        csv.writer(file, delimiter=";").writerows(
            [("User", "Article", "Time"), ("a", "b", ""), *rows]
        )
    done = evaluate(
        tmp_path, "--articles=stories.jsonl", "--events=clicks.csv", "--kind=read", "--only=blend"
    )
    assert done.returncode == 1
    assert "clicks.csv: line 2: it has no event_time" in done.stderr
    assert "Probes: 12, of 8 readers" in done.stdout
    assert list(section(done.stdout, "Strategies")) == ["blend"]
    assert "No probe has a fix" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["."], "There are no events"),
        ([".", "--events=articles.csv"], "articles.csv: it is empty"),
        ([".", "--report=nowhere/r.html"], "nowhere is not a folder"),
        ([".", "--report=articles.csv"], "ends in .html"),
    ],
)
def test_bad_input_gets_a_message(tmp_path, arguments, message):
    (tmp_path / "articles.csv").touch()
    done = evaluate(tmp_path, *arguments)
    assert done.returncode
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_a_log_with_impressions_has_its_pages_ranked_too(tmp_path):
    events = logs.reads(12)
    for read in logs.reads(12):
        time, reader = read["event_time"]["seconds"] - 1, read["reader_id"]
        others = [f"{subject}-{time % 20}" for _, subject in logs.habits(int(reader[1:]) + 2)]
        events += [
            event(id, "SEEN", time, reader_id=reader) for id in (read["article_id"], *others)
        ]
    logs.write_lines(tmp_path / "articles.jsonl", ARTICLES)
    logs.write_lines(tmp_path / "events.jsonl", events)
    done = evaluate(tmp_path, ".", "--only=blend", "--only=latest", "--report=r.html")
    pages = {k: float(v[0].split()[0]) for k, v in section(done.stdout, "Logged pages").items()}
    assert pages["blend"] > 0.95 > pages["latest"]
    assert "Logged pages" in (tmp_path / "r.html").read_text()
