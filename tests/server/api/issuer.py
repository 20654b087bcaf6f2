"""An OIDC issuer for tests."""

import json
import threading
import time
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, rsa

ISSUER, AUDIENCE = "https://login.example", "the-news-app"


class Issuer(ThreadingHTTPServer):
    """Signs tokens, and publishes its keys on loopback."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), KeyPage)
        self.keys = {"RS256": rsa.generate_private_key(65537, 2048), "ES256": curve_key()}
        self.keys_url = f"http://127.0.0.1:{self.server_port}/keys"
        self.user_agents = set()
        self.broken = False
        self.asked, self.willing = threading.Event(), threading.Event()
        self.willing.set()

    def token(self, kid="ES256", key=None, alg="ES256", **claims):
        now = time.time()
        usual = {"iss": ISSUER, "aud": AUDIENCE, "sub": uuid.uuid4().hex, "iat": now}
        claims = {k: v for k, v in (usual | {"exp": now + 600} | claims).items() if v is not None}
        key = None if alg == "none" else key or self.keys[kid]
        return jwt.api_jws.encode(json.dumps(claims).encode(), key, alg, {"kid": kid})


class KeyPage(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.user_agents.add(self.headers["User-Agent"])
        self.server.asked.set()
        self.server.willing.wait()
        keys = [
            jwt.get_algorithm_by_name(kid[:5]).to_jwk(key.public_key(), as_dict=True) | {"kid": kid}
            for kid, key in self.server.keys.copy().items()
        ]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"<html>" if self.server.broken else json.dumps({"keys": keys}).encode())

    def log_message(self, *_):
        pass


def curve_key():
    return ec.generate_private_key(ec.SECP256R1())


@contextmanager
def running():
    with Issuer() as started:
        threading.Thread(target=started.serve_forever, args=[0.02], daemon=True).start()
        yield started
        started.shutdown()
