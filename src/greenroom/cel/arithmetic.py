"""`+ - * / %` and the minus sign, by the types of their operands."""

import math
import operator
from collections.abc import Callable
from typing import Any

from greenroom.cel.errors import CelError
from greenroom.cel.limits import check_size
from greenroom.cel.signatures import Overload, Overloads
from greenroom.cel.times import checked_duration, checked_timestamp
from greenroom.cel.values import NUMBERS, Kind, checked_int, checked_uint, kind_of


def _quotient(left: int, right: int) -> int:
    """Rounds toward zero, where Python rounds down."""
    if right == 0:
        raise CelError("division by zero")
    whole = abs(left) // abs(right)
    return whole if (left < 0) == (right < 0) else -whole


def _remainder(left: int, right: int) -> int:
    return left - right * _quotient(left, right)


def _divide(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


def _concatenate(left: Any, right: Any) -> Any:
    check_size(len(left) + len(right))
    return [*left, *right] if isinstance(left, list | tuple) else left + right


def _whole(kind: Kind, combine: Callable[[int, int], int]) -> Overload:
    checked = checked_int if kind == "int" else checked_uint
    return Overload(kind, lambda left, right: checked(combine(left, right)))


def _timed(kind: Kind, combine: Callable[[int, int], int]) -> Overload:
    checked = checked_timestamp if kind == "timestamp" else checked_duration
    return Overload(kind, lambda left, right: checked(combine(left.nanos, right.nanos)))


def _on_whole_numbers(combine: Callable[[int, int], int]) -> Overloads:
    return {("int", "int"): _whole("int", combine), ("uint", "uint"): _whole("uint", combine)}


ARITHMETIC: dict[str, Overloads] = {
    "+": {
        **_on_whole_numbers(operator.add),
        ("double", "double"): Overload("double", operator.add),
        ("string", "string"): Overload("string", _concatenate),
        ("bytes", "bytes"): Overload("bytes", _concatenate),
        ("list", "list"): Overload("list", _concatenate),
        ("timestamp", "duration"): _timed("timestamp", operator.add),
        ("duration", "timestamp"): _timed("timestamp", operator.add),
        ("duration", "duration"): _timed("duration", operator.add),
    },
    "-": {
        **_on_whole_numbers(operator.sub),
        ("double", "double"): Overload("double", operator.sub),
        ("timestamp", "duration"): _timed("timestamp", operator.sub),
        ("timestamp", "timestamp"): _timed("duration", operator.sub),
        ("duration", "duration"): _timed("duration", operator.sub),
    },
    "*": {
        **_on_whole_numbers(operator.mul),
        ("double", "double"): Overload("double", operator.mul),
    },
    "/": {**_on_whole_numbers(_quotient), ("double", "double"): Overload("double", _divide)},
    "%": _on_whole_numbers(_remainder),
}


def conversion_advice(symbol: str, left: Kind, right: Kind) -> str | None:
    if left in NUMBERS and right in NUMBERS:
        return f"convert both sides with {'int' if symbol == '%' else 'double'}()"
    if symbol == "+" and "string" in (left, right) and NUMBERS & {left, right}:
        return "convert one side with string() or double()"
    return None


def calculate(symbol: str, left: Any, right: Any) -> Any:
    kinds = kind_of(left), kind_of(right)
    if overload := ARITHMETIC[symbol].get(kinds):
        return overload.run(left, right)
    problem = f"cannot apply '{symbol}' to {kinds[0]} and {kinds[1]}"
    advice = conversion_advice(symbol, *kinds)
    raise CelError(f"{problem}; {advice}" if advice else problem)


def negate(value: Any) -> Any:
    kind = kind_of(value)
    if kind == "int":
        return checked_int(-value)
    if kind == "double":
        return -value
    raise CelError(f"cannot apply '-' to {kind}")
