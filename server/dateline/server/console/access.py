"""Who may see the console, and which requests may act."""

import hmac
import re
import secrets
import time
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

import structlog
from flask import Flask, Response, abort, g, redirect, render_template, request, session
from flask.sessions import SecureCookieSessionInterface
from flask.typing import ResponseReturnValue

from dateline.server.actions import keys, named_keys, tokens
from dateline.server.backend import Backend
from dateline.server.console import links, roles
from dateline.server.errors import ApiError
from dateline.server.limits import Rate, network_of
from dateline.server.roles import Role

log = structlog.get_logger()

SIGNED_IN_SECONDS = 12 * 3600
ATTEMPTS_A_MINUTE = 10
_OPEN_TO_ALL = {"static", "sign_in", "enter"}
_OWN_PAGE = re.compile(r"(/[A-Za-z0-9_.-]+)+(\?[!-~]*)?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Door:
    """Sign-ins live in this process alone, so a copy of the database can forge none."""

    def __init__(self, site: Flask, backend: Backend, started: float) -> None:
        self._backend = backend
        self._links = links.Redeemer(started)
        self._attempts = Rate(ATTEMPTS_A_MINUTE, 60, "attempts a minute")
        self._passes: dict[str, tuple[bytes, float]] = {}  # the key's digest, and the expiry

        site.secret_key = secrets.token_bytes(32)
        site.session_interface = _Cookies()
        site.config["SESSION_COOKIE_SAMESITE"] = "Strict"
        site.jinja_env.globals.update(csrf_token=_csrf_token, may=roles.may)
        site.before_request(self._guard)
        site.after_request(_with_headers)
        site.post("/sign-in")(self.sign_in)
        site.get("/sign-in", endpoint="home")(lambda: redirect("/"))
        site.post("/sign-out")(self.sign_out)
        site.get("/enter/<code>")(self.enter)

    def sign_in(self) -> ResponseReturnValue:
        page = request.form.get("page", "")
        # A restart outdates a form's token. The browser's word for where it came from will do.
        if not (_is_own_form() or request.headers.get("Sec-Fetch-Site") == "same-origin"):
            return _form(page, "That form was out of date. Enter your key again.")
        if refused := self._too_many_attempts(page):
            return refused
        key = request.form.get("key", "").strip()
        if not (key.isascii() and self._role_of(tokens.digest(key))):
            log.warning("console_key_refused")
            return _form(page, "That is not a key of this server.")
        return self._admit(key, page)

    def enter(self, code: str) -> ResponseReturnValue:
        if refused := self._too_many_attempts("/"):
            return refused
        if (key := self._key()) and (page := self._links.redeem(code, key, request.host)):
            return self._admit(key, page)
        if self._signed_in_as():
            return redirect("/")
        return _form("/", "That link has been used, or has expired. Enter your key.")

    def sign_out(self) -> ResponseReturnValue:
        self._passes.pop(session["pass"], None)
        session.clear()
        return redirect("/", 303)

    def _guard(self) -> ResponseReturnValue | None:
        # Another site can point its own name at this machine, but it cannot own an address.
        known = ["localhost", *(name.lower() for name in self._backend.settings.console_hosts)]
        if not (_address() or _host() in known):
            abort(421, "The console is not served under this name. Add it to --console-hosts.")
        if request.endpoint in _OPEN_TO_ALL:
            return None
        g.role = self._signed_in_as()
        if not g.role and request.method == "POST":
            return _form("/", "Nothing was done, since you had been signed out.")
        if not g.role:
            return _form(request.full_path.removesuffix("?"))
        if request.method == "POST" and not _is_own_form():
            abort(403, "Nothing was done: the form is out of date, or came from another site.")
        if request.path == "/" and not roles.may("overview.show"):
            return redirect("/articles")
        if request.endpoint not in (None, "home", "sign_out") and not roles.may(request.endpoint):
            needed = " or ".join(sorted(roles.roles_for(request.endpoint)))
            abort(403, f"Your key’s role is {g.role}. This takes {needed}.")
        return None

    def _signed_in_as(self) -> Role | None:
        digest, expiry = self._passes.get(session.get("pass", ""), (b"", 0.0))
        return self._role_of(digest) if time.monotonic() <= expiry else None

    def _role_of(self, digest: bytes) -> Role | None:
        state = self._backend.state
        state.refresh()  # pages rely on this too
        if digest == state.metadata.get(keys.ADMIN_KEY):
            return Role.ADMIN
        return named_keys.role_of(state.metadata, digest)

    def _admit(self, key: str, page: str) -> ResponseReturnValue:
        now = time.monotonic()
        for name, (_, expiry) in list(self._passes.items()):
            if expiry < now:
                self._passes.pop(name, None)
        session.clear()
        session["pass"] = name = secrets.token_urlsafe()
        self._passes[name] = tokens.digest(key), now + SIGNED_IN_SECONDS
        log.info("console_signed_in")
        return redirect(page if _OWN_PAGE.fullmatch(page) else "/", 303)

    def _too_many_attempts(self, page: str) -> ResponseReturnValue | None:
        forwarded = request.headers.getlist("X-Forwarded-For")
        peer = f"http:[{request.remote_addr}]"
        network = network_of(peer, forwarded, self._backend.settings.proxy_hops)
        try:
            # Links count apart, or another site could use up the form's attempts with bad ones.
            self._attempts.spend((request.endpoint, network))
        except ApiError as refusal:
            return _form(page, refusal.message, 429)
        return None

    def _key(self) -> str | None:
        """The admin key in force, if this machine has it."""
        settings = self._backend.settings
        at_hand = [settings.admin_key.get_secret_value().strip()]
        with suppress(OSError):
            at_hand.append(keys.key_file(settings).read_text().strip())
        return next((key for key in at_hand if keys.is_admin_key(self._backend, key)), None)


class _Cookies(SecureCookieSessionInterface):
    def get_cookie_name(self, app: Flask) -> str:
        """Browsers share a host's cookies among its ports."""
        return "dateline_" + re.sub(r"\W", "_", request.host, flags=re.ASCII)

    def get_cookie_secure(self, app: Flask) -> bool:
        local = _host() == "localhost" or bool((address := _address()) and address.is_loopback)
        return not local or request.headers.get("X-Forwarded-Proto") == "https"


def _host() -> str:
    with suppress(ValueError):
        return urlsplit(f"//{request.host}").hostname or ""
    return ""


def _address() -> IPv4Address | IPv6Address | None:
    with suppress(ValueError):
        return ip_address(_host())
    return None


def _csrf_token() -> str:
    return str(session.setdefault("csrf", secrets.token_urlsafe()))


def _is_own_form() -> bool:
    """SameSite is not enough: every port of a host is the same site."""
    sent, expected = request.form.get("csrf", "").encode(), session.get("csrf", "").encode()
    own = request.headers.get("Sec-Fetch-Site", "same-origin") == "same-origin"
    return own and bool(expected) and hmac.compare_digest(sent, expected)


def _form(page: str, problem: str = "", status: int = 401) -> ResponseReturnValue:
    return render_template("sign_in.html", page=page, problem=problem), status


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if request.endpoint != "static":
        response.cache_control.no_store = True
    return response
