"""The edge as an ASGI application."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi.telemetry import TelemetryConfig
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from greenroom.app.monitoring.monitor import Monitor
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import GreenroomError, Problem
from greenroom.server import api, housekeeping, monitoring, receiver
from greenroom.server.dispatcher import Dispatcher
from greenroom.server.edge import Edge
from greenroom.server.gateway import PREFIX, SessionGateway
from greenroom.server.guard import Guard
from greenroom.server.mcp_gate import McpGate
from greenroom.server.notifier import Notifier
from greenroom.server.studio import routes as studio
from greenroom.server.sweeper import Sweeper


def create_app(edge: Edge, monitor: Monitor, hosts: Iterable[str] = ()) -> FastAPI:
    gate = McpGate()
    rounds = [Dispatcher(edge), Notifier(edge), Sweeper(edge)]

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.receiver_slots = defaultdict(lambda: asyncio.Semaphore(receiver.BODIES_AT_ONCE))
        await run_in_threadpool(housekeeping.resume, edge)
        edge.assembler.start()
        stopped = threading.Event()
        threading.Thread(target=housekeeping.keep_house, args=(edge, stopped), daemon=True).start()
        for one in rounds:
            one.start()
        yield
        stopped.set()
        for one in rounds:
            one.stop()
        await gate.close()
        edge.close()

    # Whoever runs an edge has OTEL_* variables about, and the edge's addresses hold sign-in codes.
    silent: TelemetryConfig = {
        "tracing": False,
        "metrics": False,
        "logs": False,
        "auto_configure": False,
    }
    app = FastAPI(lifespan=lifespan, openapi_url=None, telemetry=silent)
    app.state.edge, app.state.mcp_gate = edge, gate
    app.state.monitor, app.state.rounds = monitor, rounds
    app.add_middleware(Guard, hosts=list(hosts))
    app.add_middleware(monitoring.Observer, monitor=monitor)
    app.add_exception_handler(GreenroomError, _refused)
    app.add_exception_handler(HTTPException, _no_route)
    app.router.routes.append(Route("/mcp", gate, methods=["GET", "POST", "DELETE"]))
    methods = ["GET", "POST", "DELETE"]
    app.router.routes.append(Route(PREFIX + "/{path:path}", SessionGateway(), methods=methods))
    for router in (monitoring.router, receiver.router, api.router, studio.router):
        app.include_router(router)
    return app


async def _refused(_request: Request, error: Exception) -> Response:
    assert isinstance(error, GreenroomError)
    return api.problem_response(error)


async def _no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    if request.url.path.startswith("/studio") and error.status_code == 404:
        return await studio.no_such_page(request)
    problem = Problem([Diagnostic("no-route", error.detail, fix="/openapi.json lists the routes")])
    return api.json_response(problem, error.status_code, dict(error.headers or {}))
