"""What the draft does otherwise than the baseline, beyond what each varies by itself."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple, get_args

from greenroom.core.figures import count
from greenroom.core.message import Json
from greenroom.evals.comparing.report import Behaviour, Run, Shift

_WORDS: dict[Shift, str] = {
    "dropped": "`{name}` is no longer called",
    "added": "`{name}` is now called",
    "attempted": "`{name}`, a change with no recorded result, is now attempted",
    "arguments": "`{name}` is called with another `{argument}`",
    "more": "`{name}` is called more often",
    "fewer": "`{name}` is called less often",
    "status": "The job now ends as {name}",
}
_MOST_WORDS = 4  # longer text is prose, which a model words anew each time


class Shifted(NamedTuple):
    kind: Shift
    name: str
    argument: str = ""

    @property
    def text(self) -> str:
        return _WORDS[self.kind].format(name=self.name, argument=self.argument)


def shifts(before: Sequence[Run], after: Sequence[Run]) -> list[Shifted]:
    """Of one case: what most runs of one side do, and no run of the other."""
    before, after = ([run for run in runs if run.calls is not None] for runs in (before, after))
    if not before or not after:
        return []
    was, now = [Counter(run.path) for run in before], [Counter(run.path) for run in after]
    found = []
    for name in sorted({name for calls in was + now for name in calls}):
        kind = _in_number([calls[name] for calls in was], [calls[name] for calls in now])
        if kind == "added" and _is_attempted(name, after):
            kind = "attempted"
        if kind:
            found.append(Shifted(kind, name))
        else:
            found += (Shifted("arguments", name, one) for one in _arguments(name, before, after))
    status, times = Counter(run.status for run in after).most_common(1)[0]
    if status and 2 * times > len(after) and all(run.status != status for run in before):
        found.append(Shifted("status", status))
    return found


def over_cases(by_case: Mapping[str, Sequence[Shifted]]) -> list[Behaviour]:
    """The commonest first."""
    cases: dict[Shifted, list[str]] = defaultdict(list)
    for case, found in by_case.items():
        for one in found:
            cases[one].append(case)
    kinds, among = get_args(Shift), count(len(by_case), "case")
    ordered = sorted(cases, key=lambda one: (-len(cases[one]), kinds.index(one.kind), one))
    return [
        Behaviour(one.kind, one.name, cases[one], f"{one.text} in {len(cases[one]):,} of {among}")
        for one in ordered
    ]


def _in_number(was: list[int], now: list[int]) -> Shift | None:
    if not any(now):
        return "dropped" if 2 * sum(map(bool, was)) > len(was) else None
    if not any(was):
        return "added" if 2 * sum(map(bool, now)) > len(now) else None
    return "more" if min(now) > max(was) else "fewer" if max(now) < min(was) else None


def _is_attempted(name: str, runs: Sequence[Run]) -> bool:
    return any(call.attempted for run in runs for call in run.calls or () if call.function == name)


def _arguments(name: str, before: Sequence[Run], after: Sequence[Run]) -> Iterator[str]:
    """Those that the baseline always gives alike, and the draft never so."""
    was, now = _given(name, before), _given(name, after)
    if was and now:
        for argument in sorted({argument for given in was + now for argument in given}):
            usual = was[0].get(argument)
            is_steady = all(given.get(argument) == usual for given in was)
            if is_steady and all(given.get(argument) != usual for given in now):
                yield argument


def _given(name: str, runs: Sequence[Run]) -> list[dict[str, Counter[Hashable]]]:
    """For each run that called it, the values of each argument."""
    found = []
    for run in runs:
        calls = [call.arguments for call in run.calls or () if call.function == name]
        values: dict[str, Counter[Hashable]] = defaultdict(Counter)
        for arguments in calls:
            for argument, value in arguments.items() if isinstance(arguments, dict) else ():
                values[argument][_compared(value)] += 1
        found += [dict(values)] if calls else []
    return found


def _compared(value: Json) -> Hashable:
    """Equal where JSON is (1 is 1.0, but is not true), with all prose alike."""
    if isinstance(value, dict):
        return frozenset((key, _compared(item)) for key, item in value.items())
    if isinstance(value, list):
        return ("list", *map(_compared, value))
    if isinstance(value, str) and len(value.split(maxsplit=_MOST_WORDS)) > _MOST_WORDS:
        return "prose"
    return (isinstance(value, bool), value)
