"""Who reaches what. The cases come from the protos, so a new RPC is held to them too."""

import importlib
import pkgutil
import uuid

import grpc
import pytest
from click.testing import CliRunner
from google.protobuf.message_factory import GetMessageClass
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

import dateline.v1
from dateline.server.actions.keys import rotate_admin_key
from dateline.server.api.rules import RULES, Who
from dateline.server.backend import Backend
from dateline.server.cli.main import main
from dateline.server.roles import Role
from dateline.server.settings import Settings
from tests.support import ADMIN, HOME, METHODS, articles, event, reason_of, refused

RULE = {name: rule for service in RULES.values() for name, rule in service.items()}
# Written out again, so that one slip in the table cannot open a call to readers.
OPEN_TO_READERS = {
    *("RecordEvents", "Recommend", "ListSimilarArticles", "ListTrendingArticles"),
    *("ListLocalArticles", "ListTopStories", "ListStoryArticles", "SearchPlaces"),
    *("GetArticle", "ListCategories", "CreateReader", "GetReader", "UpdateReader", "DeleteReader"),
    *("IssueToken", "RevokeTokens", "MergeReader", "ListPlaces", "ForgetLocations", "ExportReader"),
    *("SearchArticles", "ListReaderArticles", "ForgetHistory"),
}
_FOR_NO_READER = {
    *("Recommend", "ListSimilarArticles", "ListTrendingArticles", "ListLocalArticles"),
    *("ListTopStories", "ListStoryArticles", "SearchArticles", "SearchPlaces"),
    *("GetArticle", "ListCategories"),
}
_PUBLISHING = {*_FOR_NO_READER, "PublishArticles", "RetractArticles", "RestoreArticles"}
_REPORTS = {"ListPerformance", "ListPromotionResults", "GetExperiment", "ListExperiments"}
OPEN_TO_ROLES = {
    "publish": _PUBLISHING,
    "edit": _PUBLISHING
    | _REPORTS
    | {"DeleteArticles", "PromoteArticle", "EndPromotion", "ListPromotions", "ExplainArticle"},
    "analysis": _FOR_NO_READER | _REPORTS | {"ListPromotions", "ExplainArticle", "ListReaders"},
    "admin": set(METHODS),
}


def namings(message, reader_id):
    """For each field at any depth that names a reader, a request that sets it."""
    for field in message.fields:
        if field.name == "reader_id" or field.full_name == "dateline.v1.Reader.id":
            yield {field.name: reader_id}
        elif field.message_type and field.message_type.file.package == "dateline.v1":
            for inner in namings(field.message_type, reader_id):
                yield {field.name: [inner] if field.is_repeated else inner}


def test_every_rpc_in_the_protos_is_served_under_a_rule(shared_server):
    modules = [m.name for m in pkgutil.iter_modules(dateline.v1.__path__) if m.name[-4:] == "_pb2"]
    files = [importlib.import_module(f"dateline.v1.{name}").DESCRIPTOR for name in modules]
    services = [service for file in files for service in file.services_by_name.values()]
    assert {s.name: set(s.methods_by_name) for s in services} == {
        name: set(rules) for name, rules in RULES.items()
    }
    assert set(METHODS) == set(RULE)
    assert {name for name, rule in RULE.items() if rule.who is not Who.KEY} == OPEN_TO_READERS
    listed = ProtoReflectionDescriptorDatabase(shared_server.channel).get_services()
    assert {service.full_name for service in services} <= set(listed)


@pytest.mark.parametrize("rpc", METHODS)
def test_a_missing_or_wrong_token_is_refused(shared_server, rpc):
    for wrong in ("dlr_unheard-of", ADMIN[:-1], "a.b.c", " "):
        with refused("UNAUTHENTICATED", "TOKEN_INVALID"):
            shared_server.call(rpc, wrong)
    with refused("UNAUTHENTICATED", "TOKEN_MISSING"):
        shared_server.call(rpc, None, [("authorization", ADMIN)])
    if rpc != "CreateReader":
        with refused("UNAUTHENTICATED", "TOKEN_MISSING", "Bearer"):
            shared_server.call(rpc, None)


@pytest.mark.parametrize("rpc", METHODS)
def test_a_token_reaches_its_own_reader_alone(shared_server, rpc):
    server = shared_server
    victim, victims_token = server.sign_up(preferences={"sports": 7})
    server.record([event("sports-1", location=HOME)], victims_token)
    before = server.call("ExportReader", victims_token)
    _, token = server.sign_up()

    # An unknown reader gets the same answer as a known one, so that ids cannot be probed.
    for target in (victim, "nobody-at-all"):
        for fields in namings(METHODS[rpc].input_type, target):
            with refused("PERMISSION_DENIED"):
                server.call(rpc, token, **fields)
    if rpc in OPEN_TO_READERS:
        try:
            reply = server.call(rpc, token)
        except grpc.RpcError as error:
            assert (
                error.code().name in ("INVALID_ARGUMENT", "NOT_FOUND")
                or reason_of(error) == "NO_PLACE"
            )
        else:
            assert victim not in str(reply)
    else:
        with refused("PERMISSION_DENIED", "ADMIN_ONLY"):
            server.call(rpc, token)
    assert server.call("ExportReader", victims_token) == before


def keys(server, *arguments):
    return CliRunner().invoke(main, ["keys", *arguments, "--data", str(server.data)])


@pytest.mark.parametrize("role", [role.value for role in Role])
def test_a_key_makes_the_calls_of_its_role_and_names_no_reader(shared_server, role):
    server, key = shared_server, keys(shared_server, "create", role, "--role", role).stdout.strip()
    victim, _ = server.sign_up()
    for rpc, method in METHODS.items():
        try:
            server.call(rpc, key)
        except grpc.RpcError as error:
            assert error.code().name != "UNAUTHENTICATED"
            assert (reason_of(error) == "WRONG_ROLE") == (rpc not in OPEN_TO_ROLES[role]), rpc
        else:
            assert rpc in OPEN_TO_ROLES[role]
        for fields in namings(method.input_type, victim) if role != "admin" else ():
            with refused("PERMISSION_DENIED", "WRONG_ROLE"):
                server.call(rpc, key, **fields)
    assert not any(RULE[rpc].writes for rpc in OPEN_TO_ROLES["analysis"])


def test_a_named_key_is_listed_without_its_secret_and_revoked_at_once(shared_server):
    server = shared_server
    key, other = (keys(server, "create", name, "--role", "admin").stdout.strip() for name in "xy")
    assert server.call("GetReader", key, reader_id=server.sign_up()[0]).reader.id
    assert "already" in keys(server, "create", "x", "--role", "edit").output
    assert "letters" in keys(server, "create", "x\x1b[2J", "--role", "edit").output
    listed = keys(server, "list").output
    assert "x  [admin]" in listed and key not in listed and server.files_holding(key) == []

    assert keys(server, "revoke", "x").exit_code == 0
    with refused("UNAUTHENTICATED", "TOKEN_INVALID"):
        server.call("ListCategories", key)
    server.call("ListCategories", other)
    assert "No key has that name" in keys(server, "revoke", "x").output


def test_the_walk_finds_readers_named_at_any_depth():
    def found(rpc):
        request = METHODS[rpc].input_type
        return [GetMessageClass(request)(**fields) for fields in namings(request, "x")]

    assert [request.events[0].reader_id for request in found("RecordEvents")] == ["x"]
    assert [request.reader.id for request in found("UpdateReader")] == ["x"]
    assert [request.reader_id for request in found("Recommend")] == ["x"]


def test_anothers_event_in_a_batch_is_rejected_alone(shared_server):
    (own, token), (other, _) = shared_server.sign_up(), shared_server.sign_up()
    batch = [event("sports-1", reader_id=reader_id) for reader_id in ("", other, own)]
    [rejection] = shared_server.call("RecordEvents", token, events=batch).rejections
    assert (rejection.index, rejection.reason) == (1, "NOT_YOUR_READER")
    assert len(shared_server.events(token)) == 2
    assert shared_server.events(reader_id=other) == []


def test_the_admin_gets_a_feed_for_a_stranger_and_nothing_is_stored(shared_server):
    stranger = uuid.uuid4().hex
    assert len(shared_server.feed(reader_id=stranger, page_size=3)) == 3
    assert len(shared_server.feed(page_size=3)) == 3
    with refused("NOT_FOUND", "READER_NOT_FOUND"):
        shared_server.call("GetReader", reader_id=stranger)
    with refused("INVALID_ARGUMENT", "FIELD_REQUIRED", "reader_id"):
        shared_server.call("DeleteReader")


def test_a_generated_key_is_private_and_rotation_reaches_a_running_server(start_server):
    server = start_server(admin_key="")
    file = server.data / "admin.key"
    old = file.read_text().strip()
    assert file.stat().st_mode & 0o077 == 0
    server.call("PublishArticles", old, articles=articles(1))
    token = server.call("CreateReader", None).token

    backend = Backend(Settings(data=server.data))
    new = rotate_admin_key(backend)
    backend.close()
    assert file.read_text().strip() == new
    assert file.stat().st_mode & 0o077 == 0
    server.call("ListPromotions", new)
    with refused("UNAUTHENTICATED"):
        server.call("ListPromotions", old)

    assert server.files_holding(old, token) == []
    assert server.files_holding(new) == [file]
    assert not any(secret in server.log + server.metrics() for secret in (old, new, token))
