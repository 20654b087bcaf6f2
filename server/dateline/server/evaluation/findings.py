"""What an evaluation found, as sections that the terminal and the report both show."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from tabulate import tabulate

from dateline.model.geo import NO_FIX
from dateline.server.evaluation.scores import Estimate, Scores
from dateline.server.evaluation.study import Study
from dateline.server.feed.strategies import STRATEGIES
from dateline.server.fixes import fix_of

# The blend in a second replay, from which every fix was stripped.
NEVER_LOCATED = "blend_never_located"
_MOST_GROUPS = 20
_FEW_READERS = 30

_WITHOUT_LOCATION = {
    "blend_without_location": "The request's fix. Past fixes are still learned from.",
    NEVER_LOCATED: "Every fix, in a replay of its own.",
}


class Section(NamedTuple):
    title: str
    text: str
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    estimates: Sequence[tuple[str, Estimate]] = ()  # to plot


class Findings(NamedTuple):
    summary: list[str]
    sections: list[Section]
    scores: Scores


def strategies_in(scores: Scores) -> list[str]:
    return [name for name in (*STRATEGIES, NEVER_LOCATED) if name in scores.pages]


def findings(study: Study, scores: Scores, remarks: Sequence[str]) -> Findings:
    is_page = [probe.is_logged_page for probe in scores.probes]
    pages, scores = scores.among(is_page), scores.among([not each for each in is_page])
    readers = len(set(scores.readers))
    summary = [
        f"Articles: {len(study.articles):,}. Events: {len(study.events):,}. "
        f"Probes: {len(scores.probes):,}, of {readers:,} readers. "
        "Brackets hold 95% intervals, from resampling readers.",
        *remarks,
    ]
    if readers < _FEW_READERS:
        summary.append(f"With under {_FEW_READERS} readers, the intervals are too narrow to trust.")
    sections = [
        _strategies(scores),
        *_logged_pages(pages),
        *_location(scores),
        *_groups(scores),
        *_signals(scores),
    ]
    return Findings(summary, sections, scores)


def markdown(found: Findings) -> str:
    parts = found.summary.copy()
    for section in found.sections:
        parts += [f"## {section.title}", section.text]
        if section.rows:
            rows = [list(map(_plain, row)) for row in section.rows]
            parts.append(tabulate(rows, section.columns, "github", disable_numparse=True))
    return "\n\n".join(parts)


def _plain(cell: str) -> str:
    """A probe's group comes from outside. It must mean nothing to Markdown or to a terminal."""
    printable = "".join(char if char.isprintable() else " " for char in cell)
    return re.sub(r"[\\|<>\[\]*`&~]|(?<!\w)_", r"\\\g<0>", printable)


def _strategies(scores: Scores) -> Section:
    rows, estimates = [], []
    for name in strategies_in(scores):
        ndcg, hits, variety = (
            scores.estimate(measure(name)) for measure in (scores.ndcg, scores.hits, scores.variety)
        )
        coverage = f"{scores.coverage(name):.3f}"
        rows.append([name, f"{ndcg}", f"{hits}", coverage, f"{variety or '-'}"])
        estimates += [(name, ndcg)] if ndcg else []
    text = (
        "Hit rate is the share of pages that hold a relevant article. Coverage is the share of the "
        f"{len(scores.offered):,} articles on offer that were on some page. Variety is 1 less the "
        "mean TF-IDF cosine between two articles of a page."
    )
    columns = ["Strategy", "nDCG@10", "Hit rate", "Coverage", "Variety"]
    return Section("Strategies", text, columns, rows, estimates)


def _logged_pages(scores: Scores) -> Iterator[Section]:
    if scores.probes:
        ndcg = {name: scores.estimate(scores.ndcg(name)) for name in strategies_in(scores)}
        size = np.mean([len(probe.candidate_ids) for probe in scores.probes])
        text = (
            f"Each strategy orders {len(scores.probes):,} pages that were really shown, of "
            f"{size:.0f} articles on average. Those that were read are relevant. This measures "
            "what readers choose, apart from what they happened to be offered."
        )
        rows = [[name, f"{estimate}"] for name, estimate in ndcg.items()]
        estimates = [(name, estimate) for name, estimate in ndcg.items() if estimate]
        yield Section("Logged pages", text, ["Strategy", "nDCG@10"], rows, estimates)


def _location(scores: Scores) -> Iterator[Section]:
    title = "What location adds"
    located = sum(fix_of(each.location) is not NO_FIX for each in scores.probes if each.location)
    rivals = [name for name in _WITHOUT_LOCATION if name in scores.pages]
    if not located and NEVER_LOCATED not in rivals:
        yield Section(title, "No probe has a fix, so this replay cannot tell.")
    elif "blend" in scores.pages and rivals:
        gains = {name: scores.gain("blend", name) for name in rivals}
        rows = [[n, _WITHOUT_LOCATION[n], f"{gain:+}", _verdict(gain)] for n, gain in gains.items()]
        text = (
            "The blend's nDCG@10 less its rival's, probe by probe. "
            f"Probes with a fix: {located:,} of {len(scores.probes):,}."
        )
        yield Section(title, text, ["Rival", "What it lacks", "Difference", "Location"], rows)


def _verdict(gain: Estimate) -> str:
    return "helps" if gain.low > 0 else "harms" if gain.high < 0 else "no clear effect"


def _groups(scores: Scores) -> Iterator[Section]:
    sizes = Counter(probe.group for probe in scores.probes)
    if len(sizes) < 2:
        return
    ndcg = {name: scores.ndcg(name) for name in strategies_in(scores)}
    rows = []
    for group, size in sorted(sizes.most_common(_MOST_GROUPS)):
        members = np.array([probe.group == group for probe in scores.probes])
        means = (f"{values[members].mean():.3f}" for values in ndcg.values())
        rows.append([group or "(none)", f"{size:,}", *means])
    text = "Mean nDCG@10 in each group of probes."
    if len(sizes) > _MOST_GROUPS:
        text += f" These are the largest {_MOST_GROUPS} of {len(sizes):,}."
    yield Section("Groups", text, ["Group", "Probes", *ndcg], rows)


def _signals(scores: Scores) -> Iterator[Section]:
    if not (names := [name for name in scores.pages if name not in strategies_in(scores)]):
        return
    idle = [name for name in names if scores.pages[name] == scores.pages["blend"]]
    gains = [(name, scores.gain("blend", name)) for name in names if name not in idle]
    gains.sort(key=lambda gain: -gain[1].mean)
    rows = [[name, f"{scores.ndcg(name).mean():.3f}", f"{gain:+}"] for name, gain in gains]
    text = (
        "The blend's nDCG@10 with some weights at 0. The other weights are not learned again, "
        "and signals that say the same thing cover for each other, so the rows do not add up."
    )
    if idle:
        text += f" These changed no page: {', '.join(idle)}."
    yield Section(
        "What the signals add", text, ["Signals", "Without them", "They add"], rows, gains
    )
