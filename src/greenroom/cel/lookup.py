"""Reading variables, fields and items."""

from collections.abc import Sequence
from typing import Any

from greenroom.cel.errors import CelError
from greenroom.cel.signatures import Program, Variables
from greenroom.cel.values import NUMBERS, TYPE_NAMES, kind_of, stored_key


def field_of(value: Any, field: str) -> Any:
    try:
        return value[field]
    except KeyError:
        raise CelError(f"no key {field!r}") from None
    except TypeError:
        raise CelError(f"cannot read key {field!r} of {kind_of(value)}") from None


def has_field(value: Any, field: str) -> bool:
    if isinstance(value, dict) or kind_of(value) == "map":
        return field in value
    raise CelError(f"cannot look for key {field!r} in {kind_of(value)}")


def item_of(container: Any, key: Any) -> Any:
    """The key may come from the data, so no error names it."""
    kind, key_kind = kind_of(container), kind_of(key)
    if kind == "map":
        try:
            return container[stored_key(key)]
        except KeyError:
            raise CelError("the map has no such key") from None
    if kind != "list" or key_kind not in NUMBERS:
        raise CelError(f"cannot index {kind} with {key_kind}")
    if not 0 <= key < len(container) or key != int(key):
        raise CelError("the list has no item at that index")
    return container[int(key)]


def path_reader(path: Sequence[str]) -> Program:
    """Reads `a.b.c` in one step. Only a failure takes the slow way, which finds the reason."""
    if len(path) == 1:
        (name,) = path

        def read(variables: Variables) -> Any:
            try:
                return variables[name]
            except KeyError:
                return _resolve(variables, path)

    elif len(path) == 2:
        name, field = path

        def read(variables: Variables) -> Any:
            try:
                return variables[name][field]
            except (KeyError, TypeError):
                return _resolve(variables, path)

    elif len(path) == 3:
        name, field, inner = path

        def read(variables: Variables) -> Any:
            try:
                return variables[name][field][inner]
            except (KeyError, TypeError):
                return _resolve(variables, path)

    else:

        def read(variables: Variables) -> Any:
            return _resolve(variables, path)

    return read


def _resolve(variables: Variables, path: Sequence[str]) -> Any:
    try:
        value, used = variables[path[0]], 1
    except KeyError:
        value, used = _qualified(variables, path)
    for field in path[used:]:
        value = field_of(value, field)
    return value


def _qualified(variables: Variables, path: Sequence[str]) -> tuple[Any, int]:
    """The variable or type with the longest dotted name, and how much of the path that is."""
    for used in range(len(path), 0, -1):
        name = ".".join(path[:used])
        for names in (variables, TYPE_NAMES):
            try:
                return names[name], used
            except KeyError:
                continue
    raise CelError(f"no variable {path[0]!r}")
