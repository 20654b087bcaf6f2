"""Starting and stopping experiments, and whether one arm gets more reads than another."""

import structlog
from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dateline.model.evaluation.experiments import FEWEST_READERS
from dateline.server.actions import experiments
from dateline.server.console import forms, roles
from dateline.server.console.context import backend
from dateline.server.errors import ApiError
from dateline.server.feed import strategies
from dateline.server.learning.experiments import LATE_SECONDS, results
from dateline.server.roles import Role
from dateline.server.settings.ranking import MOST_ARMS
from dateline.server.store.experiments import Experiment, newest
from dateline.v1 import experiment_service_pb2 as pb
from dateline.v1.feed_service_pb2 import STRATEGY_UNSPECIFIED

log = structlog.get_logger()
pages = Blueprint("experiments", __name__, url_prefix="/experiments")

_LETTERS = [chr(ord("A") + arm) for arm in range(MOST_ARMS)]
_EXPERIMENTS_A_PAGE = 25
_GROUPS = {group.name: code for group, code in experiments.CODES.items()}


@pages.get("")
@roles.open_to(Role.EDIT, Role.ANALYSIS)
def index() -> str:
    # From the store, since memory does not follow how far it has been counted.
    return _page(newest(backend().database))


@pages.get("/<name>")
@roles.open_to(Role.EDIT, Role.ANALYSIS)
def show(name: str) -> str:
    return _page(experiments.find(backend().database, name))


@pages.post("")
def start() -> ResponseReturnValue:
    try:
        started = experiments.start(backend(), request.form.get("name", "").strip(), _arms_asked())
    except ApiError as refusal:
        return forms.shown_again(index, refusal)
    log.info("console_experiment_changed", action="start", experiment=started.name)
    flash("Started. Each reader’s next feed is from their arm.")
    return redirect(url_for(".index"), 303)


@pages.post("/<name>/stop")
def stop(name: str) -> ResponseReturnValue:
    experiments.stop(backend(), name)
    log.info("console_experiment_changed", action="stop", experiment=name)
    flash("Stopped. Its results are kept.")
    return redirect(url_for(".show", name=name), 303)


def _page(shown: Experiment | None) -> str:
    database = backend().database
    listed, older = experiments.page(database, _EXPERIMENTS_A_PAGE, request.args.get("before", ""))
    return render_template(
        "experiments.html",
        shown=shown,
        results=results(database, shown) if shown else None,
        listed=listed,
        older=older,
        newest=backend().state.experiment,
        default_strategy=backend().settings.strategy,
        strategies=strategies.STRATEGIES,
        groups=_GROUPS,
        letters=_LETTERS,
        fewest=FEWEST_READERS,
        late=LATE_SECONDS,
        outcomes=pb,
    )


def _arms_asked() -> list[pb.ExperimentArm]:
    """An arm with nothing chosen is left out."""
    arms = []
    for letter in _LETTERS:
        strategy, off = (
            request.form.get(f"strategy-{letter}"),
            request.form.getlist(f"off-{letter}"),
        )
        if strategy or off:
            try:
                number = strategies.NUMBERS[strategy] if strategy else STRATEGY_UNSPECIFIED
                arms.append(
                    pb.ExperimentArm(strategy=number, signals_off=[_GROUPS[g] for g in off])
                )
            except KeyError:
                abort(400, "That strategy or group of signals is unknown. Reload the page.")
    return arms
