"""What Secondkey is timed beside: ontologiq 0.3.0, and a bare DRF view."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from benchmarks.rig.shop import ROLE
from governance.processes import web
from tests.support.processes import ROOT, eventually, free_port

# It installs a package named like one of ours, so it needs an environment of its own.
PEER = ROOT / ".venv" / "peer"


@contextmanager
def _listening(command: list[str], folder: Path) -> Iterator[str]:
    port = free_port()
    env = os.environ | {"WEBHOOK_BASE": "http://127.0.0.1:1"}
    with subprocess.Popen(
        [*command, "--port", str(port)], cwd=folder, env=env, stdout=subprocess.DEVNULL
    ) as process:
        try:
            eventually(lambda: process.poll() or web.answers(("127.0.0.1", port)))
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


@contextmanager
def ontologiq(project: Path) -> Iterator[tuple[str, str]]:
    """Its URL, and a token from a loopback OIDC issuer."""
    if not (PEER / "bin/ontologiq").exists():
        subprocess.run([sys.executable, "-m", "venv", PEER], check=True)
        packages = ["ontologiq[serve]==0.3.0", "ontologiq-duckdb"]
        subprocess.run([PEER / "bin/pip", "install", "--quiet", *packages], check=True)
    key = rsa.generate_private_key(65537, 2048)
    public = jwt.algorithms.RSAAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": "1"}

    class Issuer(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response_only(200)
            self.end_headers()
            document = {"issuer": issuer, "jwks_uri": f"{issuer}/keys", "keys": [public]}
            self.wfile.write(json.dumps(document).encode())

    with HTTPServer(("127.0.0.1", 0), Issuer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        issuer = f"http://127.0.0.1:{server.server_port}"
        claims = {"iss": issuer, "aud": "shop", "sub": "a", "exp": time.time() + 7200}
        token = jwt.encode(claims | {"roles": [ROLE]}, key, "RS256", {"kid": "1"})
        options = ["--http", "--oidc-issuer", issuer, "--oidc-audience", "shop"]
        with _listening([str(PEER / "bin/ontologiq"), "serve", *options], project) as url:
            yield url, token
        server.shutdown()


@contextmanager
def bare_view(folder: Path) -> Iterator[str]:
    options = "--interface wsgi --workers 2 --blocking-threads 4 --no-log bare_view:application"
    os.environ["PYTHONPATH"] = str(Path(__file__).parent)
    with _listening([sys.executable, "-m", "granian", *options.split()], folder) as url:
        yield url
