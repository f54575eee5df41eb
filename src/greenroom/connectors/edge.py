"""Calls an operation on an edge, over HTTP."""

import time
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

import msgspec

from greenroom.connectors.loopback import is_loopback
from greenroom.core.errors import GreenroomError, Problem, UnauthenticatedError, UnavailableError

_TIMEOUT_SECONDS = 600
_TRIES_WHEN_BUSY = 5


class _NoRedirects(HTTPRedirectHandler):
    """The token goes to GREENROOM_URL, and nowhere else."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


class EdgeClient:
    def __init__(self, url: str, token: str | None) -> None:
        try:
            parts = urlsplit(url)
            host, _ = parts.hostname, parts.port
        except ValueError:
            host = None
        if not host or parts.scheme not in ("http", "https") or parts.username:
            fix = "write it as http://127.0.0.1:4318"
            raise GreenroomError.of("bad-url", "GREENROOM_URL is not an edge's address", fix)
        if not token:
            fix = "`greenroom user add NAME --role ROLE`, on the edge's machine, makes one"
            raise UnauthenticatedError.of(
                "no-token", "GREENROOM_URL needs GREENROOM_TOKEN too", fix
            )
        self._url = url.rstrip("/")
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._opener = build_opener(_NoRedirects, ProxyHandler({} if is_loopback(host) else None))

    def call(self, name: str, request: object, result_type: Any) -> Any:
        body = self._post(f"/api/v1/{name}", msgspec.json.encode(request), _TRIES_WHEN_BUSY)
        try:
            return msgspec.json.decode(body, type=result_type)
        except msgspec.DecodeError:
            raise self._not_an_edge("answered with something else") from None

    def _post(self, path: str, body: bytes, tries: int) -> bytes:
        try:
            request = Request(self._url + path, body, self._headers)
            with self._opener.open(request, timeout=_TIMEOUT_SECONDS) as response:
                return bytes(response.read())
        except HTTPError as refusal:
            with refusal:
                if refusal.code == 503 and refusal.headers.get("Retry-After") and tries > 1:
                    time.sleep(1)
                    return self._post(path, body, tries - 1)
                raise self._explained(refusal) from None
        except (OSError, HTTPException, ValueError) as error:
            reason = getattr(error, "reason", error)
            reason = getattr(reason, "strerror", None) or reason
            message = f"cannot reach the edge at {self._url}: {reason}"
            fix = "start `greenroom serve`, or unset GREENROOM_URL to use the store here"
            raise UnavailableError.of("no-edge", message, fix) from None

    def _explained(self, refusal: HTTPError) -> GreenroomError:
        try:
            return GreenroomError(*msgspec.json.decode(refusal.read(), type=Problem).errors)
        except (msgspec.DecodeError, OSError, HTTPException):
            return self._not_an_edge(f"answered with status {refusal.code}")

    def _not_an_edge(self, what: str) -> GreenroomError:
        fix = "check that GREENROOM_URL is an edge's address, and that it runs this version"
        return GreenroomError.of("no-edge", f"{self._url} {what}", fix)
