"""The actual path against the expected one: `+` is a call too many, `-` one that is missing."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby

from greenroom.core.message import Json
from greenroom.core.phrasing import brief
from greenroom.evals.checks.observed import Made

_CONTEXT = 2  # lines on each side of a fold
_MOST_LINES = 24


def path_diff(
    calls: Sequence[Made],
    extra: Collection[int] = (),
    missing: Mapping[int, Sequence[str]] | None = None,
) -> tuple[str, ...]:
    """`missing` holds the lines that belong before the call at a position, or at the end."""
    marked, lines = set(extra), []
    for position in range(len(calls) + 1):
        lines += [f"- {line}" for line in (missing or {}).get(position, ())]
        if position < len(calls):
            call, is_extra = calls[position], position in marked
            line = f"+ {call_line(call.name, call.arguments)}" if is_extra else f"  {_name(call)}"
            lines.append(line + _outcome(call))
    folded = list(_folded(lines))
    if len(folded) > _MOST_LINES:
        folded[_MOST_LINES - 1 :] = ["  … and more"]
    return tuple(folded)


def call_line(name: str, arguments: Json = None) -> str:
    name = name if name.isprintable() else brief(name)
    return f"{name} {brief(arguments, 120)}" if arguments else name


def _name(call: Made) -> str:
    return call_line(call.name)


def _outcome(call: Made) -> str:
    if call.step.gated is not None and not call.step.gated.ran:
        return " (not run)"
    return " (failed)" if call.step.failed else ""


def _folded(lines: Sequence[str]) -> Iterator[str]:
    for mark, group in groupby(lines, key=lambda line: line[:2]):
        run = list(group)
        hidden = len(run) - 2 * _CONTEXT
        if hidden > 1:
            run[_CONTEXT:-_CONTEXT] = [f"{mark}… {hidden:,} more calls"]
        yield from run
