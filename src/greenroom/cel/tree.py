"""The tree of a CEL expression. `start` and `end` are offsets of characters in its source."""

from typing import Any, Literal, TypeAlias

from msgspec import Struct

Comparison: TypeAlias = Literal["==", "!=", "<", "<=", ">", ">="]
Operator: TypeAlias = Comparison | Literal["in", "&&", "||", "+", "-", "*", "/", "%"]
MacroName: TypeAlias = Literal["all", "exists", "exists_one", "map", "filter"]


class Located(Struct, frozen=True, kw_only=True):
    start: int = 0
    end: int = 0


class Constant(Located, frozen=True):
    """A minus sign before a number is part of it."""

    value: Any


class Name(Located, frozen=True):
    name: str


class Select(Located, frozen=True):
    """`operand.field`"""

    operand: "Node"
    field: str


class Has(Located, frozen=True):
    """`has(operand.field)`"""

    operand: "Node"
    field: str


class Index(Located, frozen=True):
    """`operand[key]`"""

    operand: "Node"
    key: "Node"


class Call(Located, frozen=True):
    """`function(arguments)`, or `target.function(arguments)`."""

    function: str
    target: "Node | None"
    arguments: "tuple[Node, ...]"


class Unary(Located, frozen=True):
    operator: Literal["!", "-"]
    operand: "Node"


class Binary(Located, frozen=True):
    operator: Operator
    left: "Node"
    right: "Node"


class Conditional(Located, frozen=True):
    """`test ? then : otherwise`"""

    test: "Node"
    then: "Node"
    otherwise: "Node"


class ListOf(Located, frozen=True):
    items: "tuple[Node, ...]"


class MapOf(Located, frozen=True):
    entries: "tuple[tuple[Node, Node], ...]"


class Macro(Located, frozen=True):
    """`over.name(variable, body)`, or `over.map(variable, only, body)`."""

    name: MacroName
    over: "Node"
    variable: str
    body: "Node"
    only: "Node | None" = None


Node: TypeAlias = (
    Constant
    | Name
    | Select
    | Has
    | Index
    | Call
    | Unary
    | Binary
    | Conditional
    | ListOf
    | MapOf
    | Macro
)
