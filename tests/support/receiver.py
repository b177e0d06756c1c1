"""A loopback webhook receiver that logs every request and behaves as a test tells it to."""

import json
import socket
import struct
import threading
from dataclasses import dataclass
from decimal import Decimal
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Received:
    path: str
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body, parse_float=Decimal)


class Receiver(ThreadingHTTPServer):
    """`script` holds the next replies; after it, each request gets `otherwise`.

    A reply is a status, `(status, headers)`, "stall", "reset", "drip", or a function of the
    request that returns one of those.
    """

    request_queue_size = 256

    def __init__(self, port=0, tls=None):
        super().__init__(("127.0.0.1", port), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.requests, self.script, self.otherwise = [], [], 200
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A sender that hangs up is what many tests are about."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        server.requests.append(request := Received(self.path, self.headers, body))
        reply = server.script.pop(0) if server.script else server.otherwise
        match reply(request) if callable(reply) else reply:
            case "stall":
                server.closing.wait()
            case "reset":
                linger = struct.pack("ii", 1, 0)
                self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
                self.connection.close()
            case "drip":
                self.wfile.write(b"HTTP/1.1 20")
                while not server.closing.wait(0.1):
                    self.wfile.write(b"0")
            case int(status):
                self._answer(status, {})
            case (status, headers):
                self._answer(status, headers)

    def _answer(self, status, headers):
        self.send_response(status)
        for name, value in {"Content-Length": "0", **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass
