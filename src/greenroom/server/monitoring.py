"""The edge's health checks and metrics, and the count, id and line of log of each request."""

import asyncio
import logging
import re
import secrets
import time

from fastapi import APIRouter
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from greenroom.app.monitoring import logs
from greenroom.app.monitoring.monitor import ALIVE, Monitor, Reply
from greenroom.server.requests import bearer_token, monitor_of

_METHODS = ("GET", "HEAD", "POST", "DELETE")
_POLLED = ("/healthz", "/readyz", "/metrics")
_REQUEST_ID = re.compile(r"(?!grn_)[A-Za-z0-9_.:=-]{1,64}")
_log = logging.getLogger("greenroom.requests")
router = APIRouter()


@router.api_route("/healthz", methods=["GET", "HEAD"])
async def health() -> Response:
    return _response(ALIVE)


@router.api_route("/readyz", methods=["GET", "HEAD"])
async def readiness(request: Request) -> Response:
    """Not on the requests' own threads, which all wait when the database hangs."""
    return _response(await asyncio.to_thread(monitor_of(request).readiness, bearer_token(request)))


@router.get("/metrics")
async def metrics(request: Request) -> Response:
    return _response(await run_in_threadpool(monitor_of(request).metrics, bearer_token(request)))


def _response(reply: Reply) -> Response:
    return Response(reply.body, reply.status, media_type=reply.media_type)


def _template_of(scope: Scope) -> str:
    """FastAPI names only the routes of its own kind, and not those of the two gates."""
    if route := scope.get("route"):
        return str(route.path)
    plain = (one for one in scope["app"].routes if isinstance(one, Route))
    return next((one.path for one in plain if one.endpoint is scope.get("endpoint")), "none")


class Observer:
    """Knows a request by its route's template: addresses hold sign-in codes and searched text."""

    def __init__(self, app: ASGIApp, monitor: Monitor) -> None:
        self._app, self._monitor = app, monitor

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        given = Headers(scope=scope).get("x-request-id", "")
        request_id = given if _REQUEST_ID.fullmatch(given) else secrets.token_hex(8)
        logs.begin(request=request_id)
        status, began = 500, time.monotonic()

        async def send_noted(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                named = (b"x-request-id", request_id.encode())
                message["headers"] = [*message.get("headers", ()), named]
            await send(message)

        try:
            await self._app(scope, receive, send_noted)
        finally:
            self._note(scope, status, time.monotonic() - began)

    def _note(self, scope: Scope, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in _METHODS else "other"
        route = _template_of(scope)
        self._monitor.process.note_request(method, route, status, seconds)
        level = logging.DEBUG if route in _POLLED else logging.INFO
        facts = {"method": method, "route": route, "status": status, "seconds": round(seconds, 4)}
        _log.log(level, "%s %s %d", method, route, status, extra={"facts": facts})
