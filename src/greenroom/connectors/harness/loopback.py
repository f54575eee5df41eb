"""A private server on loopback, on the running event loop."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.server import ServerState

_IDLE_SECONDS = 3600  # a connection that closed just as it was used again would fail a call
_SECONDS_TO_NOTICE = 0.5


def _is_news(record: logging.LogRecord) -> bool:
    """An answer is left unfinished on purpose: the provider's was, or the session has ended."""
    return not str(record.msg).startswith("ASGI callable returned without")


logging.getLogger("uvicorn.error").addFilter(_is_news)


@asynccontextmanager
async def served(app: ASGIApp) -> AsyncIterator[str]:
    """Yields its address. Uvicorn's own server would take over the process's signals."""
    config = uvicorn.Config(
        app,
        http=H11Protocol,
        ws="none",
        lifespan="off",
        interface="asgi3",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        timeout_keep_alive=_IDLE_SECONDS,
    )
    config.load()
    state = ServerState()
    server = await asyncio.get_running_loop().create_server(
        lambda: H11Protocol(config, state, {}), "127.0.0.1", 0, backlog=1024
    )
    try:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    finally:
        server.close()
        for connection in list(state.connections):
            connection.transport.abort()
        if state.tasks:  # each keeps as much of its answer as had come
            await asyncio.wait(state.tasks, timeout=_SECONDS_TO_NOTICE)
