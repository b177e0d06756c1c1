"""An OpenID Connect provider on loopback, which signs in whoever `claims` describes."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

CLIENT, SECRET = "console", "the-clients-secret"


class Issuer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = rsa.generate_private_key(65537, 2048)
        self.claims, self.in_token, self.challenges = {}, {}, {}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        issuer, url = self.server, urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        if url.path == "/authorize":
            issuer.challenges[code := secrets.token_hex()] = query["code_challenge"]
            back = urlencode({"code": code, "state": query["state"]})
            self.reply({}, 302, Location=f"{query['redirect_uri']}?{back}")
        elif url.path == "/userinfo":
            self.reply(issuer.claims)
        elif url.path == "/keys":
            key = jwt.algorithms.RSAAlgorithm.to_jwk(issuer.key.public_key(), as_dict=True)
            self.reply({"keys": [key | {"kid": "1"}]})
        else:
            paths = {"authorization": "authorize", "token": "token", "userinfo": "userinfo"}
            endpoints = {f"{name}_endpoint": f"{issuer.url}/{path}" for name, path in paths.items()}
            self.reply({"issuer": issuer.url, "jwks_uri": f"{issuer.url}/keys", **endpoints})

    def do_POST(self):
        issuer = self.server
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        expected = issuer.challenges.pop(form["code"], None), SECRET
        if (proof.decode().rstrip("="), form["client_secret"]) != expected:
            return self.reply({"error": "invalid_grant"}, 400)
        usual = {"iss": issuer.url, "aud": CLIENT, "exp": time.time() + 600}
        claims = usual | {"sub": issuer.claims["sub"]} | issuer.in_token
        token = jwt.encode(claims, jwt.Key.load(issuer.key, "RS256"), "RS256", {"kid": "1"})
        return self.reply({"access_token": "a", "token_type": "Bearer", "id_token": token})
