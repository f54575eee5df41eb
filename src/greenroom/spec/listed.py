"""A function as its source describes it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from greenroom.core.function import ClassFrom, FunctionClass
from greenroom.core.message import Json


class Argument(Struct, frozen=True):
    """Where in an HTTP request an argument goes: `field` is one of the body's, `body` all of it."""

    place: Literal["path", "query", "header", "field", "body"]
    name: str  # in the request


class Endpoint(Struct):
    method: str
    path: str
    media_type: str | None  # of the body
    arguments: dict[str, Argument]


class Inputs(Struct):
    schema: Json  # JSON Schema that refers to nothing outside itself
    endpoint: Endpoint | None = None


@dataclass(frozen=True)
class Listed:
    name: str  # <source>.<name>
    source: str
    file: str
    description: str | None
    stated: tuple[FunctionClass, ClassFrom] | None  # the class, if the source implies one
    inputs: Callable[[], Inputs]  # worked out when asked for, as few commands need it
    scopes: tuple[str, ...] = ()  # the OAuth scopes that an operation asks for
    idempotent: bool = False  # MCP's hint
