"""Finds what can never work, whatever the data. It lets pass all that might."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from greenroom.cel.analysis import children, constant_text, path_of
from greenroom.cel.arithmetic import ARITHMETIC, conversion_advice
from greenroom.cel.call_checks import call_type, check_name, result_of
from greenroom.cel.comparing import ORDERINGS, can_order
from greenroom.cel.errors import CelSourceError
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
from greenroom.cel.types import BOOL, DYN, Type, common, list_of
from greenroom.cel.values import KEYS, NUMBERS, TYPE_NAMES, Kind, kind_of
from greenroom.core.diagnostic import did_you_mean

Known: TypeAlias = Mapping[str, Type]
_MAX_LISTED = 12


def check(tree: Node, variables: Known) -> Type:
    """The type of the result, DYN where unknown. Raises CelSourceError at the first mistake."""
    path = path_of(tree)
    if path and path[0] not in variables and ".".join(path) in TYPE_NAMES:
        return Type("type")
    return _RULES[type(tree)](tree, variables)


def _offer(name: str, known: Mapping[str, Type], what: str) -> str | None:
    listed = f"the {what} are {', '.join(sorted(known))}" if 0 < len(known) <= _MAX_LISTED else None
    return did_you_mean(name, known) or listed


def _name(node: Name, variables: Known) -> Type:
    if node.name in variables:
        return variables[node.name]
    fix = _offer(node.name, variables, "variables")
    raise CelSourceError(f"unknown variable {node.name!r}", node.start, fix)


def _field(operand: Node, owner: Type, field: str, offset: int) -> Type:
    shown = ".".join(path_of(operand) or ("this value",))
    if owner.kind not in ("map", "dyn"):
        fix = "write size(...)" if field in ("length", "size") else None
        raise CelSourceError(f"{shown} is {owner}, so it has no field {field!r}", offset, fix)
    if owner.fields is None:
        return owner.item or DYN
    fields = dict(owner.fields)
    if field not in fields:
        fix = _offer(field, fields, "fields")
        raise CelSourceError(f"{shown} has no field {field!r}", offset, fix)
    return fields[field]


def _select(node: Select | Has, variables: Known) -> Type:
    end = node.end - 1 if isinstance(node, Has) else node.end
    offset = max(end - len(node.field), node.start)
    found = _field(node.operand, check(node.operand, variables), node.field, offset)
    return BOOL if isinstance(node, Has) else found


def _index(node: Index, variables: Known) -> Type:
    owner, key = check(node.operand, variables), check(node.key, variables)
    if owner.kind == "map" and (field := constant_text(node.key)) is not None:
        return _field(node.operand, owner, field, node.key.start)
    if owner.kind == "list":
        fits = key.kind in NUMBERS or key == DYN
    else:
        fits = owner.kind in ("map", "dyn") and _can_equal(owner.key or DYN, key)
    if not fits:
        raise CelSourceError(f"cannot index {owner} with {key}", node.key.start)
    return owner.item or DYN


def _need_bool(what: str, node: Node, variables: Known) -> Type:
    found = check(node, variables)
    if found not in (BOOL, DYN):
        fix = "compare it with something"
        raise CelSourceError(f"{what} needs true or false, not {found}", node.start, fix)
    return BOOL


def _unary(node: Unary, variables: Known) -> Type:
    if node.operator == "!":
        return _need_bool("'!'", node.operand, variables)
    found = check(node.operand, variables)
    if found.kind not in ("int", "double", "dyn"):
        raise CelSourceError(f"cannot apply '-' to {found}", node.start)
    return found


def _can_equal(left: Type, right: Type) -> bool:
    """A value of any declared type may turn out null."""
    kinds = {left.kind, right.kind}
    return len(kinds) == 1 or kinds <= NUMBERS or "dyn" in kinds or "null" in kinds


def _can_order(left: Kind, right: Kind) -> bool:
    known = [kind for kind in (left, right) if kind != "dyn"]
    return not known or can_order(known[0], known[-1])


def _binary(node: Binary, variables: Known) -> Type:
    symbol, at = node.operator, node.start
    if symbol in ("&&", "||"):
        _need_bool(f"'{symbol}'", node.left, variables)
        return _need_bool(f"'{symbol}'", node.right, variables)
    left, right = check(node.left, variables), check(node.right, variables)
    if symbol in ARITHMETIC:
        return _arithmetic(node, left, right)
    if symbol in ORDERINGS:
        if not _can_order(left.kind, right.kind):
            chained = isinstance(node.left, Binary) and node.left.operator in ORDERINGS
            fix = "write a < b && b < c" if chained else None
            raise CelSourceError(f"cannot order {left} against {right}", at, fix)
        return BOOL
    if symbol == "in":
        right = _members("'in'", node.right, right)
    if not _can_equal(left, right):
        raise CelSourceError(f"{left} never equals {right}", at)
    return BOOL


def _arithmetic(node: Binary, left: Type, right: Type) -> Type:
    result = result_of(ARITHMETIC[node.operator], (left.kind, right.kind))
    if result is None:
        fix = conversion_advice(node.operator, left.kind, right.kind)
        message = f"cannot apply '{node.operator}' to {left} and {right}"
        raise CelSourceError(message, node.start, fix)
    if result.kind == "list":
        return list_of(common([left.item or DYN, right.item or DYN]))
    return result


def _members(what: str, node: Node, container: Type) -> Type:
    if container.kind not in ("list", "map", "dyn"):
        fix = "write a.contains('text')" if container.kind == "string" and what == "'in'" else None
        raise CelSourceError(f"{what} needs a list or a map, not {container}", node.start, fix)
    return (container.item if container.kind == "list" else container.key) or DYN


def _conditional(node: Conditional, variables: Known) -> Type:
    _need_bool("'?'", node.test, variables)
    return common([check(node.then, variables), check(node.otherwise, variables)])


def _map(node: MapOf, variables: Known) -> Type:
    keys, values = [], []
    for key, value in node.entries:
        keys.append(check(key, variables))
        if keys[-1].kind not in KEYS and keys[-1] != DYN:
            raise CelSourceError(f"a map's key cannot be {keys[-1]}", key.start)
        values.append(check(value, variables))
    return Type("map", common(values), common(keys))


def _macro(node: Macro, variables: Known) -> Type:
    what = f"{node.name}()"
    item = _members(what, node.over, check(node.over, variables))
    inside = {**variables, node.variable: item}
    if node.only is not None:
        _need_bool(what, node.only, inside)
    if node.name == "map":
        return list_of(check(node.body, inside))
    _need_bool(what, node.body, inside)
    return list_of(item) if node.name == "filter" else BOOL


def _types_below(node: Node, variables: Known) -> list[Type]:
    return [check(child, variables) for child in children(node)]


def _call(node: Call, variables: Known) -> Type:
    check_name(node)
    return call_type(node, _types_below(node, variables))


_RULES: dict[type, Callable[[Any, Known], Type]] = {
    Constant: lambda node, variables: Type(kind_of(node.value)),
    Name: _name,
    Select: _select,
    Has: _select,
    Index: _index,
    Call: _call,
    Unary: _unary,
    Binary: _binary,
    Conditional: _conditional,
    ListOf: lambda node, variables: list_of(common(_types_below(node, variables))),
    MapOf: _map,
    Macro: _macro,
}
