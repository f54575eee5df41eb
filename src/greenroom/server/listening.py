"""Binds the edge's port and runs it."""

import asyncio
import errno
import logging
import os
import signal
import socket
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import cast

import uvicorn
from fastapi import FastAPI

from greenroom.app.monitoring.monitor import Monitor
from greenroom.core.errors import GreenroomError
from greenroom.server.app import create_app
from greenroom.server.edge import Edge
from greenroom.server.gateway import announce

_log = logging.getLogger(__name__)


def listen(host: str, port: int) -> socket.socket:
    """Bound before anything is printed, so that a printed link works at once."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        is_taken = getattr(error, "errno", None) == errno.EADDRINUSE
        reason = "the port is in use" if is_taken else getattr(error, "strerror", error)
        fix = "give another --port" if is_taken else "check --host and --port"
        raise GreenroomError.of(
            "listen", f"cannot listen on {host}:{port}: {reason}", fix
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(
    edge: Edge, monitor: Monitor, listener: socket.socket, hosts: Iterable[str], drain: int
) -> None:
    """Returns after SIGTERM, having gone on serving for `drain` seconds."""
    announce(listener, os.environ)
    config = uvicorn.Config(
        create_app(edge, monitor, hosts),
        log_config=None,
        access_log=False,  # addresses hold sign-in codes and searched text
        server_header=False,
        ws="none",
        timeout_lame_duck=drain,
        timeout_graceful_shutdown=10,
    )
    server = _Server(config)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, server.handle_exit)
    server.run([listener])
    _log.info("the edge has stopped")
    if server.was_interrupted:
        raise KeyboardInterrupt


class _Server(uvicorn.Server):
    was_interrupted = False

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Uvicorn's would pass each signal on once it has stopped, and so cut the clean-up."""
        yield

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Ctrl-C while it stops ends it as a crash would, which loses nothing acknowledged.
        Uvicorn's forced exit would log a traceback, and leave threads to wait for."""
        if sig == signal.SIGINT:
            if self.should_exit:
                os._exit(128 + sig)
            self.was_interrupted = True
        super().handle_exit(sig, frame)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        state = cast(FastAPI, self.config.app).state
        state.monitor.is_draining = True
        for one in state.rounds:
            one.wind_down()
        _log.info("the edge is stopping")

        async def close_gate() -> None:
            """MCP clients hold requests open, which would be waited for in vain."""
            await asyncio.sleep(self.config.timeout_lame_duck)
            await state.mcp_gate.close()

        closing = asyncio.create_task(close_gate())
        await super().shutdown(sockets)
        await closing
