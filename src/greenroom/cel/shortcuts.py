"""Quick forms of the tests that policies are made of: a value against a constant.

Each answers at once for the types that it expects, and hands any other to the general rule.
"""

import operator
from collections.abc import Callable
from typing import Any

from greenroom.cel.comparing import ORDERINGS, ROUNDED_PAIR, is_in
from greenroom.cel.signatures import Overloads, Program, Variables
from greenroom.cel.values import kind_of

_SCALARS: frozenset[type] = frozenset({str, int, float, bool, type(None)})
_NUMBERS: frozenset[type] = frozenset({int, float})
_JSON_KINDS = {base: (kind_of(base()),) for base in (str, int, float, list, dict)}
COMPARISONS = {**ORDERINGS, "==": operator.eq, "!=": operator.ne}


def is_plain(constant: Any) -> bool:
    """Whether Python compares it as CEL does, with values of its own sort."""
    return type(constant) in _SCALARS and constant not in ROUNDED_PAIR


def compared(
    symbol: str, left: Program, constant: Any, general: Callable[[Any, Any], Any]
) -> Program:
    if not is_plain(constant) or (constant is None and symbol in ORDERINGS):
        alike: frozenset[type] = frozenset()
    elif type(constant) in (str, type(None)) and symbol not in ORDERINGS:
        alike = _SCALARS
    else:
        alike = _NUMBERS if type(constant) in _NUMBERS else frozenset({type(constant)})
    return with_constant(left, constant, alike, COMPARISONS[symbol], general)


def with_constant(
    left: Program,
    constant: Any,
    expected: frozenset[type],
    quick: Callable[[Any, Any], Any],
    general: Callable[[Any, Any], Any],
) -> Program:
    def run(variables: Variables) -> Any:
        value = left(variables)
        if type(value) in expected:
            return quick(value, constant)
        return general(value, constant)

    return run


def among(left: Program, constants: list[Any]) -> Program:
    """Membership in a list of plain constants."""
    # A set takes True for 1, so bools go the general way.
    members = frozenset(c for c in constants if type(c) is not bool)
    expected = _SCALARS - {bool}

    def run(variables: Variables) -> bool:
        value = left(variables)
        if type(value) in expected:
            return value in members
        return is_in(value, constants)

    return run


def by_type(operand: Program, overloads: Overloads, general: Callable[[Any], Any]) -> Program:
    """A function of one value, as in `double(args.amount)`."""
    quick: dict[type, Callable[[Any], Any]] = {
        python_type: overloads[kinds].run
        for python_type, kinds in _JSON_KINDS.items()
        if kinds in overloads
    }

    def run(variables: Variables) -> Any:
        value = operand(variables)
        return quick.get(type(value), general)(value)

    return run
