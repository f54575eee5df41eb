"""The monitor's three routes on a port of their own, for a process that serves nothing else."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer

import msgspec

from greenroom.app.monitoring.monitor import ALIVE, Monitor, Reply
from greenroom.core import errors
from greenroom.core.errors import GreenroomError, NotFoundError, Problem

_STATUSES = {errors.UnauthenticatedError: 401, errors.ForbiddenError: 403, NotFoundError: 404}
_log = logging.getLogger(__name__)


@contextmanager
def monitoring_port(monitor: Monitor, host: str, port: int) -> Iterator[int]:
    """Serves on threads of its own, so that it answers however busy an event loop is. Yields the
    port, which for 0 is any free one."""
    try:
        server = _Server(monitor, host, port)
    except (OSError, TypeError) as error:
        message = f"cannot listen on {host}:{port}: {getattr(error, 'strerror', error)}"
        raise GreenroomError.of("listen", message, "check --host and --port") from None
    threading.Thread(target=server.serve_forever, args=(0.1,), name="monitor", daemon=True).start()
    with server:
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


class _Server(ThreadingHTTPServer):
    def __init__(self, monitor: Monitor, host: str, port: int) -> None:
        self.monitor = monitor
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), _Handler)

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTP's own would look the host's name up

    def handle_error(self, *_: object) -> None:
        _log.warning("a request to the monitoring port failed", exc_info=True)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10
    server_version, sys_version = "greenroom", ""

    def do_GET(self) -> None:
        try:
            reply = self._reply()
        except GreenroomError as error:
            problem = msgspec.json.encode(Problem(list(error.diagnostics)))
            reply = Reply(problem, _STATUSES.get(type(error), 503))
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.media_type)
        self.send_header("Content-Length", str(len(reply.body)))
        if reply.status == 401:
            self.send_header("WWW-Authenticate", "Bearer")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(reply.body)

    def do_HEAD(self) -> None:
        self.do_GET()

    def handle(self) -> None:
        try:
            super().handle()
        except ConnectionError:
            _log.debug("a prober left before its answer")

    def log_message(self, *_: object) -> None:
        pass

    def _reply(self) -> Reply:
        scheme, _, given = self.headers.get("Authorization", "").partition(" ")
        token = given.strip() if scheme.lower() == "bearer" else None
        match self.path.partition("?")[0]:
            case "/healthz":
                return ALIVE
            case "/readyz":
                return self.server.monitor.readiness(token)
            case "/metrics":
                return self.server.monitor.metrics(token)
        raise NotFoundError.of("no-route", "Not Found", "ask for /healthz, /readyz or /metrics")
