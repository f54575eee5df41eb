"""The model gateway and the gate of the harness sessions that this edge runs."""

import socket
from collections.abc import Mapping

from starlette.types import Receive, Scope, Send

from greenroom.connectors.harness import switchboard

PREFIX = "/gateway"
_EVERYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class SessionGateway:
    """Only a running session's own token opens it, and no user's does."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"].removeprefix(PREFIX)
        await switchboard.put_through({**scope, "path": path}, receive, send)


def announce(listener: socket.socket, environment: Mapping[str, str]) -> None:
    """Settles the address that a harness at a `url` is given."""
    host, port = listener.getsockname()[:2]
    host = _EVERYWHERE.get(host, host)
    own = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    given = environment.get("GREENROOM_EDGE_URL", "").strip().rstrip("/")
    switchboard.note_edge((given or own) + PREFIX)
