"""One page of Prometheus metrics for all of a server's processes."""

from collections.abc import Iterator, Sequence

from prometheus_client import REGISTRY, Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from dateline.server.backend import Backend
from dateline.server.errors import ApiError
from dateline.server.runtime.children import Child
from dateline.server.store import log, models

_WORKER_SECONDS = 1.0


class Metrics(Collector):
    """Workers are asked at each scrape, so that counting costs a call nothing but an addition."""

    def __init__(self, backend: Backend, workers: Sequence[Child], learner: Child) -> None:
        self._backend = backend
        self._workers = workers
        self._learner = learner

    def collect(self) -> Iterator[Metric]:
        yield from self._of_workers()
        yield from self._of_store()
        restarts = CounterMetricFamily(
            "dateline_restarts", "Times that a dead process was replaced.", labels=["process"]
        )
        for child in (*self._workers, self._learner):
            restarts.add_metric([child.name], child.restarts)
        yield restarts

    def _of_workers(self) -> Iterator[Metric]:
        reports = [worker.ask(_WORKER_SECONDS) or [] for worker in self._workers]
        merged: dict[str, Metric] = {}
        for number, families in enumerate(reports or [REGISTRY.collect()], 1):
            for family in families:
                empty = Metric(family.name, family.documentation, family.type)
                merged.setdefault(family.name, empty).samples.extend(
                    sample._replace(labels={**sample.labels, "worker": str(number)})
                    for sample in family.samples
                )
        yield from merged.values()

    def _of_store(self) -> Iterator[Metric]:
        reachable = "dateline_store_up", "1 if the database can be read."
        try:
            current, head = models.current(self._backend.database), log.head(self._backend.database)
        except ApiError:
            yield GaugeMetricFamily(*reachable, value=0)
            return
        yield GaugeMetricFamily(*reachable, value=1)
        yield GaugeMetricFamily("dateline_log_position", "The head of the log.", value=head)
        ages = GaugeMetricFamily(
            "dateline_model_age_seconds", "Time since each model was trained.", labels=["model"]
        )
        for model in current.values():
            ages.add_metric([model.name], self._backend.state.now() - model.time)
        yield ages
