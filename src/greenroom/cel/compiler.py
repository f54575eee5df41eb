"""From a tree to closures. They keep no state, so threads can share them."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from greenroom.cel import shortcuts
from greenroom.cel.analysis import children, constant_text, path_of, terms_of
from greenroom.cel.arithmetic import calculate, negate
from greenroom.cel.comparing import ORDERINGS, equal, is_in, ordered, unequal
from greenroom.cel.conversions import utf8
from greenroom.cel.errors import CelError
from greenroom.cel.functions import FUNCTIONS, METHODS, cannot_apply
from greenroom.cel.lookup import field_of, has_field, item_of, path_reader
from greenroom.cel.loops import loop, not_a_bool
from greenroom.cel.signatures import Program, Variables
from greenroom.cel.strings import searcher
from greenroom.cel.tree import (
    Binary,
    Call,
    Conditional,
    Constant,
    Has,
    Index,
    ListOf,
    Macro,
    MapOf,
    Node,
    Select,
    Unary,
)
from greenroom.cel.values import kind_of, map_from

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "==": equal,
    "!=": unequal,
    "in": is_in,
    **{symbol: partial(ordered, holds) for symbol, holds in ORDERINGS.items()},
    **{symbol: partial(calculate, symbol) for symbol in "+-*/%"},
}
_TEXT = frozenset({str})


def compile_tree(tree: Node) -> Program:
    """A function from variables to the expression's value, which raises only CelError."""
    if path := path_of(tree):
        return path_reader(path)
    return _COMPILERS[type(tree)](tree)


def _constant(node: Constant) -> Program:
    value = node.value
    return lambda variables: value


def _select(node: Select) -> Program:
    operand, field = compile_tree(node.operand), node.field
    return lambda variables: field_of(operand(variables), field)


def _has(node: Has) -> Program:
    operand, field = compile_tree(node.operand), node.field

    def run(variables: Variables) -> bool:
        value = operand(variables)
        return field in value if type(value) is dict else has_field(value, field)

    return run


def _index(node: Index) -> Program:
    if (field := constant_text(node.key)) is not None:
        return _select(Select(node.operand, field))
    operand, key = compile_tree(node.operand), compile_tree(node.key)
    return lambda variables: item_of(operand(variables), key(variables))


def _unary(node: Unary) -> Program:
    operand = compile_tree(node.operand)
    if node.operator == "-":
        return lambda variables: negate(operand(variables))

    def run(variables: Variables) -> bool:
        value = operand(variables)
        if type(value) is not bool:
            raise not_a_bool("'!'", value)
        return not value

    return run


def _binary(node: Binary) -> Program:
    if node.operator in ("&&", "||"):
        return _logic(node)
    left, general = compile_tree(node.left), _OPERATORS[node.operator]
    if isinstance(node.right, Constant) and node.operator in shortcuts.COMPARISONS:
        return shortcuts.compared(node.operator, left, node.right.value, general)
    if node.operator == "in" and isinstance(node.right, ListOf):
        constants = [item.value for item in node.right.items if isinstance(item, Constant)]
        if len(constants) == len(node.right.items) and all(map(shortcuts.is_plain, constants)):
            return shortcuts.among(left, constants)
    right = compile_tree(node.right)
    return lambda variables: general(left(variables), right(variables))


def _logic(node: Binary) -> Program:
    """A term that decides outweighs an error in any other, whichever comes first."""
    terms = [compile_tree(term) for term in terms_of(node, node.operator)]
    decisive = node.operator == "||"
    neutral = not decisive
    symbol = f"'{node.operator}'"

    def run(variables: Variables) -> bool:
        failure = None
        for term in terms:
            try:
                value = term(variables)
                if value is decisive:
                    return not neutral
                if value is not neutral:
                    raise not_a_bool(symbol, value)
            except CelError as error:
                failure = failure or error
        if failure:
            raise failure
        return neutral

    return run


def _conditional(node: Conditional) -> Program:
    test, then, otherwise = map(compile_tree, children(node))

    def run(variables: Variables) -> Any:
        value = test(variables)
        if type(value) is not bool:
            raise not_a_bool("'?'", value)
        return then(variables) if value else otherwise(variables)

    return run


def _list(node: ListOf) -> Program:
    items = [compile_tree(item) for item in node.items]
    return lambda variables: [item(variables) for item in items]


def _map(node: MapOf) -> Program:
    entries = [(compile_tree(key), compile_tree(value)) for key, value in node.entries]
    return lambda variables: map_from(
        [(key(variables), value(variables)) for key, value in entries]
    )


def _macro(node: Macro) -> Program:
    only = None if node.only is None else compile_tree(node.only)
    return loop(node.name, compile_tree(node.over), node.variable, compile_tree(node.body), only)


def _call(node: Call) -> Program:
    name, below = node.function, children(node)
    overloads = (FUNCTIONS if node.target is None else METHODS).get(name, {})
    operands = [compile_tree(operand) for operand in below]

    def apply(*values: Any) -> Any:
        kinds = tuple(map(kind_of, values))
        if overload := overloads.get(kinds):
            return overload.run(*values)
        raise CelError(cannot_apply(name, kinds) if overloads else f"no function {name!r}")

    if len(below) == 1:
        return shortcuts.by_type(operands[0], overloads, apply)
    on_text = overloads.get(("string", "string"))
    if on_text and len(below) == 2 and (text := constant_text(below[1])) is not None:
        quick = _matcher(text) if name == "matches" else None
        return shortcuts.with_constant(operands[0], text, _TEXT, quick or on_text.run, apply)
    return lambda variables: apply(*[operand(variables) for operand in operands])


def _matcher(pattern: str) -> Callable[[str, str], bool] | None:
    with suppress(ValueError):  # a bad pattern is an error only if it is reached
        search = searcher(pattern)
        return lambda text, _: search(utf8(text)) is not None
    return None


_COMPILERS: dict[type, Callable[[Any], Program]] = {
    Constant: _constant,
    Select: _select,
    Has: _has,
    Index: _index,
    Call: _call,
    Unary: _unary,
    Binary: _binary,
    Conditional: _conditional,
    ListOf: _list,
    MapOf: _map,
    Macro: _macro,
}
