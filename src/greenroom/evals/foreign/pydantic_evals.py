"""Pydantic Evals datasets."""

import re
from collections.abc import Callable, Iterator
from datetime import timedelta

from pydantic import TypeAdapter, ValidationError

from greenroom.core.errors import BadRecordError
from greenroom.core.message import Json
from greenroom.core.phrasing import brief
from greenroom.core.turns import text_of
from greenroom.evals.foreign.draft import (
    FAILED_CALLS,
    Draft,
    Expected,
    Item,
    Note,
    attempt,
)
from greenroom.evals.foreign.source import Source
from greenroom.evals.foreign.values import any_has, function_name, mapping, records, scalar_text

_TOOL_NAME = "gen_ai.tool.name"
_TOOL_SPAN = re.compile(r"(?:execute_tool|running tool:) (\S+)")
_ANY_TOOL_SPAN = ("running tool", "execute_tool")


def holds(data: Json) -> bool:
    return isinstance(data, dict) and any_has(data.get("cases"), "inputs")


def read(data: Json, source: Source) -> Iterator[Item]:
    for evaluator in records(data.get("report_evaluators")):
        yield Note(f"the report evaluator {brief(evaluator)} was dropped: it judges a whole run")
    for number, case in enumerate(records(data["cases"]), 1):
        where = source.where(case, f"case {number}")
        yield from attempt(source, where, _case, case, records(data.get("evaluators")))


def _case(value: Json, shared: list[Json]) -> Draft:
    case = mapping(value, "a case")
    if "inputs" not in case:
        raise BadRecordError("it has no `inputs`")
    draft = Draft(scalar_text(case.get("name")), {"input": case["inputs"]})
    evaluators = [*records(case.get("evaluators")), *shared]
    expected, is_compared = case.get("expected_output"), False
    for spec in evaluators:
        if not (isinstance(spec, str) or (isinstance(spec, dict) and len(spec) == 1)):
            raise BadRecordError(f"an evaluator is one name with its arguments, not {brief(spec)}")
        name, given = (spec, {}) if isinstance(spec, str) else next(iter(spec.items()))
        label = name if isinstance(spec, str) else f"{name}: {brief(given)}"
        if name == "EqualsExpected":
            if expected is not None:
                _equals(draft, {"value": expected}, f"{name}: {brief(expected)}")
            is_compared = True
        elif name in _EVALUATORS:
            first, carry = _EVALUATORS[name]
            named = given if isinstance(given, dict) else {first: given}
            if name == "LLMJudge" and named.get("include_expected_output") and expected is not None:
                rubric = f"{named.get('rubric')}\nThe expected answer: {text_of(expected)}"
                named, is_compared = named | {"rubric": rubric}, True
            carry(draft, named, label)
        else:
            draft.drop(label)
    if expected is not None and not is_compared:
        draft.drop(f"expected_output: {brief(expected)}", "no `EqualsExpected` compares it")
    return draft


def _contains(draft: Draft, given: dict[str, Json], label: str) -> None:
    value = given.get("value")
    text = scalar_text(value) if isinstance(value, str) or given.get("as_strings") else None
    if not text:
        draft.drop(label, "it looks inside a structured output, and `contains` reads text")
    else:
        draft.contains(text, ignore_case=given.get("case_sensitive", True) is not True)


def _equals(draft: Draft, given: dict[str, Json], label: str) -> None:
    draft.add_or_drop({"equals": given.get("value", given)}, label)


def _llm_judge(draft: Draft, given: dict[str, Json], label: str) -> None:
    if given.get("assertion") is False:
        draft.drop(label, "it only gives a score, and a check passes or fails")
    else:
        draft.rubric(given.get("rubric"), label, scalar_text(given.get("model")))


def _max_duration(draft: Draft, given: dict[str, Json], label: str) -> None:
    try:
        length = TypeAdapter(timedelta).validate_python(given.get("seconds"))
    except ValidationError:
        draft.drop(label, "`seconds` is no length of time")
    else:
        draft.add_or_drop({"max_seconds": length.total_seconds()}, label)


def _max_model_requests(draft: Draft, given: dict[str, Json], label: str) -> None:
    draft.add_or_drop({"max_turns": given.get("max_requests")}, label)


def _names(given: dict[str, Json], key: str) -> list[Expected]:
    if not isinstance(given.get(key), list):
        raise BadRecordError(f"`{key}` must be a list of names")
    return [Expected(function_name(name)) for name in given[key]]


def _tool_correctness(draft: Draft, given: dict[str, Json], label: str) -> None:
    calls = _names(given, "expected_tools")
    if given.get("allow_extra") is True:
        draft.calls_at_least(calls)
        if calls and not given.get("include_failed"):
            draft.differs(label, "looser", "a call that failed counts too")
    else:
        _only(draft, calls, given, label)


def _trajectory_match(draft: Draft, given: dict[str, Json], label: str) -> None:
    calls = _names(given, "expected_trajectory")
    _only(draft, calls, given, label)
    if given.get("order") != "any_order" and len(calls) > 1:
        draft.calls_in_order(call.name for call in calls)
    if given.get("order") != "exact":
        draft.differs(label, "stricter", "it gives partial credit, and a check passes or fails")


def _only(draft: Draft, calls: list[Expected], given: dict[str, Json], label: str) -> None:
    draft.calls_only(calls)
    if not given.get("include_failed"):
        draft.differs(label, "stricter", "it overlooks failed calls, and `only_calls` does not")
    elif calls:
        draft.differs(label, "changed", FAILED_CALLS)


def _argument_correctness(draft: Draft, given: dict[str, Json], label: str) -> None:
    arguments = mapping(given.get("expected_arguments"), "`expected_arguments`")
    is_exact = given.get("match_mode") == "exact"
    draft.calls(Expected(function_name(given.get("tool_name")), arguments, is_exact))
    draft.differs(label, "looser", "it looks at one call of the function; `calls` accepts any")


def _max_tool_calls(draft: Draft, given: dict[str, Json], label: str) -> None:
    if type(most := given.get("max_calls")) is not int:
        draft.drop(label, "`max_calls` is no whole number")
        return
    counted = "job.calls" if given.get("include_failed", True) else "job.calls.filter(c, !c.failed)"
    draft.add_or_drop({"cel": f"size({counted}) <= {most}"}, label)


def _has_matching_span(draft: Draft, given: dict[str, Json], label: str) -> None:
    name, is_exact = None, True
    for key, value in _conditions(mapping(given.get("query", given), "`query`")):
        if key == _TOOL_NAME:
            name = function_name(value)
        elif named := _TOOL_SPAN.fullmatch(str(value)) if key in _NAMING else None:
            name, is_exact = named[1], is_exact and key != "name_contains"
        elif not (key in _NAMING and value in _ANY_TOOL_SPAN):
            is_exact = False
    if name is None:
        draft.drop(label, f"it names no tool span, by `{_TOOL_NAME}` or `execute_tool NAME`")
        return
    draft.calls(Expected(name))
    if not is_exact:
        draft.differs(label, "changed", "only the function's name is carried over from the query")


def _conditions(query: dict[str, Json]) -> Iterator[tuple[str, Json]]:
    """All that must hold of the span, with each attribute as a condition of its own."""
    for key, value in query.items():
        if key == "and_":
            for part in records(value):
                yield from _conditions(mapping(part, "a query"))
        elif key == "has_attributes":
            yield from mapping(value, "`has_attributes`").items()
        elif key != "evaluation_name":
            yield key, value


_NAMING = ("name_equals", "name_contains", "logfire.msg", "gen_ai.operation.name")
# Each evaluator's first argument, which a file may give without its name.
_EVALUATORS: dict[str, tuple[str, Callable[[Draft, dict[str, Json], str], None]]] = {
    "Contains": ("value", _contains),
    "Equals": ("value", _equals),
    "LLMJudge": ("rubric", _llm_judge),
    "MaxDuration": ("seconds", _max_duration),
    "MaxModelRequests": ("max_requests", _max_model_requests),
    "ToolCorrectness": ("expected_tools", _tool_correctness),
    "TrajectoryMatch": ("expected_trajectory", _trajectory_match),
    "ArgumentCorrectness": ("tool_name", _argument_correctness),
    "MaxToolCalls": ("max_calls", _max_tool_calls),
    "HasMatchingSpan": ("query", _has_matching_span),
}
