"""Binds the edge's port and runs it."""

import errno
import logging
import os
import socket
from collections.abc import Iterable
from typing import cast

import uvicorn
from fastapi import FastAPI

from greenroom.core.errors import GreenroomError
from greenroom.server.app import create_app
from greenroom.server.edge import Edge
from greenroom.server.gateway import announce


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


def run(edge: Edge, listener: socket.socket, hosts: Iterable[str]) -> None:
    """There is no access log: addresses hold sign-in codes and searched text."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    announce(listener, os.environ)
    config = uvicorn.Config(
        create_app(edge, hosts),
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=10,
    )
    _Server(config).run([listener])


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """MCP clients hold requests open, which would be waited for in vain."""
        await cast(FastAPI, self.config.app).state.mcp_gate.close()
        await super().shutdown(sockets)
