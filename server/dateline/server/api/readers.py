"""ReaderService."""

from collections.abc import Iterator

from grpc import StatusCode

from dateline.server.actions import checks, erasure, events, readers, tokens
from dateline.server.api.access import Access
from dateline.server.api.call import Call
from dateline.server.backend import Backend
from dateline.server.errors import ApiError, admin_only, invalid
from dateline.server.store import history, tallies
from dateline.server.store.standings import VOUCHED
from dateline.v1 import reader_service_pb2 as pb


class ReaderService:
    def __init__(self, backend: Backend, access: Access) -> None:
        self._backend = backend
        self._state = backend.state
        self._access = access

    def CreateReader(self, request: pb.CreateReaderRequest, call: Call) -> pb.CreateReaderResponse:
        standing = VOUCHED
        if not call.admin:
            if request.reader.id and call.reader.id:
                raise admin_only("Choosing reader.id")
            if request.reader.id:
                message = "Choosing reader.id takes the admin key. Leave it empty."
                raise ApiError(StatusCode.UNAUTHENTICATED, "TOKEN_MISSING", message)
            standing = self._access.count_signup(call)
        reader, token = readers.sign_up(self._backend, request.reader, request.request_id, standing)
        return pb.CreateReaderResponse(reader=reader, token=token)

    def GetReader(self, request: pb.GetReaderRequest, call: Call) -> pb.GetReaderResponse:
        return pb.GetReaderResponse(reader=self._state.describe(call.reader))

    def UpdateReader(self, request: pb.UpdateReaderRequest, call: Call) -> pb.UpdateReaderResponse:
        readers.update(self._backend, call.reader.number, request, call.admin)
        return pb.UpdateReaderResponse(reader=self._as_changed(call))

    def DeleteReader(self, request: pb.DeleteReaderRequest, call: Call) -> pb.DeleteReaderResponse:
        checks.identifier("reader_id", call.reader.id)
        if not erasure.delete_reader(self._backend, call.reader.row, call.issued) and call.admin:
            raise tokens.no_reader()
        self._state.refresh()  # Out of this process's memory too.
        return pb.DeleteReaderResponse()

    def IssueToken(self, request: pb.IssueTokenRequest, call: Call) -> pb.IssueTokenResponse:
        return pb.IssueTokenResponse(token=tokens.issue(self._backend, call.reader.number))

    def RevokeTokens(self, request: pb.RevokeTokensRequest, call: Call) -> pb.RevokeTokensResponse:
        token = tokens.revoke(self._backend, call.reader.number, call.issued)
        return pb.RevokeTokensResponse(token=token)

    def MergeReader(self, request: pb.MergeReaderRequest, call: Call) -> pb.MergeReaderResponse:
        checks.identifier("anonymous_token", request.anonymous_token)
        erasure.merge(self._backend, call.reader.number, request.anonymous_token)
        return pb.MergeReaderResponse(reader=self._as_changed(call))

    def ListPlaces(self, request: pb.ListPlacesRequest, call: Call) -> pb.ListPlacesResponse:
        return pb.ListPlacesResponse(places=self._state.places(call.reader))

    def ForgetLocations(
        self, request: pb.ForgetLocationsRequest, call: Call
    ) -> pb.ForgetLocationsResponse:
        erasure.forget_locations(self._backend, call.reader.number)
        self._state.refresh()
        return pb.ForgetLocationsResponse()

    def ForgetHistory(
        self, request: pb.ForgetHistoryRequest, call: Call
    ) -> pb.ForgetHistoryResponse:
        if request.all == bool(request.article_ids):
            raise invalid("FIELD_REQUIRED", "Set either article_ids or all, and not both.")
        erasure.forget_history(self._backend, call.reader.number, request.article_ids or None)
        self._state.refresh()
        return pb.ForgetHistoryResponse()

    def ListReaders(self, request: pb.ListReadersRequest, call: Call) -> pb.ListReadersResponse:
        return readers.page(self._backend.database, request)

    def ExportReader(
        self, request: pb.ExportReaderRequest, call: Call
    ) -> Iterator[pb.ExportReaderResponse]:
        reader = call.reader
        first = pb.ExportReaderResponse(
            reader=self._state.describe(reader), places=self._state.places(reader)
        )
        first.create_time.FromMicroseconds(round(reader.row.create_time * 1e6))
        for name, tally in tallies.of_reader(self._backend.database, reader.number).items():
            first.experiments.add(experiment=name, **tally._asdict())
        yield first
        for rows in history.events(self._backend.database, reader.number, checks.MAX_ENTRIES):
            yield pb.ExportReaderResponse(
                events=[events.as_sent(row, reader.id, article_id) for row, article_id in rows]
            )

    def _as_changed(self, call: Call) -> pb.Reader:
        self._state.refresh()
        if reader := self._state.readers.by_id(call.reader.id):
            return self._state.describe(reader)
        raise tokens.no_reader()
