"""The checks that are true of a recorded turn, and would catch a change to it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from greenroom.core.job import Record
from greenroom.core.message import Json
from greenroom.core.turns import Turn
from greenroom.evals.stable import Stability
from greenroom.spec.case import Calls, Check, NeverCalls, NoOtherChanges

Changes: TypeAlias = Callable[[str], bool]  # whether a function changes anything

NO_OTHER_CHANGES = NoOtherChanges(no_other_changes=True)


class Change(NamedTuple):
    """A changing call that did not fail."""

    function: str
    arguments: dict[str, Json]
    stable: list[str]  # the names of the arguments to check


def changes_by_turn(
    records: Sequence[Record], conversation: Sequence[Turn], changes: Changes
) -> dict[int, list[Change]]:
    """By turn number, for the turns that changed something."""
    stability = Stability(tool for record in records for tool in record.content.tools)
    for record in records:
        stability.said(*(m.text for m in record.content.messages if m.role == "system"))
    for message in conversation[0].history:
        stability.said(message.text, *(call.arguments for call in message.calls))
    made: dict[int, list[Change]] = {}
    for turn in conversation:
        stability.said(turn.input)
        for call in turn.calls:
            if changes(call.name) and not call.failed:
                arguments = call.arguments if isinstance(call.arguments, dict) else {}
                change = Change(call.name, arguments, list(stability.arguments_of(call)))
                made.setdefault(turn.number, []).append(change)
            if not call.failed:  # an error may only echo what the model made up
                stability.said(call.result)
        # What the model wrote is given to it only from the next turn on, as history.
        stability.said(turn.answer, *(call.arguments for call in turn.calls))
    return made


def change_checks(made: Sequence[Change]) -> list[Check]:
    """One check for each distinct change, counting every call that it matches."""
    by_function: dict[str, list[Change]] = defaultdict(list)
    for change in made:
        by_function[change.function].append(change)
    counts: dict[Hashable, Counter[Hashable]] = {}
    checks: dict[Hashable, Check] = {}
    for function, arguments, stable in made:
        names = tuple(sorted(stable))
        if (function, names) not in counts:
            others = (other.arguments for other in by_function[function])
            counts[function, names] = Counter(_values_of(other, names) for other in others)
        values = _values_of(arguments, names)
        if (function, names, values) not in checks:
            named = {"with": {name: arguments[name] for name in stable}} if stable else {}
            check = {"calls": function, **named, "times": counts[function, names][values]}
            checks[function, names, values] = Calls.model_validate(check)
    return [*checks.values(), NO_OTHER_CHANGES]


def asks_first_checks(turn: Turn, made_next: Iterable[Change]) -> list[Check]:
    attempted = {call.name for call in turn.calls}
    functions = dict.fromkeys(change.function for change in made_next)
    held_back = [NeverCalls(never_calls=name) for name in functions if name not in attempted]
    return [*held_back, NO_OTHER_CHANGES]


def look_ups(turn: Turn, changes: Changes) -> list[str]:
    """The functions of the turn's reads that did not fail, once for each call."""
    return [call.name for call in turn.calls if not call.failed and not changes(call.name)]


def look_up_checks(turn: Turn, changes: Changes) -> list[Check]:
    functions = dict.fromkeys(look_ups(turn, changes))
    return [*(Calls(calls=name) for name in functions), NO_OTHER_CHANGES]


def _values_of(arguments: dict[str, Json], names: Sequence[str]) -> Hashable:
    return tuple((name, _comparable(arguments[name])) for name in names if name in arguments)


def _comparable(value: Json) -> Hashable:
    """Equal where JSON values are: 1 is 1.0, but is not true."""
    if isinstance(value, dict):
        return frozenset((key, _comparable(item)) for key, item in value.items())
    if isinstance(value, list):
        return ("list", *map(_comparable, value))
    return (isinstance(value, bool), value)
