"""ExperimentService."""

from dateline.server.actions import experiments
from dateline.server.actions.experiments import described
from dateline.server.api.call import Call
from dateline.server.backend import Backend
from dateline.server.learning.experiments import results
from dateline.v1 import experiment_service_pb2 as pb


class ExperimentService:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def StartExperiment(
        self, request: pb.StartExperimentRequest, call: Call
    ) -> pb.StartExperimentResponse:
        started = experiments.start(self._backend, request.name, request.arms)
        return pb.StartExperimentResponse(experiment=described(started))

    def StopExperiment(
        self, request: pb.StopExperimentRequest, call: Call
    ) -> pb.StopExperimentResponse:
        stopped = experiments.stop(self._backend, request.name)
        return pb.StopExperimentResponse(experiment=described(stopped))

    def GetExperiment(
        self, request: pb.GetExperimentRequest, call: Call
    ) -> pb.GetExperimentResponse:
        database = self._backend.database
        found = experiments.find(database, request.name)
        return pb.GetExperimentResponse(
            experiment=described(found), results=results(database, found)
        )

    def ListExperiments(
        self, request: pb.ListExperimentsRequest, call: Call
    ) -> pb.ListExperimentsResponse:
        found, token = experiments.page(
            self._backend.database, request.page_size, request.page_token
        )
        return pb.ListExperimentsResponse(experiments=map(described, found), next_page_token=token)
