"""The shapes that the compiler, the checker and the tables of functions share."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

from greenroom.cel.values import Kind

Variables: TypeAlias = Mapping[str, Any]
Program: TypeAlias = Callable[[Variables], Any]


class Overload(NamedTuple):
    """What a function or operator does with one combination of types."""

    result: Kind
    run: Callable[..., Any]


Overloads: TypeAlias = dict[tuple[Kind, ...], Overload]
