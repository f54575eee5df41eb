"""Cases that count towards coverage, yet would miss a regression."""

from collections.abc import Collection, Iterator

from greenroom.core.failure import FailureType
from greenroom.coverage.agent_map import AgentMap
from greenroom.coverage.report import WeakCase
from greenroom.spec.case import Case
from greenroom.spec.checks import (
    Calls,
    CallsInOrder,
    Check,
    Contains,
    NeverCalls,
    NoOtherChanges,
    OnlyCalls,
    Pattern,
)
from greenroom.spec.plugin import Plugin

# A job with only these flags may still have done the right thing.
_NO_FAULT = frozenset(
    {
        FailureType.TOOL_ERROR,
        FailureType.ESCALATION,
        FailureType.MULTI_INTENT,
        FailureType.UNMATCHED_REQUEST,
    }
)


def weak_cases(plugin: Plugin, agent_map: AgentMap, known: Collection[str]) -> Iterator[WeakCase]:
    """`known` has every function that the agent is known to have."""
    named_for_job: dict[str, set[str]] = {}  # one conversation's cases share the naming
    for case in plugin.cases:
        if case.kept_from and case.kept_from.job:
            named_for_job.setdefault(case.kept_from.job, set()).update(_named(case))
    for case in plugin.cases:
        if not case.checks:
            continue
        place = plugin.case_places.get(case.id)
        where = str(place) if place else None
        reasons = [_why_it_cannot_fail(check, agent_map, known) for check in case.checks]
        if all(reasons):
            reason = f"its checks cannot fail: {reasons[0]}"
            yield WeakCase(case.id, reason, "check a call or a phrase that matters", where)
        elif case.kept_from and case.kept_from.path:
            named = named_for_job.get(case.kept_from.job or "") or _named(case)
            changes = agent_map.changing(agent_map.path(case.kept_from.path))
            if unnamed := sorted(changes - agent_map.path(named)):
                reason = f"it covers a path that calls {', '.join(unnamed)}, which no check names"
                yield WeakCase(case.id, reason, f"add the check `calls: {unnamed[0]}`", where)


def _named(case: Case) -> set[str]:
    named = set(case.expected_functions)
    origin = case.kept_from
    if origin is None or not case.checks:
        return named
    if not _NO_FAULT.issuperset(origin.flags):  # there, the call may be the bug
        named.update(check.never_calls for check in case.checks if isinstance(check, NeverCalls))
    return named | set(origin.failed_calls)


def _why_it_cannot_fail(check: Check, agent_map: AgentMap, known: Collection[str]) -> str | None:
    if isinstance(check, Calls):
        is_free = check.is_optional and check.at_most is None
        return "`at_least` is 0, and there is no `at_most`" if is_free else None
    if isinstance(check, OnlyCalls):
        return "`only_calls` allows every function" if "*" in check.only_calls else None
    if isinstance(check, Pattern):
        return "`pattern` fits every answer" if check.pattern in ("", ".*", "^", "$") else None
    if isinstance(check, CallsInOrder):
        return None if check.calls_in_order else "`calls_in_order` is empty"
    if isinstance(check, Contains):
        return None if check.contains.strip() else "`contains` is blank"
    if isinstance(check, NeverCalls):
        catalog, pattern = agent_map.catalog, check.never_calls
        if catalog.name_of(pattern) in known or any(catalog.fits(pattern, one) for one in known):
            return None
        return f"no trace or tools.yaml has a function {check.never_calls}"
    if isinstance(check, NoOtherChanges) and not check.no_other_changes:
        return "`no_other_changes` is false"
    return None
