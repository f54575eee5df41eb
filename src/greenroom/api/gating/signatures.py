"""A function's arguments and result as JSON, and back in their annotated types."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from inspect import BoundArguments, Parameter
from types import SimpleNamespace, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

import msgspec

from greenroom.api.gating.errors import GateError
from greenroom.connectors.tools.worker.hints import shape_of
from greenroom.connectors.tools.worker.results import PastLimitError, plain
from greenroom.core.limits import Limits
from greenroom.core.message import Json
from greenroom.core.own_call import Ran

# What frameworks hand to a tool themselves, by package and class. The model gives none of it.
_CONTEXTS = {
    "agents": {"RunContextWrapper"},
    "google": {"ToolContext", "ReadonlyContext"},
    "langchain_core": {
        "BaseCallbackManager",
        "BaseRunManager",
        "InjectedToolArg",
        "RunnableConfig",
        "_DirectlyInjectedToolArg",
    },
    "langgraph": {"BaseStore", "Runtime"},
    "mcp": {"Context"},
    "pydantic_ai": {"RunContext"},
}


class Signature:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._signature = inspect.signature(function)
        self._converters: dict[str, Callable[[Json], Any] | None] = {}

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> BoundArguments:
        """With the defaults, as the policy must see all that the function gets."""
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return bound

    def arguments(self, bound: BoundArguments) -> dict[str, Json]:
        given: dict[str, Any] = {}
        for name, value in bound.arguments.items():
            if self._signature.parameters[name].kind is Parameter.VAR_KEYWORD:
                given = value | given
            elif name not in self._left_out and not _is_context(type(value)):
                given[name] = value
        return {name: _argument(name, value) for name, value in given.items()}

    def rebind(self, bound: BoundArguments, sent: dict[str, Json], final: dict[str, Json]) -> None:
        """With what a hook has changed. Raises `GateError`."""
        parameters = self._signature.parameters
        rest = next((n for n, p in parameters.items() if p.kind is Parameter.VAR_KEYWORD), None)
        for name in sent.keys() | final.keys():
            if name in sent and name in final and sent[name] == final[name]:
                continue
            is_named = name in parameters and name != rest
            if name in self._left_out or not (is_named or rest):
                raise GateError(f"a hook added {name!r}, which is no argument of the function")
            holder = bound.arguments if is_named else bound.arguments[rest or ""]
            if name in final:
                holder[name] = self.typed(name, final[name])
            elif not is_named:
                del holder[name]
            elif parameters[name].default is not Parameter.empty:
                holder[name] = parameters[name].default
            else:
                raise GateError(f"a hook took away the argument {name!r}")

    def typed(self, name: str, value: Json) -> Any:
        """`name` is a parameter's, or `return`."""
        hint = self._hints.get(name, Any)
        if hint is str and not isinstance(value, str):  # a recording may hold JSON text as a value
            return msgspec.json.encode(value).decode()
        if name not in self._converters:
            shape = shape_of(hint)
            self._converters[name] = shape.convert if shape else None
        convert = self._converters[name]
        try:
            return convert(value) if convert else value
        except ValueError as error:
            what = "the recorded result" if name == "return" else f"the hook's {name!r}"
            raise GateError(f"{what} does not fit the function's annotation: {error}") from None

    @cached_property
    def _hints(self) -> dict[str, Any]:
        """At the first call, when the module has defined all of its names."""
        names = getattr(inspect.unwrap(self._function), "__globals__", {})
        written = {name: one.annotation for name, one in self._signature.parameters.items()}
        hints: dict[str, Any] = {}
        for name, hint in (written | {"return": self._signature.return_annotation}).items():
            if hint is not Parameter.empty:
                with suppress(Exception):  # such as a name that only type checkers import
                    holder = SimpleNamespace(__annotations__={name: hint})
                    hints |= get_type_hints(holder, names, include_extras=True)
        return hints

    @cached_property
    def _left_out(self) -> set[str]:
        names = list(self._signature.parameters)
        contexts = {name for name in names if _is_context(self._hints.get(name))}
        return contexts | ({"self", "cls"} & set(names[:1]))


def result_of(value: Any) -> Ran:
    if isinstance(value, Iterator):  # reading it would use it up
        return Ran(f"({type(value).__name__}, which is not recorded)")
    try:
        return Ran(plain(value, Limits()))
    except Exception as error:  # the value's own code may raise anything
        why = error if isinstance(error, PastLimitError) else "its result cannot be made JSON"
        return Ran(f"(not recorded: {why})")


def _argument(name: str, value: Any) -> Json:
    if isinstance(value, Decimal) and value.is_finite() and Decimal(str(float(value))) == value:
        return float(value)  # so that a rule can compare it
    if isinstance(value, Iterator):
        raise GateError(f"the gate cannot see the argument {name!r} without using it up")
    try:
        return plain(value, Limits())
    except Exception as error:
        raise GateError(f"the argument {name!r} cannot be made JSON, or is too large") from error


def _is_context(hint: Any) -> bool:
    origin = get_origin(hint)
    if origin in (Annotated, Union, UnionType):
        return any(_is_context(one) or _is_context(type(one)) for one in get_args(hint))
    kind = origin or hint
    if isinstance(kind, type):
        return any(
            base.__name__ in _CONTEXTS.get(base.__module__.partition(".")[0], ())
            for base in kind.__mro__
        )
    return False
