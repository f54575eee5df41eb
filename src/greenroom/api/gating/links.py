"""How a decorated function reaches the gate of its job."""

import os
from collections.abc import Callable
from contextlib import closing
from contextvars import ContextVar
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import TypeAlias
from urllib.parse import urlsplit

import msgspec

from greenroom.api.gating.errors import GateError
from greenroom.connectors.session_address import session_address
from greenroom.core.codec import encoded
from greenroom.core.errors import Problem, UnavailableError
from greenroom.core.own_call import ROUTE, SESSION_TOKEN, Move, Turn

Link: TypeAlias = Callable[[Move], Turn]  # raises `GateError`
LINK: ContextVar[Link | None] = ContextVar("link", default=None)
_SECONDS = 120


def present_link() -> Link:
    if link := LINK.get() or session_link():
        return link
    raise GateError(
        "the call belongs to no job, so it was not run; make it inside `with greenroom.job(NAME):`,"
        " and give a thread of your own that context with `contextvars.copy_context().run`"
    )


def session_link() -> Link | None:
    try:
        address = session_address(os.environ)
    except UnavailableError as error:
        raise GateError(str(error)) from None
    return SessionLink(*address) if address else None


class SessionLink:
    """To a harness session. It passes by any proxy that the environment names."""

    def __init__(self, url: str, token: str) -> None:
        self._url = url
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def __call__(self, move: Move) -> Turn:
        try:
            status, body = self._post(encoded(move)[1])
        except (OSError, HTTPException, ValueError) as error:
            raise GateError(f"the session at {self._url} cannot be reached: {error}") from None
        try:
            if status == 200:
                return msgspec.json.decode(body, type=Turn)
            said = "; ".join(map(str, msgspec.json.decode(body, type=Problem).errors))
        except ValueError:
            said = f"the session at {self._url} answered {status}; check {SESSION_TOKEN}"
        raise GateError(said)

    def _post(self, body: bytes) -> tuple[int, bytes]:
        parts = urlsplit(self._url)
        connect = HTTPSConnection if parts.scheme == "https" else HTTPConnection
        with closing(connect(parts.netloc, timeout=_SECONDS)) as connection:
            connection.request("POST", parts.path.rstrip("/") + ROUTE, body, self._headers)
            response = connection.getresponse()
            return response.status, response.read()
