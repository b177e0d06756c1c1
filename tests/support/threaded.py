"""The real web applications on a thread of this process, for clients that need a socket."""

import threading
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

from django.db import connection


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True
    request_queue_size = 64

    def shutdown_request(self, request):
        connection.close()
        super().shutdown_request(request)


class _Handler(WSGIRequestHandler):
    def log_message(self, *_):
        pass


def serve(application):
    """The body of a fixture that yields the application's URL."""
    with make_server("127.0.0.1", 0, application, _Server, _Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
