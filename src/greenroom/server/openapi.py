"""The OpenAPI document, made from the operations' own types."""

from functools import cache
from typing import Any

import msgspec

from greenroom import __version__
from greenroom.app.operation import Operation
from greenroom.app.table import OPERATIONS
from greenroom.core.access import Access
from greenroom.core.errors import Problem
from greenroom.core.message import Json

_REFUSALS = {
    "400": "The request does not fit, or the plugin's files have an error",
    "401": "No token, or one that is not valid",
    "403": "The token's role or permissions do not allow it",
    "404": "What the request names does not exist",
    "409": "It exists already, or has changed since the caller saw it",
    "413": "The body is past the limit",
    "415": "The body's encoding is not known",
    "503": "Try again after Retry-After seconds",
}


@cache
def document() -> dict[str, Json]:
    operations = sorted(OPERATIONS.values(), key=lambda one: one.name)
    types = [kind for one in operations for kind in (one.request_type, one.result_type)]
    (problem, *schemas), components = msgspec.json.schema_components(
        [Problem, *types], ref_template="#/components/schemas/{name}"
    )
    described = zip(operations, schemas[::2], schemas[1::2], strict=True)
    paths = {f"/api/v1/{one.name}": _path(one, q, r, problem) for one, q, r in described}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Greenroom", "version": __version__},
        "security": [{"token": []}],
        "paths": {**paths, **_other_paths()},
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _json(schema: Json) -> dict[str, Json]:
    return {"content": {"application/json": {"schema": schema}}}


def _path(operation: Operation[Any, Any], request: Json, result: Json, problem: Json) -> Json:
    refusals = {status: {"description": why, **_json(problem)} for status, why in _REFUSALS.items()}
    return {
        "post": {
            "operationId": operation.name,
            "tags": [operation.name.partition(".")[0]],
            "summary": " ".join(operation.about.split()),
            "description": _needs(operation.access),
            "requestBody": _json(request),
            "responses": {"200": {"description": "Done", **_json(result)}, **refusals},
        }
    }


def _needs(access: Access) -> str:
    permissions = " and `content`" * access.content + " and `governance.read`" * access.governance
    senders = ", or a token that can only send traces" * access.or_sender
    return f"Needs the {access.role} role{permissions}{senders}."


def _other_paths() -> dict[str, Json]:
    bodies = {"application/x-protobuf": {}, "application/json": {"schema": {"type": "object"}}}
    answers = {
        "200": "Stored",
        **{s: why for s, why in _REFUSALS.items() if s not in ("404", "409")},
    }
    paths: dict[str, Json] = {
        f"/v1/{signal}": {
            "post": {
                "operationId": f"otlp.{signal}",
                "summary": f"Receive {signal}, as OTLP/HTTP specifies.",
                "requestBody": {"content": bodies},
                "responses": {status: {"description": why} for status, why in answers.items()},
            }
        }
        for signal in ("traces", "logs")
    }
    alive = {"200": {"description": "The edge is running"}}
    ready = {
        "200": {"description": "It can serve"},
        "503": {"description": "Its database does not answer, or it is stopping"},
    }
    series = {"200": {"description": "Prometheus's text format"}}
    return {
        **paths,
        "/readyz": {"get": {"operationId": "readiness", "security": [], "responses": ready}},
        "/metrics": {"get": {"operationId": "metrics", "responses": series}},
        "/healthz": {"get": {"operationId": "health", "security": [], "responses": alive}},
    }
