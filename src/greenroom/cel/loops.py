"""Running the macros that loop: all, exists, exists_one, map and filter."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from greenroom.cel.errors import CelError
from greenroom.cel.limits import MAX_STEPS
from greenroom.cel.signatures import Program, Variables
from greenroom.cel.tree import MacroName
from greenroom.cel.values import keys_of, kind_of


class _Scope(dict[str, Any]):
    """One run of one macro: its variable, before the variables around it."""

    __slots__ = ("outer", "steps")

    def __init__(self, outer: Variables) -> None:
        self.outer = outer
        # Nested macros draw on the outermost one's allowance.
        self.steps: Iterator[int] = (
            outer.steps if isinstance(outer, _Scope) else iter(range(MAX_STEPS))
        )

    def __missing__(self, name: str) -> Any:
        return self.outer[name]


def not_a_bool(what: str, value: Any) -> CelError:
    return CelError(f"{what} needs bool, not {kind_of(value)}")


def _holds(name: MacroName, test: Program, scope: _Scope) -> bool:
    result = test(scope)
    if type(result) is not bool:
        raise not_a_bool(f"{name}()", result)
    return result


def loop(
    name: MacroName, over: Program, variable: str, body: Program, only: Program | None
) -> Program:
    holds = partial(_holds, name)

    def scopes(variables: Variables) -> Iterator[_Scope]:
        items = over(variables)
        kind = kind_of(items)
        if kind not in ("list", "map"):
            raise CelError(f"{name}() needs a list or a map, not {kind}")
        scope = _Scope(variables)
        for item in keys_of(items) if kind == "map" else items:
            if next(scope.steps, None) is None:
                raise CelError(f"{name}() stopped after {MAX_STEPS:,} steps")
            scope[variable] = item
            yield scope

    def search(variables: Variables) -> bool:
        """As with `&&` and `||`, an item that decides outweighs an error on another."""
        decisive = name == "exists"
        failure = None
        for scope in scopes(variables):
            try:
                if holds(body, scope) is decisive:
                    return decisive
            except CelError as error:
                failure = failure or error
        if failure:
            raise failure
        return not decisive

    def exists_one(variables: Variables) -> bool:
        return sum(holds(body, scope) for scope in scopes(variables)) == 1

    def kept(variables: Variables) -> list[Any]:
        return [scope[variable] for scope in scopes(variables) if holds(body, scope)]

    def mapped(variables: Variables) -> list[Any]:
        return [body(scope) for scope in scopes(variables) if only is None or holds(only, scope)]

    return {
        "all": search,
        "exists": search,
        "exists_one": exists_one,
        "filter": kept,
        "map": mapped,
    }[name]
