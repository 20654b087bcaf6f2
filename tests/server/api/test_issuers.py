"""Several issuers, and signing in again after a revocation with each one's kind of token."""

import time
from types import SimpleNamespace

import pytest

from dateline.server.actions import tokens
from tests.server.api.issuer import AUDIENCE, ISSUER, running
from tests.support import articles, event, refused

OTHER = "https://other.example"
FIREBASE = "https://securetoken.google.com/the-project"
GOOGLE = "https://accounts.google.com"
YEAR = 365 * 86_400
either_call = pytest.mark.parametrize("rpc", ["RevokeTokens", "DeleteReader"])


@pytest.fixture
def trusting(issuer, monkeypatch):
    """The settings for some issuers, each a name or a dict. All have the one `issuer`'s keys."""
    monkeypatch.setenv("no_proxy", "*")

    def settings(*listed):
        usual = {"audience": AUDIENCE, "jwks_url": issuer.keys_url}
        main, *more = (usual | ({"issuer": x} if isinstance(x, str) else x) for x in listed)
        return {f"oidc_{name}": value for name, value in main.items()} | {"oidc_more_issuers": more}

    return settings


def id_of(server, token):
    return server.call("GetReader", token).reader.id


def assert_refused(server, *dead):
    for token in dead:
        for rpc in ("Recommend", "GetReader"):
            with refused("UNAUTHENTICATED", "TOKEN_INVALID"):
                server.call(rpc, token)


def test_each_issuer_has_its_own_keys_and_audiences(start_server, issuer, tmp_path):
    with running() as other:
        (tmp_path / "news.toml").write_text(f"""
            oidc_issuer = "{ISSUER}"
            oidc_audience = "{AUDIENCE}"
            oidc_jwks_url = "{issuer.keys_url}"

            [[oidc_more_issuers]]
            issuer = "{OTHER}"
            audience = ["ios", "android"]
            jwks_url = "{other.keys_url}"
        """)
        server = start_server("--config", tmp_path / "news.toml", env={"no_proxy": "*"})
        assert id_of(server, issuer.token(sub="1")) == "1"
        assert id_of(server, other.token(iss=OTHER, aud="android", sub="1")) == f"oidc:{OTHER}#1"
        assert_refused(
            server,
            issuer.token(iss=OTHER, aud="ios"),
            issuer.token(aud="ios"),
            other.token(iss=OTHER, aud=AUDIENCE),
            other.token(iss=ISSUER),
        )


def test_no_subject_names_another_issuers_reader_or_an_anonymous_one(
    start_in_process, trusting, issuer
):
    server = start_in_process(**trusting(ISSUER, OTHER, f"{OTHER}/a"))
    anonymous = server.call("CreateReader", None).reader.id
    taken, subjects = {anonymous}, {anonymous, "1", "/a#1", "s" * 255}
    for _ in ("these subjects", "the ids that they got"):
        ids = [
            id_of(server, issuer.token(iss=name, sub=subject))
            for name in (ISSUER, OTHER, f"{OTHER}/a")
            for subject in subjects
        ]
        assert len(set(ids)) == len(ids) and not taken & set(ids)
        assert all(server.call("GetReader", reader_id=id) for id in ids)
        taken, subjects = taken | set(ids), set(ids) - subjects


def test_readers_keep_their_history_however_the_issuers_are_listed(
    start_in_process, trusting, issuer
):
    server = start_in_process(**trusting(ISSUER))
    server.publish(articles(1))
    own, namesake = issuer.token(sub="ann"), issuer.token(iss=OTHER, sub="ann")
    server.record([event("sports-0")], own)
    for listed in ([ISSUER, OTHER], [OTHER, ISSUER], [OTHER]):
        server.restart(**trusting(*listed))
        assert (id_of(server, namesake), server.events(namesake)) == (f"oidc:{OTHER}#ann", [])
        if ISSUER in listed:
            assert (id_of(server, own), len(server.events(own))) == ("ann", 1)
    server.restart(**trusting(OTHER, {"issuer": "https://renamed.example", "readers_of": ISSUER}))
    assert len(server.events(issuer.token(iss="https://renamed.example", sub="ann"))) == 1


def test_a_mistyped_issuer_can_be_corrected(start_in_process, trusting, issuer):
    server = start_in_process(**trusting(f"{ISSUER}/", OTHER))
    assert_refused(server, issuer.token(sub="ann"))
    for listed in ([f"{ISSUER}/", OTHER], [OTHER], [ISSUER, OTHER]):
        server.restart(**trusting(*listed))
        assert id_of(server, issuer.token(iss=OTHER, sub="ann")) == f"oidc:{OTHER}#ann"
    assert id_of(server, issuer.token(sub="ann")) == "ann"


def test_google_is_one_issuer_under_both_its_names(start_in_process, trusting, issuer):
    server = start_in_process(**trusting("accounts.google.com"))
    for name in (GOOGLE, "accounts.google.com"):
        assert id_of(server, issuer.token(iss=name, sub="1")) == "1"


def test_a_revocation_reaches_one_issuers_reader(start_in_process, trusting, issuer):
    server = start_in_process(**trusting(ISSUER, OTHER))
    first, second = issuer.token(sub="ann"), issuer.token(iss=OTHER, sub="ann")
    server.call("DeleteReader", reader_id=id_of(server, second))
    assert_refused(server, second)
    assert id_of(server, first) == "ann"


@either_call
@pytest.mark.parametrize("by_admin", [False, True])
def test_a_sign_in_with_a_backdated_iat_works_at_once(
    start_in_process, trusting, issuer, rpc, by_admin
):
    def backdated():
        return issuer.token(sub="ann", iat=time.time() - 300)

    server = start_in_process(**trusting(ISSUER))
    used, unused = backdated(), backdated()
    assert id_of(server, used)
    server.call(rpc, reader_id="ann", **({} if by_admin else {"token": used}))
    for _ in ("as it runs", "after a restart"):
        assert id_of(server, backdated()) == "ann"
        assert_refused(server, used, unused)
        server.restart()


@pytest.mark.parametrize("name", [ISSUER, GOOGLE])
def test_an_issuer_that_does_not_backdate_gets_no_allowance(
    start_in_process, trusting, issuer, name
):
    server = start_in_process(**trusting(name))
    if name == ISSUER:  # Nothing is known of it but what its tokens show.
        assert id_of(server, issuer.token())
    server.sign_up(id="ann")
    server.call("RevokeTokens", reader_id="ann")
    for _ in ("as it runs", "after a restart"):
        assert_refused(server, issuer.token(iss=name, sub="ann", iat=time.time() - 290))
        server.restart()


def test_entra_is_taken_to_backdate_whatever_one_token_shows(start_in_process, trusting, issuer):
    name = "https://login.microsoftonline.com/tenant/v2.0"
    server = start_in_process(**trusting(name))
    assert id_of(server, issuer.token(iss=name, sub="bob", iat=time.time() - 100))
    server.call("RevokeTokens", issuer.token(iss=name, sub="ann", iat=time.time() - 300))
    assert id_of(server, issuer.token(iss=name, sub="ann", iat=time.time() - 300)) == "ann"


@either_call
def test_a_sign_in_with_an_old_or_zero_auth_time_works(start_in_process, trusting, issuer, rpc):
    server = start_in_process(**trusting(ISSUER))
    for auth_time in (time.time() - 86_400, 0):
        before = issuer.token(sub="ann", auth_time=auth_time)
        server.call(rpc, before)
        assert id_of(server, issuer.token(sub="ann", auth_time=auth_time)) == "ann"
        assert_refused(server, before)


@either_call
@pytest.mark.parametrize("given", [{"issuer": FIREBASE}, {"issuer": ISSUER, "forces_login": True}])
def test_where_each_sign_in_is_a_login_a_refreshed_token_stays_dead(
    start_in_process, trusting, issuer, rpc, given
):
    def token(auth_time):
        return issuer.token(iss=given["issuer"], sub="ann", auth_time=auth_time)

    server, logged_in = start_in_process(**trusting(given)), time.time()
    server.call(rpc, token(logged_in))
    assert id_of(server, token(time.time())) == id_of(server, token(0)) == "ann"
    assert_refused(server, token(logged_in))


def shift_clock(patch, seconds, since_the_start=False):
    clocks = SimpleNamespace(time=lambda: time.time() + seconds, monotonic=time.monotonic)
    patch.setattr(tokens, "time", clocks)
    if since_the_start:
        patch.setattr(tokens, "_MONOTONIC_START", tokens._MONOTONIC_START + seconds)


@either_call
@pytest.mark.parametrize("since_the_start", [False, True])
def test_a_revocation_stamped_a_year_ahead_locks_nobody_out(
    start_in_process, trusting, issuer, monkeypatch, rpc, since_the_start
):
    server, before = start_in_process(**trusting(ISSUER)), issuer.token(sub="ann")
    assert id_of(server, before)
    with monkeypatch.context() as patch:
        shift_clock(patch, YEAR, since_the_start)
        server.call(rpc, reader_id="ann")
    if since_the_start:  # Nothing then says when it was, until this call bounds it.
        assert_refused(server, before)
    after = issuer.token(sub="ann")
    server.restart()
    assert id_of(server, after) == "ann"
    assert_refused(server, before)
    server.call(rpc, after)
    assert id_of(server, issuer.token(sub="ann")) == "ann"
    assert_refused(server, before, after)


def test_a_clock_that_is_behind_for_a_while_undoes_no_revocation(
    start_in_process, trusting, issuer, monkeypatch
):
    server, before = start_in_process(**trusting(ISSUER)), issuer.token(sub="ann")
    server.call("RevokeTokens", before)
    with monkeypatch.context() as patch:
        shift_clock(patch, -YEAR)
        assert_refused(server, issuer.token(sub="ann", iat=time.time() - 2 * YEAR))
    assert_refused(server, before)
