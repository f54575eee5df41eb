"""The narrowest allow rule for one call: it holds for that call, and for no other."""

import re
import unicodedata
from collections.abc import Iterator

from greenroom import cel
from greenroom.cel.comparing import ROUNDED_PAIR
from greenroom.cel.limits import MAX_NESTING
from greenroom.cel.values import INT_MAX
from greenroom.core.decision import Action
from greenroom.core.function import Function
from greenroom.core.limits import Limits, setting
from greenroom.core.message import Json
from greenroom.core.names import matches
from greenroom.policy.call import Caller
from greenroom.policy.conditions import check_condition
from greenroom.policy.lint.reads import step_to
from greenroom.policy.lint.wording import is_visible
from greenroom.policy.plan import make_plan
from greenroom.policy.rules import Policy, Rule

_LONGEST_PATTERN = 256
_MOST_BITS = 14_000  # Python writes no longer number as text
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_TOO_DEEP = "its arguments are nested too deeply for a condition"


class NoRuleError(Exception):
    """Why no rule can be offered. It never quotes an argument."""


def exact_rule(function: Function, agent: str, args: dict[str, Json], limits: Limits) -> Rule:
    """In shadow, and without an id. Numbers that are equal by value are the same number."""
    match = _pattern(function.name)
    terms = [*_naming(function, match), f"caller.agent == {cel.literal(agent)}"]
    size = 0
    for term in _pinning_parts("args", args, 0):
        terms.append(term)
        size += len(term)
        if size > limits.condition_bytes:  # the rest may be megabytes
            break
    when = _copyable(" && ".join(terms))
    if len(when.encode()) > limits.condition_bytes:
        most = f"{limits.condition_bytes:,} bytes ({setting('condition_bytes')})"
        raise NoRuleError(f"pinning its arguments takes more than a condition's {most}")
    try:
        check_condition(when, limits)
    except cel.CelSourceError as error:
        raise NoRuleError(f"the condition would be refused: {error.message}") from None
    return Rule(id="", match=match, action=Action.ALLOW, when=when, mode="shadow")


def _pattern(name: str) -> str:
    """With a `*` for what a pattern cannot hold, or a reader could not see."""
    pattern = "".join(c if is_visible(c) else "*" for c in name)
    if len(pattern) > _LONGEST_PATTERN:
        pattern = pattern[: _LONGEST_PATTERN - 1] + "*"
    return re.sub(r"^ +| +$|^$", "*", pattern)


def _naming(function: Function, match: str) -> list[str]:
    """A `*` fits other names too, so the condition then pins the name."""
    if "*" not in match:
        return []
    parts = make_plan(Policy(), [], function, Caller()).fixed["mcp"]["tool"]
    twin = f".{parts['name']}" if function.name == parts["name"] else parts["name"]
    if not parts["target"] and matches(match, twin):
        raise NoRuleError("no pattern or condition tells this function's name from every other")
    return [f"mcp.tool.{key} == {cel.literal(parts[key])}" for key in ("target", "name")]


def _pinning_parts(path: str, value: dict[str, Json] | list[Json], depth: int) -> Iterator[str]:
    if depth > MAX_NESTING:
        raise NoRuleError(_TOO_DEEP)
    yield f"size({path}) == {len(value)}"
    if isinstance(value, dict):
        parts = [(path + step_to(key), item) for key, item in value.items()]
    else:
        parts = [(f"{path}[{index}]", item) for index, item in enumerate(value)]
    for inner, item in parts:
        yield from _pinning(inner, item, depth + 1)


def _pinning(path: str, value: Json, depth: int) -> Iterator[str]:
    if _has_exact_literal(value, depth):
        yield f"{path} == {cel.literal(value)}"
    elif isinstance(value, dict | list):
        yield f"type({path}) == {'map' if isinstance(value, dict) else 'list'}"
        yield from _pinning_parts(path, value, depth)
    elif value == INT_MAX + 1:
        yield f"{path} == {INT_MAX + 1}u"  # as a double, it would equal the largest int too
    elif isinstance(value, int) and value.bit_length() < _MOST_BITS:
        # No double has this value, so only a whole number can be the same.
        yield f"type({path}) == int && string({path}) == '{value}'"
    else:
        raise NoRuleError("a condition cannot spell one of its numbers")


def _has_exact_literal(value: Json, depth: int) -> bool:
    if depth > MAX_NESTING:
        raise NoRuleError(_TOO_DEEP)
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return all(_has_exact_literal(item, depth + 1) for item in items)
    try:
        return isinstance(value, str) or (value not in ROUNDED_PAIR and bool(cel.literal(value)))
    except ValueError:
        return False


def _copyable(source: str) -> str:
    """Escapes what a reader could miss, and what a terminal or a clipboard may change."""
    readable = _NOT_ASCII.sub(lambda c: c[0] if _is_writing(c[0]) else _escape(c), source)
    return (
        readable if unicodedata.is_normalized("NFC", readable) else _NOT_ASCII.sub(_escape, source)
    )


def _is_writing(character: str) -> bool:
    category = unicodedata.category(character)
    return category.startswith(("L", "M", "N", "Sc")) and is_visible(character)


def _escape(found: re.Match[str]) -> str:
    code = ord(found[0])
    return rf"\U{code:08x}" if code > 0xFFFF else rf"\u{code:04x}"
