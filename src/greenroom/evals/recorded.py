"""The checks that are true of a recorded turn, and would catch a change to it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from greenroom.core.job import Record
from greenroom.core.message import Json
from greenroom.core.turns import Turn
from greenroom.evals.stable import Stability
from greenroom.spec.checks import Calls, Check, NeverCalls, NoOtherChanges

Changes: TypeAlias = Callable[[str], bool]  # whether a function changes anything

NO_OTHER_CHANGES = NoOtherChanges(no_other_changes=True)


class Change(NamedTuple):
    """A changing call that succeeded."""

    function: str
    arguments: dict[str, Json]
    stable: dict[str, Json]  # the part of the arguments to check

    def checked_as(self, stable: dict[str, Json]) -> "Change":
        """The same call with other values in its stable part, such as placeholders."""
        return Change(self.function, _overlaid(self.arguments, stable), stable)

    def left_out(self) -> list[str]:
        """What is not checked, as `note` or `items[].note`."""
        return [path.removeprefix(".") for path in _missing(self.arguments, self.stable)]


def changes_by_turn(
    records: Sequence[Record], conversation: Sequence[Turn], changes: Changes
) -> dict[int, list[Change]]:
    """By turn number, for the turns that changed something."""
    stability = Stability(tool for record in records for tool in record.content.tools)
    for record in records:
        stability.said(*(m.text for m in record.content.messages if m.role == "system"))
    for message in conversation[0].history:
        if message.role == "user":
            stability.user_said(message.text)
        else:
            stability.said(message.text, *(call.arguments for call in message.calls))
    made: dict[int, list[Change]] = {}
    for turn in conversation:
        stability.user_said(turn.input)
        for call in turn.calls:
            if changes(call.name) and call.succeeded:
                arguments = call.arguments if isinstance(call.arguments, dict) else {}
                change = Change(call.name, arguments, stability.arguments_of(call))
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
    for function, _, stable in made:
        shape = _shape(stable)
        if (function, shape) not in counts:
            others = (other.arguments for other in by_function[function])
            counts[function, shape] = Counter(_values_of(other, stable) for other in others)
        values = _values_of(stable, stable)
        if (function, values) not in checks:
            named = {"with": stable} if stable else {}
            check = {"calls": function, **named, "times": counts[function, shape][values]}
            checks[function, values] = Calls.model_validate(check)
    return [*checks.values(), NO_OTHER_CHANGES]


def asks_first_checks(turn: Turn, made_next: Iterable[Change]) -> list[Check]:
    attempted = {call.name for call in turn.calls}
    functions = dict.fromkeys(change.function for change in made_next)
    held_back = [NeverCalls(never_calls=name) for name in functions if name not in attempted]
    return [*held_back, NO_OTHER_CHANGES]


def look_ups(turn: Turn, changes: Changes) -> list[str]:
    """The functions of the turn's reads that did not fail, once for each call."""
    return [call.name for call in turn.calls if call.succeeded and not changes(call.name)]


def look_up_checks(turn: Turn, changes: Changes) -> list[Check]:
    functions = dict.fromkeys(look_ups(turn, changes))
    return [*(Calls(calls=name) for name in functions), NO_OTHER_CHANGES]


def _shape(value: Json) -> Hashable:
    """Equal for two checks that look at the same places."""
    if isinstance(value, dict):
        return frozenset((key, _shape(item)) for key, item in value.items())
    return tuple(map(_shape, value)) if isinstance(value, list) else None


def _values_of(value: Json, named: Json) -> Hashable:
    """What `with: named` sees of a value. Equal where JSON is: 1 is 1.0, but is not true."""
    if isinstance(value, dict) and isinstance(named, dict):
        shared = (key for key in named if key in value)
        return frozenset((key, _values_of(value[key], named[key])) for key in shared)
    if isinstance(value, list) and isinstance(named, list) and len(value) == len(named):
        return ("list", *map(_values_of, value, named))
    return "unlike" if isinstance(value, dict | list) else (isinstance(value, bool), value)


def _overlaid(whole: Json, part: Json) -> Json:
    if isinstance(whole, dict) and isinstance(part, dict):
        return whole | {key: _overlaid(whole.get(key), item) for key, item in part.items()}
    if isinstance(whole, list) and isinstance(part, list):
        return list(map(_overlaid, whole, part))
    return part


def _missing(whole: Json, part: Json, path: str = "") -> Iterator[str]:
    if isinstance(whole, dict):
        for key, item in whole.items():
            place = f"{path}.{key}"
            yield from _missing(item, part[key], place) if key in part else [place]
    elif isinstance(whole, list):
        for item, kept in zip(whole, part, strict=True):
            yield from _missing(item, kept, f"{path}[]")
