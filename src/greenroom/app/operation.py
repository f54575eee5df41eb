"""An operation: one use case, from a person and a typed request to a typed result.

The command line, the HTTP API and the studio all call these, and only parse and render.
"""

from collections.abc import Callable
from typing import Annotated, Generic, TypeVar, get_type_hints

import msgspec
from msgspec import Meta, Struct

from greenroom.app.context import Context
from greenroom.core.access import Access
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import GreenroomError, PluginError

Count = Annotated[int, Meta(ge=0, le=10**9)]
Name = Annotated[str, Meta(min_length=1, max_length=1000)]


class Request(Struct, kw_only=True, forbid_unknown_fields=True):
    """What an operation takes. Anyone with a token can send one, so it never names a file."""


class Nothing(Request):
    pass


Q = TypeVar("Q", bound=Request)
R = TypeVar("R")


class Operation(Generic[Q, R]):
    def __init__(self, name: str, access: Access, run: Callable[[Context, Q], R]) -> None:
        self.name = name
        self.access = access
        self.about = run.__doc__ or ""
        *_, self.request_type, self.result_type = get_type_hints(run).values()
        self._run = run

    def __call__(self, context: Context, request: Q) -> R:
        context.require(self.access, self.name)
        try:
            return self._run(context, request)
        except PluginError as error:
            if context.person.content:
                raise
            raise PluginError(*map(without_quotes, error.diagnostics)) from None


def checked(request: Q) -> Q:
    """The bounds that the edge would hold the request to."""
    try:
        return msgspec.convert(msgspec.to_builtins(request), type(request))
    except msgspec.ValidationError as error:
        raise GreenroomError.of("usage", str(error).replace("`$.", "`")) from None


def without_quotes(found: Diagnostic) -> Diagnostic:
    """What is wrong in a case may quote a kept conversation."""
    if found.place is None or not found.place.file.startswith("evals/"):
        return found
    fix = "someone with the `content` permission sees the details"
    return Diagnostic(found.code, f"this is not valid ({found.code})", found.place, fix)


def operation(name: str, access: Access) -> Callable[[Callable[[Context, Q], R]], Operation[Q, R]]:
    """The function's docstring describes the operation in the API's document."""
    return lambda run: Operation(name, access, run)
