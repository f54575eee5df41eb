"""From a tree, or a value, back to source text."""

import math
import re
import sys
from typing import Any

from greenroom.cel.analysis import terms_of
from greenroom.cel.errors import CelError
from greenroom.cel.limits import MAX_NESTING
from greenroom.cel.parser import PRECEDENCE
from greenroom.cel.tokens import KEYWORDS, QUOTED_FIELD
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
    Name,
    Node,
    Select,
    Unary,
)
from greenroom.cel.values import INT_MAX, INT_MIN, UINT_MAX, keys_of, kind_of

_CHOICE, _SIGN, _MEMBER = 0, 6, 7  # precedence, below and above the binary operators
_ESCAPES = {"\\": r"\\", "'": r"\'", "\n": r"\n", "\r": r"\r", "\t": r"\t"}


def literal(value: Any) -> str:
    """Source that equals a JSON value exactly. Raises ValueError where CEL has none."""
    try:
        return _literal(value, 0)
    except CelError as error:
        raise ValueError(str(error)) from None


def _literal(value: Any, depth: int) -> str:
    if depth > MAX_NESTING:
        raise ValueError(f"the value is nested more than {MAX_NESTING} deep")
    match kind := kind_of(value):
        case "null":
            return "null"
        case "bool":
            return "true" if value else "false"
        case "int" if INT_MIN <= value <= INT_MAX:
            return f"{value:d}"
        case "int" | "uint":
            return _large(value)
        case "double" if math.isfinite(value):
            return repr(value)
        case "string":
            return "'" + "".join(map(_character, value)) + "'"
        case "bytes":
            return "b'" + "".join(map(_byte, value)) + "'"
        case "list":
            return "[" + ", ".join([_literal(item, depth + 1) for item in value]) + "]"
        case "map":
            pairs = zip(keys_of(value), value.values(), strict=True)
            entries = [f"{_literal(k, depth + 1)}: {_literal(v, depth + 1)}" for k, v in pairs]
            return "{" + ", ".join(entries) + "}"
    raise ValueError(f"CEL has no literal for this {kind}")


def _large(number: int) -> str:
    if 0 <= number <= UINT_MAX:
        return f"{number:d}u"
    if abs(number) <= sys.float_info.max and float(number) == number:
        return repr(float(number))
    raise ValueError("CEL has no literal for a whole number this large")


def _character(character: str) -> str:
    if character.isprintable() or character in _ESCAPES:
        return _ESCAPES.get(character, character)
    code = ord(character)
    return rf"\U{code:08x}" if code > 0xFFFF or 0xD800 <= code <= 0xDFFF else rf"\u{code:04x}"


def _byte(code: int) -> str:
    return _character(chr(code)) if 0x20 <= code < 0x7F else rf"\x{code:02x}"


def unparse(node: Node) -> str:
    """Canonical text, with only the brackets that it needs."""
    match node:
        case Constant():
            return literal(node.value)
        case Name():
            return node.name
        case Select() | Has():
            return _field(node)
        case Index():
            return f"{_at_least(_MEMBER, node.operand)}[{unparse(node.key)}]"
        case Call():
            return _call(node.target, node.function, *node.arguments)
        case Macro():
            bodies = [node.body] if node.only is None else [node.only, node.body]
            return _call(node.over, node.name, Name(node.variable), *bodies)
        case Unary():
            return _unary(node)
        case Binary():
            return _binary(node)
        case Conditional():
            test, then = _at_least(1, node.test), _at_least(1, node.then)
            return f"{test} ? {then} : {unparse(node.otherwise)}"
        case ListOf():
            return "[" + ", ".join(map(unparse, node.items)) + "]"
        case MapOf():
            return "{" + ", ".join([f"{unparse(k)}: {unparse(v)}" for k, v in node.entries]) + "}"


def _at_least(level: int, node: Node) -> str:
    match node:
        case Conditional():
            own = _CHOICE
        case Binary():
            own = PRECEDENCE[node.operator]
        case Unary():
            own = _SIGN
        case _:
            own = _MEMBER
    return unparse(node) if own >= level else f"({unparse(node)})"


def _field(node: Select | Has) -> str:
    operand, field = _at_least(_MEMBER, node.operand), node.field
    if field.isascii() and field.isidentifier() and field not in (*KEYWORDS, "in"):
        text = f"{operand}.{field}"
    elif re.fullmatch(QUOTED_FIELD, field):
        text = f"{operand}.`{field}`"
    elif isinstance(node, Has):
        return f"({literal(field)} in {operand})"
    else:
        text = f"{operand}[{literal(field)}]"
    return f"has({text})" if isinstance(node, Has) else text


def _call(target: Node | None, name: str, *arguments: Node) -> str:
    before = "" if target is None else f"{_at_least(_MEMBER, target)}."
    return f"{before}{name}({', '.join(map(unparse, arguments))})"


def _unary(node: Unary) -> str:
    operand = _at_least(_SIGN, node.operand)
    if node.operator == "-" and operand[0].isdigit():
        return f"-({operand})"  # or the sign would become part of the number
    return node.operator + operand


def _binary(node: Binary) -> str:
    level = PRECEDENCE[node.operator]
    if node.operator in ("&&", "||"):
        terms = [_at_least(level, term) for term in terms_of(node, node.operator)]
    else:
        terms = [_at_least(level, node.left), _at_least(level + 1, node.right)]
    return f" {node.operator} ".join(terms)
