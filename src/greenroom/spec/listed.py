"""A function as its source describes it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from greenroom.core.function import ClassFrom, FunctionClass
from greenroom.core.message import Json


class Argument(Struct, frozen=True, omit_defaults=True):
    """Where in an HTTP request an argument goes: `field` is one of the body's, `body` all of it."""

    place: Literal["path", "query", "header", "field", "body"]
    name: str  # in the request
    style: str | None = None  # OpenAPI's, or tabDelimited, json or file; else that of its place
    explode: bool | None = None  # else that of its style


class Scheme(Struct, frozen=True, omit_defaults=True):
    """How a credential is sent."""

    kind: Literal["header", "query", "cookie", "bearer", "basic", "unsupported"]
    name: str = "Authorization"  # in the request


class Supplied(Struct, frozen=True):
    """What a source takes from the environment, and no caller is therefore asked for."""

    credentials: frozenset[str] = frozenset()  # of schemes and parameters
    headers: frozenset[str] = frozenset()  # in lower case


class Endpoint(Struct):
    method: str
    path: str
    media_type: str | None  # of the body
    arguments: dict[str, Argument]
    server: str | None = None  # as the document has it, which may be relative
    schemes: dict[str, Scheme] = {}  # all that the document defines
    security: list[list[str]] = []  # any one of these sets of schemes will do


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
    whole: Json = field(default=None, compare=False)  # its entry in the source's list of tools
    # The JSON Schema of what it gives, if its source says.
    result: Callable[[], Json] = field(default=lambda: None, compare=False)
