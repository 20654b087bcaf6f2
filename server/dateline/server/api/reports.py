"""ReportService."""

from dateline.server.api.call import Call
from dateline.server.backend import Backend
from dateline.server.reports import performance, promotions
from dateline.v1 import report_service_pb2 as pb


class ReportService:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def ListPerformance(
        self, request: pb.ListPerformanceRequest, call: Call
    ) -> pb.ListPerformanceResponse:
        return performance.report(self._backend, request)

    def ListPromotionResults(
        self, request: pb.ListPromotionResultsRequest, call: Call
    ) -> pb.ListPromotionResultsResponse:
        return promotions.report(self._backend, request)
