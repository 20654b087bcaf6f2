"""Tallying experiments as the log grows, and what the tallies come to."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import numpy as np

from dateline.model.decay import DAY
from dateline.model.evaluation.experiments import Interval, Sample, analyse
from dateline.server.state import State
from dateline.server.store import experiments, log, retention, tallies
from dateline.server.store.database import Sql, last_number
from dateline.server.store.experiments import Experiment
from dateline.v1 import experiment_service_pb2 as pb

LATE_SECONDS = 7 * DAY  # after a stop, events from before it are awaited for so long

_POSITIONS_A_COMMIT = 2000
_COMMITS_A_TURN = 20  # then the other jobs run
_FAR_BEHIND = 20_000  # positions


def run(state: State) -> bool:
    """The learner's job. It says whether more is waiting; under a manual clock it does all."""
    most = None if state.settings.manual_clock else _COMMITS_A_TURN
    return len([state.database.write(work) for work in islice(_writes(state), most)]) == most


def results(sql: Sql, experiment: Experiment) -> pb.ExperimentResults:
    if experiment.results is not None:
        return pb.ExperimentResults.FromString(experiment.results)
    found = pb.ExperimentResults(behind=log.head(sql) - experiment.position > _FAR_BEHIND)
    rows = np.array(tallies.distribution(sql, experiment.number), np.int64).reshape(-1, 5)
    samples = []
    for arm in range(len(experiment.arms)):
        _, feeds, reads, readers, impressions = rows[rows[:, 0] == arm].T
        samples.append(Sample(np.repeat(reads, readers), np.repeat(feeds, readers)))
        found.arms.add(
            readers=readers.sum(),
            feeds=feeds @ readers,
            reads=reads @ readers,
            impressions=impressions.sum(),
        )
    rates, comparisons = analyse(samples)
    for result, rate in zip(found.arms, rates, strict=True):
        if result.feeds:
            result.reads_per_feed.CopyFrom(_estimate(rate))
    for result, (lead, outcome) in zip(found.arms[1:], comparisons, strict=True):
        result.outcome = pb.ArmOutcome.Value(f"ARM_OUTCOME_{outcome.name}")
        if lead.bounded:
            result.lead.CopyFrom(_estimate(lead))
    return found


def _estimate(interval: Interval) -> pb.Estimate:
    value, low, high = interval
    return (
        pb.Estimate(value=value, low=low, high=high)
        if interval.bounded
        else pb.Estimate(value=value)
    )


def _writes(state: State) -> Iterator[Callable[[Sql], None]]:
    """All that is due. Each is to be committed before the next is asked for."""
    database = state.database
    last_expiry = last_number(database, retention.EXPIRED_TIME)  # by a clock that had settled
    for experiment in experiments.unsettled(database):
        # Where either impressions or reads have been erased, the other alone would skew a rate.
        erased = retention.cutoffs(database, state.settings, last_expiry)
        since = max(erased.impressions, erased.reads)
        for after in range(experiment.position, state.position, _POSITIONS_A_COMMIT):
            positions = min(_POSITIONS_A_COMMIT, state.position - after)
            yield partial(tallies.count, name=experiment.name, positions=positions, since=since)
        if experiment.stop_time is not None and last_expiry >= experiment.stop_time + LATE_SECONDS:
            found = pb.ExperimentResults(arms=results(database, experiment).arms, settled=True)
            yield partial(_settle, experiment.name, found)
    while number := tallies.spent(database):
        yield partial(tallies.delete_some, experiment=number)


def _settle(name: str, found: pb.ExperimentResults, sql: Sql) -> None:
    """Keep the results, which name no reader, in place of the tallies."""
    if (experiment := experiments.named(sql, name)) and not experiment.is_running:
        experiments.save(sql, experiment._replace(results=found.SerializeToString()), False)
