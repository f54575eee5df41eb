"""Equality, order and membership."""

import operator
from collections.abc import Callable
from typing import Any

from greenroom.cel.errors import CelError
from greenroom.cel.limits import MAX_STEPS
from greenroom.cel.values import INT_MAX, NUMBERS, Kind, kind_of, stored_key

ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_SIMPLE = frozenset({str, int, float, bool})
_ORDERED = frozenset({"bool", "string", "bytes", "timestamp", "duration"})

# Numbers compare exactly, but for one pair: CEL's conformance suite holds the largest int
# equal to the double that it rounds to.
ROUNDED_PAIR = (INT_MAX, float(INT_MAX))


def _as_compared(left: Any, right: Any) -> tuple[Any, Any]:
    if left in ROUNDED_PAIR and right in ROUNDED_PAIR and float in (type(left), type(right)):
        return float(left), float(right)
    return left, right


def can_order(left: Kind, right: Kind) -> bool:
    return (left in NUMBERS and right in NUMBERS) or (left == right and left in _ORDERED)


def ordered(holds: Callable[[Any, Any], bool], left: Any, right: Any) -> bool:
    if type(left) is type(right) and type(left) in _SIMPLE:
        return holds(left, right)
    left_kind, right_kind = kind_of(left), kind_of(right)
    if not can_order(left_kind, right_kind):
        raise CelError(f"cannot order {left_kind} against {right_kind}")
    return holds(*_as_compared(left, right))


def equal(left: Any, right: Any) -> bool:
    """Values of different types are unequal, except numbers. Data of any depth is fine."""
    if type(left) is type(right) and type(left) in _SIMPLE:
        return bool(left == right)
    pending = [(left, right)]
    steps = 0
    while pending:
        left, right = pending.pop()
        kind, other = kind_of(left), kind_of(right)
        if kind in NUMBERS and other in NUMBERS:
            if left != right and operator.ne(*_as_compared(left, right)):
                return False
        elif kind != other:
            return False
        elif kind in ("list", "map"):
            if len(left) != len(right) or (kind == "map" and left.keys() != right.keys()):
                return False
            steps += len(left)
            if steps > MAX_STEPS:
                raise CelError(f"cannot compare values of more than {MAX_STEPS:,} items")
            if kind == "list":
                pending.extend(zip(left, right, strict=True))
            else:
                pending.extend((left[key], right[key]) for key in left)
        elif left != right:
            return False
    return True


def unequal(left: Any, right: Any) -> bool:
    return not equal(left, right)


def is_in(item: Any, container: Any) -> bool:
    kind = kind_of(container)
    if kind == "map":
        return stored_key(item) in container
    if kind != "list":
        raise CelError(f"'in' needs a list or a map on its right, not {kind}")
    if type(item) is str:
        return item in container
    return any(equal(item, member) for member in container)
