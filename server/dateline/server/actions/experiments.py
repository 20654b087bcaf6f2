"""Starting, stopping and listing experiments, by hand or as the settings ask."""

import re
from collections.abc import Sequence

import structlog
from grpc import StatusCode

from dateline.model.ranking import switches
from dateline.server.actions import checks
from dateline.server.backend import Backend
from dateline.server.errors import ApiError, failed_precondition, invalid, not_found
from dateline.server.feed import strategies
from dateline.server.settings.ranking import EXPERIMENT_NAME, MOST_ARMS
from dateline.server.store import experiments as stored
from dateline.server.store import log
from dateline.server.store.database import Sql
from dateline.server.store.experiments import Arm, Experiment
from dateline.v1 import experiment_service_pb2 as pb
from dateline.v1.feed_service_pb2 import ReasonCode

CODES = {group: ReasonCode.Value(f"REASON_CODE_{group.name}") for group in switches.GROUPS}

logger = structlog.get_logger()


def start(backend: Backend, name: str, given: Sequence[pb.ExperimentArm]) -> Experiment:
    """Start an experiment, unless this very one is running."""
    _check_name(name)
    if not 2 <= len(given) <= MOST_ARMS:
        raise invalid("OUT_OF_RANGE", f"Give the experiment 2 to {MOST_ARMS} arms.")
    arms, now = tuple(map(_arm, given)), backend.now()

    def begin(sql: Sql) -> Experiment:
        known = _with_the_same_arms(sql, name, arms)
        if known and not known.is_running:
            raise _taken(f"The experiment “{name}” is over, and keeps its name for its results.")
        return known or _begin(sql, name, arms, now, by_settings=False)

    return backend.database.write(begin)


def stop(backend: Backend, name: str) -> Experiment:
    """Stop an experiment for good: no restart brings it back."""
    now = backend.now()
    return backend.database.write(
        lambda sql: _stop(sql, find(sql, name)._replace(by_settings=False), now)
    )


def follow_settings(backend: Backend) -> None:
    """As a server starts: run the settings' experiment, and stop one that they no longer name."""
    name, arms = backend.settings.experiment_name, tuple(map(Arm, backend.settings.experiment))
    newest = stored.newest(backend.database)
    if not (arms or (newest and newest.is_running and newest.by_settings)):
        return
    now = backend.now()

    def follow(sql: Sql) -> None:
        known = _with_the_same_arms(sql, name, arms) if arms else None
        last = stored.newest(sql)
        if known and known.is_running:
            return
        if last and last.is_running and last.by_settings:
            _stop(sql, last, now)
        if known and known == last and known.by_settings and known.results is None:
            stored.save(sql, known._replace(stop_time=None))  # A restart had left the flag out.
        elif known:
            logger.warning("the experiment in the settings is over, and stays so", experiment=name)
        elif arms:
            _begin(sql, name, arms, now, by_settings=True)

    backend.database.write(follow)


def find(sql: Sql, name: str) -> Experiment:
    _check_name(name)
    if found := stored.named(sql, name):
        return found
    raise not_found("EXPERIMENT_NOT_FOUND", f"No experiment is named “{name}”.")


def page(sql: Sql, size: int, token: str) -> tuple[list[Experiment], str]:
    """The token is the number of the last experiment so far."""
    size = checks.page_size(size)
    found = stored.before(sql, checks.page_number(token, 10**15), size + 1)
    return found[:size], str(found[size - 1].number) if len(found) > size else ""


def described(experiment: Experiment) -> pb.Experiment:
    message = pb.Experiment(name=experiment.name)
    for arm in experiment.arms:
        codes = [CODES[group] for group in arm.groups_off]
        message.arms.add(strategy=strategies.NUMBERS[arm.strategy], signals_off=codes)
    message.start_time.FromMicroseconds(round(experiment.start_time * 1e6))
    if experiment.stop_time is not None:
        message.stop_time.FromMicroseconds(round(experiment.stop_time * 1e6))
    return message


def _begin(sql: Sql, name: str, arms: tuple[Arm, ...], now: float, by_settings: bool) -> Experiment:
    last, head = stored.newest(sql), log.head(sql)
    if last and last.is_running:
        message = f"The experiment “{last.name}” is running. Stop it before you start “{name}”."
        raise failed_precondition("EXPERIMENT_RUNNING", message)
    experiment = Experiment(
        number=last.number + 1 if last else 1,
        name=name,
        arms=arms,
        start_time=now,
        stop_time=None,
        by_settings=by_settings,
        start_position=head,
        # The first may have been running under a release that stored no experiments.
        position=0 if by_settings and not last else head,
        results=None,
    )
    stored.save(sql, experiment)
    return experiment


def _stop(sql: Sql, experiment: Experiment, now: float) -> Experiment:
    stopped = experiment._replace(stop_time=now) if experiment.is_running else experiment
    stored.save(sql, stopped)
    return stopped


def _with_the_same_arms(sql: Sql, name: str, arms: tuple[Arm, ...]) -> Experiment | None:
    """The experiment of this name, if there is one. Other arms would split its readers anew."""
    known = stored.named(sql, name)
    if known and known.arms != arms:
        had = ", ".join(arm.strategy + " with signals off" * bool(arm.off) for arm in known.arms)
        raise _taken(f"The experiment “{name}” has other arms ({had}), which cannot change.")
    return known


def _taken(why: str) -> ApiError:
    message = f"{why} Give the experiment a new name."
    return ApiError(StatusCode.ALREADY_EXISTS, "EXPERIMENT_EXISTS", message)


def _check_name(name: str) -> None:
    if not re.fullmatch(EXPERIMENT_NAME, name):
        message = "Give a name of 1 to 32 letters (A to Z), digits, dashes and underscores."
        raise invalid("INVALID_ID" if name else "FIELD_REQUIRED", message)


def _arm(given: pb.ExperimentArm) -> Arm:
    if not given.strategy:
        raise invalid("FIELD_REQUIRED", "An arm's strategy is empty. Set it.")
    strategy, codes = strategies.numbered(given.strategy), set(given.signals_off)
    if not codes <= set(CODES.values()):
        message = f"signals_off may name only {', '.join(group.name for group in CODES)}."
        raise invalid("INVALID_ARM", message)
    if codes and not strategy.has_signals:
        message = f"Only the blend has signals to switch off. Leave them on for {strategy.name}."
        raise invalid("INVALID_ARM", message)
    return Arm(strategy.name, switches.off_for(g for g, code in CODES.items() if code in codes))
