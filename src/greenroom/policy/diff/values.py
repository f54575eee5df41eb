"""The values that stand for all values: each constant, one between and beyond them, one of each
other type, and none. The most telling come first, since examples are made of them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from greenroom.cel.comparing import ROUNDED_PAIR
from greenroom.cel.tree import Call
from greenroom.policy.diff.formulas import (
    ARGS,
    TEAMS,
    Item,
    Mark,
    Path,
    Term,
    Test,
    is_boolean,
)


def distinct(values: Iterable[Any]) -> list[Any]:
    """1, 1.0 and True are three values."""
    return list({repr(value): value for value in values}.values())


def numbers_around(constants: Iterable[Any]) -> list[int | float]:
    numbers = [c for c in constants if isinstance(c, int | float) and type(c) is not bool]
    marks = sorted({int(one) if one == int(one) else one for one in numbers})
    if not marks:
        return []
    found = []
    for low, high in pairwise([*marks, math.floor(marks[-1]) + 2]):
        inside: list[float] = [math.floor(low) + 1]
        if inside[0] >= high:
            inside = [(low + high) / 2, math.nextafter(low, math.inf)]
        found += [low, *[one for one in inside if low < one < high][:1]]
    found.append(math.ceil(marks[0]) - 1)
    if any(mark in ROUNDED_PAIR for mark in marks):
        found += [ROUNDED_PAIR[1], *range(ROUNDED_PAIR[0] - 1, ROUNDED_PAIR[0] + 3)]
    return found


def texts_around(tests: Sequence[Test], other: str) -> list[str]:
    """The constants, then texts that are none of them."""
    marks = [c for test in tests for c in test.constants if type(c) is str]
    while other in marks:
        other += "x"
    if marks and any(test.is_ordering for test in tests):
        return [*marks, other, "", *(mark + end for end in ("x", "\0") for mark in marks)]
    return [*marks, other]


def values_of_path(
    path: Path, tests: Sequence[Test], holds: Sequence[Mark], hints: Sequence[Any]
) -> list[Any]:
    """`holds` are the containers that the paths below it suggest."""
    if isinstance(path[-1], Item) or path[:-1] == TEAMS:
        return [Mark.MISSING, True]
    if path == TEAMS:
        lists = [one for one in hints if type(one) is list and all(type(t) is str for t in one)]
        return [Mark.LIST, *lists]
    if path[:1] != ARGS:
        return distinct(["", *texts_around(tests, "other"), *(h for h in hints if type(h) is str)])
    constants = [constant for test in tests for constant in test.constants]
    texts = texts_around(tests, f"some {path[-1]}")
    numbers = numbers_around(constants)
    truths = [True, False] if any(type(one) is bool for one in constants) else []
    is_text = len(texts) > 1 or not (numbers or truths or holds or hints)
    fitting = [*holds, *numbers, *(texts if is_text else []), *truths, *hints]
    others = [*texts, *([] if numbers else [1]), True, False, None, Mark.LIST, Mark.MAP]
    return distinct([*fitting, Mark.MISSING, *others])


def values_of_term(term: Term, tests: Sequence[Test]) -> list[Any]:
    if is_boolean(term.node):
        return [True, False, Mark.ERROR]
    numbers = numbers_around([0, *(constant for test in tests for constant in test.constants)])
    whole = [one for one in numbers if type(one) is int]
    match term.node.function if isinstance(term.node, Call) else None:
        case "size":
            return [*(one for one in whole if one >= 0), Mark.ERROR]
        case "int":
            return [*whole, Mark.ERROR]
        case "double":
            return [*numbers, math.nan, Mark.ERROR]
    # A list stands for every type that no constant has.
    return [*numbers, math.nan, *texts_around(tests, ""), True, False, None, [], Mark.ERROR]


def assembled(chosen: Mapping[Path, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The arguments, and the caller's fields. A path comes after the one that holds it."""
    args: dict[str, Any] = {}
    caller: dict[str, Any] = {}
    holders: dict[Path, Any] = {ARGS: args, ("caller",): caller}
    for path, value in chosen.items():
        holder, key = holders.get(path[:-1]), path[-1]
        if holder is None or value is Mark.MISSING:
            continue
        if type(holder) is list:
            holder.append(key.value if isinstance(key, Item) else key)
        elif isinstance(key, str):
            if isinstance(value, Mark):
                value = holders[path] = {} if value is Mark.MAP else []
            holder[key] = value
    return args, caller
