"""A browser without the browser: it keeps cookies, and reads pages as HTML."""

import http.client
from http.cookies import SimpleCookie
from urllib.parse import urlencode, urlsplit

import lxml.html

from tests.support import ADMIN

PAGES = [
    "/",
    "/performance",
    "/performance/promotions",
    "/articles",
    "/promotions",
    "/sources",
    "/readers",
    "/topics",
    "/clusters",
    "/experiments",
]


class Page:
    def __init__(self, reply):
        self.status, self.headers = reply.status, reply.headers
        self.source = reply.read().decode()
        self.html = lxml.html.fromstring(self.source)
        self.text = " ".join(" ".join(self.html.itertext()).split())

    def texts(self, path):
        return [" ".join(each.text_content().split()) for each in self.html.xpath(path)]


class Visitor:
    def __init__(self, server, **headers):
        self.server = server
        self.headers = {name.replace("_", "-"): value for name, value in headers.items()}
        self.cookies = SimpleCookie()
        self.csrf = ""

    def get(self, path):
        return self._follow("GET", path, None)

    def post(self, path, **fields):
        """Sends a form with the token of the last page seen, unless `csrf` gives another."""
        return self._follow("POST", path, urlencode({"csrf": self.csrf, **fields}, doseq=True))

    def sign_in(self, key=ADMIN, **fields):
        self.get("/")
        return self.post("/sign-in", key=key, **fields)

    def _follow(self, method, path, body):
        connection = http.client.HTTPConnection(urlsplit(self.server.http).netloc, timeout=240)
        cookies = "; ".join(f"{name}={each.value}" for name, each in self.cookies.items())
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        connection.request(method, path, body, {"Cookie": cookies, **form, **self.headers})
        page = Page(connection.getresponse())
        connection.close()
        page.path = path
        for cookie in page.headers.get_all("Set-Cookie", []):
            self.cookies.load(cookie)
        if target := page.headers["Location"]:
            return self.get(target.partition("#")[0])
        self.csrf = next(iter(page.html.xpath("//input[@name='csrf']/@value")), self.csrf)
        return page


def signed_in(server, **headers):
    visitor = Visitor(server, **headers)
    assert visitor.sign_in().status == 200
    return visitor
