"""The comparisons of an argument with numbers, whether these are written bare or in quotes."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from greenroom import cel
from greenroom.cel.tree import Binary, Call, Constant, ListOf, Node, Unary
from greenroom.policy.conditions import condition_of
from greenroom.policy.lint.facts import ArgumentPath
from greenroom.policy.lint.reads import reads_of

ORDERINGS = ("<", "<=", ">", ">=")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?")  # CEL reads it as it stands


class Comparison(NamedTuple):
    path: ArgumentPath
    read: Node
    operator: str
    against: tuple[Node, ...]
    is_quoted: bool  # as in `args.amount == '100'`


@lru_cache(maxsize=4096)
def comparisons_of(source: str) -> tuple[Comparison, ...]:
    """Without those of an argument whose type the condition asks, or that it tests both as a
    number and as text."""
    tree = condition_of(source).tree
    paths = {id(read.node): read.path for read in reads_of(tree) if not read.is_test}
    found, asked, as_number, as_text = [], set(), set(), set()
    for node in cel.walk(tree) if paths else ():
        if isinstance(node, Call) and node.function == "type":
            asked |= {paths.get(id(argument)) for argument in node.arguments}
        for read, operator, against in _sides(node):
            if (path := paths.get(id(read))) is None or not against:
                continue
            if any(map(_is_number, against)):
                as_number.add(path)
            if any(map(_text_of, against)):  # the empty text says nothing of how numbers arrive
                as_text.add(path)
            is_quoted = all(_PLAIN_NUMBER.fullmatch(_text_of(one)) for one in against)
            if is_quoted or all(map(_is_number, against)):
                found.append(Comparison(path, read, operator, against, is_quoted))
    handled = asked | (as_number & as_text)
    return tuple(one for one in found if one.path not in handled)


def _sides(node: Node) -> Iterator[tuple[Node, str, tuple[Node, ...]]]:
    match node:
        case Binary("in", left, ListOf(items)):
            yield left, "in", items
        case Binary(operator, left, right) if operator in ("==", "!=", *ORDERINGS):
            yield left, operator, (right,)
            yield right, operator, (left,)


def _is_number(node: Node) -> bool:
    match node:
        case Constant(value):
            return isinstance(value, int | float) and not isinstance(value, bool)
        case Call("double" | "int" | "uint" | "size") | Unary("-"):
            return True
        case Binary("+" | "-" | "*" | "/" | "%", left, right):
            return _is_number(left) or _is_number(right)
    return False


def _text_of(node: Node) -> str:
    return node.value if isinstance(node, Constant) and isinstance(node.value, str) else ""
