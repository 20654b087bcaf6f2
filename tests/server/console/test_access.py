import subprocess
import sys
import time
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from itsdangerous import TimestampSigner

from dateline.server.actions import named_keys
from dateline.server.api.rules import RULES
from dateline.server.backend import Backend
from dateline.server.console import links
from dateline.server.roles import Role
from dateline.server.settings import Settings
from tests.server.console.visitor import PAGES, Visitor
from tests.support import ADMIN
from tests.support.server import DATELINE


def link(server, key=ADMIN, page="/"):
    return urlsplit(links.make(server.http, key, page)).path


def is_retracted(town):
    return town.call("GetArticle", article_id="sports-0").retracted


def test_nothing_shows_or_acts_without_the_admin_key(town, stranger):
    for path in [*PAGES, "/readers/1", "/absent"]:
        page = stranger.get(path)
        assert (page.status, page.texts("//h1")) == (401, ["Sign in"])
    for path in ["/articles/1/retract", "/readers", "/readers/1/feeds", "/sign-out"]:
        assert stranger.post(path, id="ann").status == 401
    assert not is_retracted(town)
    for key in ["", "wrong", "é", town.call("IssueToken", reader_id="ann").token]:
        assert "not a key of this server" in stranger.sign_in(key).text
    assert stranger.sign_in(f" {ADMIN}\n", page="/topics").texts("//h1") == ["Topics"]
    assert ADMIN not in town.log


@pytest.mark.parametrize("page", ["//elsewhere.example", "/\\elsewhere", "https://a.example/"])
def test_signing_in_leads_to_no_other_site(stranger, page):
    assert stranger.sign_in(page=page).path == "/"


def test_signing_in_leads_back_to_any_page(stranger):
    assert stranger.sign_in(page="/experiments/New_Blend").path == "/experiments/New_Blend"


def test_attempts_are_limited_for_each_address(stranger, operator):
    statuses = [stranger.sign_in("guess").status for _ in range(20)]
    assert statuses[:10] == [401] * 10 and 429 in statuses
    assert 429 in [stranger.get("/enter/guess").status for _ in range(20)]
    assert operator.sign_in().status == 200


def test_signing_out_ends_a_copied_cookie_too(operator, stranger):
    stranger.cookies.load({name: each.value for name, each in operator.cookies.items()})
    assert stranger.get("/readers").status == 200
    assert operator.post("/sign-out").status == stranger.get("/readers").status == 401


def test_the_cookie_is_guarded_and_belongs_to_one_port(town, operator):
    [(name, cookie)] = operator.cookies.items()
    assert name.endswith(f"_{urlsplit(town.http).port}")
    assert (cookie["httponly"], cookie["samesite"], cookie["secure"]) == (True, "Strict", "")
    proxied = Visitor(town, Host="console.example")
    assert proxied.sign_in().status == 200
    assert [each["secure"] for each in proxied.cookies.values()] == [True]


def test_only_the_consoles_own_forms_act(town, operator, stranger):
    stranger.get("/")
    for csrf in ["", "é", stranger.csrf]:
        assert operator.post("/articles/1/retract", csrf=csrf).status == 403
    assert operator.get("/articles/1/retract").status == 405
    operator.headers["Sec-Fetch-Site"] = "same-site"
    assert operator.post("/articles/1/retract").status == 403
    for site in [{}, {"Sec_Fetch_Site": "same-site"}, {"Sec_Fetch_Site": "cross-site"}]:
        assert Visitor(town, **site).post("/sign-in", key=ADMIN).texts("//h1") == ["Sign in"]
    assert not is_retracted(town)


def test_only_known_names_are_served(town):
    for host in ["localhost:1", "[::1]:8470", "192.0.2.1", "CONSOLE.example:8443"]:
        assert Visitor(town, Host=host).get("/").status == 401
    for host in ["other.example", "localhost.other.example", "127.0.0.1.other.example", "[", ""]:
        assert Visitor(town, Host=host).get("/").status in (400, 421)


def test_every_reply_forbids_other_hosts_and_caching(operator):
    for path in [*PAGES, "/readers/1", "/absent"]:
        headers = operator.get(path).headers
        sources = {
            w for rule in headers["Content-Security-Policy"].split(";") for w in rule.split()[1:]
        }
        assert sources == {"'none'", "'self'"}
        assert (headers["Cache-Control"], headers["Referrer-Policy"]) == ("no-store", "no-referrer")


def test_a_link_opens_the_console_once(town, stranger):
    path = link(town, page="/topics")
    assert ADMIN not in path
    assert Visitor(town).get(link(town, "another-key")).status == 401
    assert stranger.get(path).texts("//h1") == ["Topics"]
    assert "has been used" in Visitor(town).get(path).text
    assert stranger.get(path).status == 200


def test_a_link_is_for_one_server_and_a_short_while(monkeypatch):
    def code(age):
        with monkeypatch.context() as patch:
            patch.setattr(TimestampSigner, "get_timestamp", lambda _: int(time.time() - age))
            return links.make("http://localhost:1", ADMIN).rpartition("/")[2]

    old, restarted = links.Redeemer(time.monotonic() - 3600), links.Redeemer(time.monotonic())
    assert old.redeem(code(60), ADMIN, "localhost:1") == "/"
    assert old.redeem(code(60), ADMIN, "localhost:2") is None
    assert old.redeem(code(links.SECONDS + 5), ADMIN, "localhost:1") is None
    assert restarted.redeem(code(60), ADMIN, "localhost:1") is None


def test_a_new_server_says_what_to_do_and_rotation_signs_everyone_out(start_server):
    server = start_server(admin_key="", workers=2)
    key = (server.data / "admin.key").read_text().strip()
    visitor = Visitor(server)
    assert visitor.get("/").status == 401
    assert visitor.get(link(server, key)).status == 200
    for path in PAGES:
        page = visitor.get(path)
        assert page.status == 200 and page.html.xpath("//*[@class='empty']//code"), path
    server.call("ListCategories", key)
    assert visitor.get("/").texts("//tr[th='ListCategories']/td")[:2] == ["1", "0"]

    unused = link(server, key)
    subprocess.run([DATELINE, "keys", "rotate", "--data", server.data], check=True)
    assert visitor.get("/").status == visitor.get(unused).status == 401
    assert visitor.sign_in(key).status == 401
    assert visitor.sign_in((server.data / "admin.key").read_text()).status == 200


def test_the_server_starts_without_the_consoles_libraries():
    code = "import sys, dateline.server.runtime.serve; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "dateline.server.console" in loaded and not {"flask", "matplotlib"} & set(loaded)


def test_no_key_does_more_in_the_console_than_by_the_api(town):
    calls = {
        "/articles/9999/retract": ("CatalogService", "RetractArticles"),
        "/articles/9999/restore": ("CatalogService", "RestoreArticles"),
        "/articles/9999/promote": ("CatalogService", "PromoteArticle"),
        "/articles/9999/reorder": ("CatalogService", "PromoteArticle"),
        "/articles/9999/places": ("CatalogService", "PromoteArticle"),
        "/articles/9999/story": ("CatalogService", "PromoteArticle"),
        "/articles/9999/end-promotion": ("CatalogService", "EndPromotion"),
        "/sources/new": ("SourceService", "AddSources"),
        "/sources/0/poll": ("SourceService", "AddSources"),
        "/sources/0/remove": ("SourceService", "RemoveSource"),
        "/readers": ("ReaderService", "GetReader"),
    }
    with closing(Backend(Settings(data=town.data, manual_clock=True))) as backend:
        keys = {role: named_keys.create(backend, f"any-{role}", role) for role in Role}
    for n, (role, key) in enumerate(keys.items()):
        visitor = Visitor(town, X_Forwarded_For=f"10.1.0.{n}")
        visitor.sign_in(key)
        for path, (service, rpc) in calls.items():
            is_allowed = role in (*RULES[service][rpc].roles, Role.ADMIN)
            assert (visitor.post(path).status != 403) == is_allowed, (role, path)
