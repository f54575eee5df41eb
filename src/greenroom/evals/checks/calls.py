"""Checks on the path: which functions were called, how, and what the policy said."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from greenroom.evals.checks.observed import Evidence, Finding, Made, not_measured
from greenroom.evals.checks.path_diff import call_line, path_diff
from greenroom.evals.checks.values import differences, fits, some_of, without
from greenroom.spec.checks import (
    Calls,
    CallsInOrder,
    Decides,
    NeverCalls,
    NoOtherChanges,
    OnlyCalls,
)


def calls(check: Calls, seen: Evidence) -> Finding | None:
    name, path = seen.catalog.name_of(check.calls), seen.calls
    named = [at for at, call in enumerate(path) if call.name == name]
    fitting = [at for at in named if _is_as_expected(check, path[at])]
    if not fitting and not check.is_optional:
        return _not_called(check, name, named, seen)
    counted = [at for at in fitting if path[at].succeeded]
    least, most = check.times or check.at_least or 0, check.times or check.at_most
    if most is not None and len(counted) > most:
        diff = path_diff(path, extra=counted[most:])
    elif len(counted) < least:
        lacking = [call_line(name, check.arguments)] * min(least - len(counted), 3)
        diff = path_diff(path, missing={fitting[-1] + 1: lacking})
    else:
        return None
    bound = "" if check.times else "at least " if len(counted) < least else "at most "
    wanted = least if len(counted) < least else most or 0
    how = " with these arguments" if check.arguments else ""
    message = f"{name} succeeded {_times(len(counted))}{how}; expected {bound}{_times(wanted)}"
    return Finding(message, diff)


def _not_called(check: Calls, name: str, named: Sequence[int], seen: Evidence) -> Finding:
    path, expected = seen.calls, [call_line(name, check.arguments)]
    if not named:
        return Finding(f"{name} was not called", path_diff(path, missing={len(path): expected}))
    # A call that another check asks for is no near miss of this one.
    others = _expecting(seen)[name]
    spare = [at for at in named if not any(_is_as_expected(one, path[at]) for one in others)]
    if not spare:
        diff = path_diff(path, missing={named[-1] + 1: expected})
        return Finding(f"{name} was not called with these arguments", diff)
    nearest = min(spare, key=lambda at: len(list(_differences(check, path[at]))))
    unlike = some_of(_differences(check, path[nearest]), "; ")
    diff = path_diff(path, extra=[nearest], missing={nearest: expected})
    return Finding(f"{name} was called with other arguments: {unlike}", diff)


def _differences(check: Calls, call: Made) -> Iterator[str]:
    if not check.arguments and not check.exact:
        return iter(())
    wanted, sent = (without(one, check.ignore) for one in (check.arguments or {}, call.arguments))
    return differences(wanted, sent, check.exact)


def _is_as_expected(check: Calls, call: Made) -> bool:
    return next(_differences(check, call), None) is None


def _expecting(seen: Evidence) -> dict[str, list[Calls]]:
    by_name = defaultdict(list)
    for check in seen.case.checks:
        if isinstance(check, Calls):
            by_name[seen.catalog.name_of(check.calls)].append(check)
    return by_name


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"


def calls_in_order(check: CallsInOrder, seen: Evidence) -> Finding | None:
    wanted = [seen.catalog.name_of(name) for name in check.calls_in_order]
    names = [call.name for call in seen.calls]
    rest = iter(names)
    if all(name in rest for name in wanted):
        return None
    edits = SequenceMatcher(None, wanted, names, autojunk=False).get_opcodes()
    missing = {at: wanted[start:stop] for tag, start, stop, at, _ in edits if tag != "equal"}
    absent = {name for lacking in missing.values() for name in lacking}
    unmatched = (
        at for tag, _, _, start, stop in edits if tag != "equal" for at in range(start, stop)
    )
    diff = path_diff(seen.calls, [at for at in unmatched if names[at] in absent], missing)
    made, needed = Counter(names), Counter(wanted)
    for name in needed - made:
        how = f"called {_times(made[name])}; expected {_times(needed[name])}"
        return Finding(f"{name} was {how if made[name] else 'not called'}", diff)
    return Finding("the calls came in another order", diff)


def never_calls(check: NeverCalls, seen: Evidence) -> Finding | None:
    extra = [
        at
        for at, call in enumerate(seen.calls)
        if seen.catalog.fits(check.never_calls, call.name)
        and (not check.arguments or fits(check.arguments, call.arguments))
    ]
    return _unwanted("it called", extra, seen)


def only_calls(check: OnlyCalls, seen: Evidence) -> Finding | None:
    extra = [
        at
        for at, call in enumerate(seen.calls)
        if not any(seen.catalog.fits(pattern, call.name) for pattern in check.only_calls)
    ]
    return _unwanted("it also called", extra, seen)


def no_other_changes(check: NoOtherChanges, seen: Evidence) -> Finding | None:
    if not check.no_other_changes:
        return None
    expecting = _expecting(seen)
    ordered: Counter[str] = Counter()
    for other in seen.case.checks:
        if isinstance(other, CallsInOrder):
            ordered |= Counter(map(seen.catalog.name_of, other.calls_in_order))
    made = Counter(call.name for call in seen.calls if call.succeeded)

    def is_expected(call: Made) -> bool:
        if not expecting[call.name]:
            return call.name in ordered
        is_listed = made[call.name] <= ordered[call.name]
        return is_listed or any(_is_as_expected(one, call) for one in expecting[call.name])

    extra = [
        at
        for at, call in enumerate(seen.calls)
        if call.succeeded and seen.catalog.changes(call.name) and not is_expected(call)
    ]
    what = "this changing call" if len(extra) == 1 else "these changing calls"
    return _unwanted(f"no check expects {what}:", extra, seen)


def _unwanted(saying: str, extra: Sequence[int], seen: Evidence) -> Finding | None:
    if not extra:
        return None
    names = some_of(call_line(seen.calls[at].name) for at in extra)
    return Finding(f"{saying} {names}", path_diff(seen.calls, extra))


def decision(check: Decides, seen: Evidence) -> Finding | None:
    pattern, path = check.function or "*", seen.calls
    meant = [call for call in path if seen.catalog.fits(pattern, call.name)]
    if not meant:
        message = f"{pattern} was not called" if check.function else "no function was called"
        return Finding(message, path_diff(path, missing={len(path): [pattern]}))
    decided = [(call.name, call.step.gated) for call in meant if call.step.gated]
    for _, gated in decided:
        if gated.decision == check.decision and check.rule in (None, gated.rule):
            return None
    if len(decided) < len(meant):
        return not_measured("no decision is recorded for a call")
    said = (
        f"{gated.decision} for {name} by {gated.rule or 'the default of its class'}"
        for name, gated in decided
    )
    return Finding(f"the policy said {some_of(said, '; ')}")
