"""The table of operations as a JSON API: POST /api/v1/<operation>."""

from collections.abc import Awaitable, Callable
from typing import Any

import msgspec
from fastapi import APIRouter
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from greenroom.app.context import Context
from greenroom.app.operation import Operation
from greenroom.app.table import OPERATIONS
from greenroom.core.access import VIEW
from greenroom.core.errors import GreenroomError, Problem
from greenroom.server.edge import Edge
from greenroom.server.openapi import document
from greenroom.server.requests import caller, edge_of, read_body, status_of, within_memory

_CATCH_UP_SECONDS = 2
router = APIRouter()


def json_response(
    value: object, status: int = 200, headers: dict[str, str] | None = None
) -> Response:
    return Response(msgspec.json.encode(value), status, headers, "application/json")


def problem_response(error: GreenroomError) -> Response:
    return json_response(Problem(list(error.diagnostics)), *status_of(error))


@router.get("/openapi.json")
async def openapi_document(request: Request) -> Response:
    (await caller(request)).require(VIEW, "reading the API's document")
    return json_response(await run_in_threadpool(document))


def _endpoint(operation: Operation[Any, Any]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        context = await caller(request)
        context.require(operation.access, operation.name)
        body = await read_body(request)
        return await run_in_threadpool(_run, edge_of(request), context, operation, body)

    return endpoint


def _run(edge: Edge, context: Context, operation: Operation[Any, Any], body: bytes) -> Response:
    try:
        kind = operation.request_type
        request = within_memory(lambda: msgspec.json.decode(body or b"{}", type=kind))
    except (ValueError, RecursionError) as error:
        fix = f"/openapi.json describes what {operation.name} takes"
        raise GreenroomError.of("bad-request", str(error), fix) from None
    edge.assembler.wait_until_idle(context.tenant, _CATCH_UP_SECONDS)
    return json_response(operation(context, request))


for _operation in OPERATIONS.values():
    router.add_api_route(f"/api/v1/{_operation.name}", _endpoint(_operation), methods=["POST"])
