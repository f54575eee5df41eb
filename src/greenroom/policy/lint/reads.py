"""The arguments that a condition reads, in any spelling, and the tests that guard each read."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeAlias

from greenroom import cel
from greenroom.cel.tree import (
    Binary,
    Conditional,
    Constant,
    Has,
    Index,
    Macro,
    Name,
    Node,
    Select,
    Unary,
)
from greenroom.policy.conditions import ARGUMENT_ROOTS
from greenroom.policy.lint.facts import ArgumentPath

_Bound: TypeAlias = Mapping[str, ArgumentPath | None]  # the macros' variables
_NONE: frozenset[ArgumentPath] = frozenset()


class Read(NamedTuple):
    path: ArgumentPath
    node: Node
    is_test: bool  # `has(args.a)` or `'a' in args`, which do not error where it is missing
    guards: frozenset[ArgumentPath]  # it counts only when these are there


def reads_of(tree: Node) -> list[Read]:
    """`args.a.b` reads `a`, and then `a.b`."""
    return list(_reads(tree, {}, _NONE))


def needed_by(tree: Node) -> frozenset[ArgumentPath]:
    """The arguments without which a condition is false."""
    return _present(tree, True, {})


def shown(path: ArgumentPath) -> str:
    return "args" + "".join("[]" if key is None else step_to(key) for key in path)


def step_to(key: str) -> str:
    """`.key`, or `['key']` where CEL needs that."""
    is_word = key.isascii() and key.isidentifier() and key not in ("true", "false", "null", "in")
    return f".{key}" if is_word else f"[{cel.literal(key)}]"


def _reads(node: Node, bound: _Bound, guards: frozenset[ArgumentPath]) -> Iterator[Read]:
    match node:
        case Binary("&&" | "||" as operator, left, right):
            # In CEL either side can settle these, whatever error the other meets.
            for side, other in ((left, right), (right, left)):
                yield from _reads(side, bound, guards | _present(other, operator == "&&", bound))
        case Conditional(test, then, otherwise):
            yield from _reads(test, bound, guards)
            yield from _reads(then, bound, guards | _present(test, True, bound))
            yield from _reads(otherwise, bound, guards | _present(test, False, bound))
        case Macro(over=over, variable=variable, body=body):
            yield from _reads(over, bound, guards)
            items = _path(over, bound)
            yield from _reads(body, {**bound, variable: (*items, None) if items else None}, guards)
        case _:
            for child in cel.children(node):
                yield from _reads(child, bound, guards)
            if tested := _tested(node, bound):
                yield Read(tested, node, True, guards)
            elif path := _path(node, bound):
                yield Read(path, node, False, guards)


def _path(node: Node, bound: _Bound) -> ArgumentPath | None:
    """Empty for the arguments as a whole; None for what is no argument."""
    if isinstance(node, Name) and node.name in bound:
        return bound[node.name]
    if (whole := cel.path_of(node)) in ARGUMENT_ROOTS and whole and whole[0] not in bound:
        return ()
    match node:
        case Select(operand, key) | Index(operand, Constant(str(key))):
            return _inside(operand, key, bound)
        case Index(operand, Constant(int())):
            return _inside(operand, None, bound)
    return None


def _inside(operand: Node, key: str | None, bound: _Bound) -> ArgumentPath | None:
    above = _path(operand, bound)
    return None if above is None else (*above, key)


def _tested(node: Node, bound: _Bound) -> ArgumentPath | None:
    match node:
        case Has(operand, key) | Binary("in", Constant(str(key)), operand):
            return _inside(operand, key, bound)
    return None


def _present(node: Node, outcome: bool, bound: _Bound) -> frozenset[ArgumentPath]:
    """The arguments that `node` has tested for, and found, whenever it comes out so."""
    match node:
        case Unary("!", operand):
            return _present(operand, not outcome, bound)
        case Binary("&&" | "||" as operator, left, right):
            sides = _present(left, outcome, bound), _present(right, outcome, bound)
            return sides[0] | sides[1] if outcome == (operator == "&&") else sides[0] & sides[1]
        case Binary("==" | "!=" as operator, left, Constant(bool(value))):
            return _present(left, (outcome == value) == (operator == "=="), bound)
        case Conditional(test, then, Constant(bool(value))) if value != outcome:
            return _present(test, True, bound) | _present(then, outcome, bound)
    tested = _tested(node, bound)
    return frozenset({tested}) if tested and outcome else _NONE
