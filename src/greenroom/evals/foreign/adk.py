"""Google ADK's eval sets and test files, current and older, with a case for each turn."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from greenroom.core.errors import BadRecordError
from greenroom.core.message import Call, Json, Message
from greenroom.core.phrasing import brief
from greenroom.core.turns import text_of
from greenroom.evals.foreign.draft import FAILED_CALLS, Draft, Expected, Item, attempt
from greenroom.evals.foreign.source import Source
from greenroom.evals.foreign.values import any_has, function_name, mapping, records, scalar_text

_TRAJECTORY = "tool_trajectory_avg_score"
_DEFAULT_CRITERIA = {_TRAJECTORY: 1.0, "response_match_score": 0.8}
_ON_THE_RESPONSE = ("response_match_score", "final_response_match_v2")
_MATCH_TYPES = ("EXACT", "IN_ORDER", "ANY_ORDER")
_FRAMEWORK_CALLS = ("adk_request_confirmation", "adk_request_credential")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


class _Turn(NamedTuple):
    said: str
    calls: list[Call]
    results: list[dict[str, Json]]
    answer: str
    rubrics: list[Json]
    has_attachments: bool = False


def holds(data: Json) -> bool:
    keys = ("eval_cases", "evalCases", "eval_id", "evalId")
    return any(any_has(data, key) for key in keys) or any(
        _is_old_conversation(case.get("data")) for case in _cases(data) if isinstance(case, dict)
    )


def read(data: Json, source: Source) -> Iterator[Item]:
    """ADK takes the criteria from a test_config.json in the same folder, and so does this."""
    criteria = _DEFAULT_CRITERIA
    for config in source.beside("test_config.json"):
        given = _object(config.data(), config.file).get("criteria")
        criteria = _object(given, f"`criteria` of {config.file}") or criteria
    for number, case in enumerate(_cases(data), 1):
        yield from attempt(source, source.where(case, f"eval case {number}"), _case, case, criteria)


def _is_old_conversation(turns: Json) -> bool:
    keys = ("expected_tool_use", "expectedToolUse", "reference")
    return isinstance(turns, list) and any(any_has(turns, "query", key) for key in keys)


def _cases(data: Json) -> list[Json]:
    if isinstance(data, dict):
        return records(data.get("eval_cases", data.get("evalCases", data)))
    if _is_old_conversation(data):
        return [{"data": data}]
    return [{"data": case} if isinstance(case, list) else case for case in records(data)]


def _object(value: Json, what: str) -> dict[str, Json]:
    """With its own keys in snake case. Arguments further down keep theirs."""
    return {_HUMP.sub("_", key).lower(): item for key, item in mapping(value, what).items()}


def _case(value: Json, criteria: dict[str, Json]) -> Iterator[Draft]:
    case = _object(value, "an eval case")
    name = scalar_text(case.get("eval_id", case.get("name")))
    if scenario := _object(case.get("conversation_scenario"), "`conversation_scenario`"):
        draft = Draft(name, {"input": scenario.get("starting_prompt")})
        draft.drop("conversation_scenario", "a simulated user's plan expects no particular call")
        _list_the_rest(draft, case, criteria)
        yield draft
        return
    turns = [_turn(one) for one in records(case.get("conversation", case.get("data")))]
    if not turns:
        raise BadRecordError("it has no `conversation`")
    path = list(dict.fromkeys(call.name for turn in turns for call in turn.calls))
    history: list[dict[str, Json]] = []
    for number, turn in enumerate(turns, 1):
        draft = Draft(name, {"history": list(history), "input": turn.said})
        if len(turns) > 1:  # together they check the conversation's path, as kept turns do
            draft.name = f"{name or ''} turn {number}"
            draft.fields["from"] = {"path": path, "turn": number}
        _expect(draft, turn, criteria)
        if number == len(turns):
            _list_the_rest(draft, case, criteria)
        yield draft
        history += (message.as_chat() for message in _messages(turn, number))


def _turn(value: Json) -> _Turn:
    turn = _object(value, "a turn")
    if "query" in turn:
        uses = [_object(use, "a tool use") for use in records(turn.get("expected_tool_use"))]
        calls = [_call({"name": u.get("tool_name"), "args": u.get("tool_input")}) for u in uses]
        return _Turn(text_of(turn["query"]), calls, [], text_of(turn.get("reference")), [])
    if "user_content" not in turn:
        raise BadRecordError("a turn has no `user_content`")
    between = _object(turn.get("intermediate_data"), "`intermediate_data`")
    events = (_object(event, "an event") for event in records(between.get("invocation_events")))
    parts = [part for event in events for part in _parts(event.get("content"))]
    asked = [*records(between.get("tool_uses")), *(p.get("function_call") for p in parts)]
    got = [*records(between.get("tool_responses")), *(p.get("function_response") for p in parts)]
    said = _parts(turn["user_content"])
    return _Turn(
        _text(said),
        [call for call in map(_call, filter(None, asked)) if call.name not in _FRAMEWORK_CALLS],
        [mapping(result, "a tool response") for result in got if result],
        _text(_parts(turn.get("final_response"))),
        records(turn.get("rubrics")),
        any(part.get("text") is None for part in said),
    )


def _call(value: Json) -> Call:
    call = mapping(value, "a tool use")
    arguments = mapping(call.get("args"), "a call's arguments")
    return Call(function_name(call.get("name")), arguments, scalar_text(call.get("id")))


def _parts(content: Json) -> list[dict[str, Json]]:
    if isinstance(content, str):
        return [{"text": content}]
    return [_object(part, "a part") for part in records(mapping(content, "content").get("parts"))]


def _text(parts: list[dict[str, Json]]) -> str:
    return "\n".join(text_of(p["text"]) for p in parts if p.get("text") and not p.get("thought"))


def _messages(turn: _Turn, number: int) -> Iterator[Message]:
    """A call whose result the file lacks is left out, since no model accepts one in a history."""
    yield Message("user", turn.said)
    waiting: dict[str, list[dict[str, Json]]] = {}
    for result in turn.results:
        waiting.setdefault(text_of(result.get("name")), []).append(result)
    for index, call in enumerate(turn.calls, 1):
        if results := waiting.get(call.name):
            at = next((i for i, one in enumerate(results) if one.get("id") == call.id), 0)
            response = text_of(results.pop(at).get("response"))
            call_id = call.id or f"call_{number}_{index}"
            yield Message("assistant", calls=(Call(call.name, call.arguments, call_id),))
            yield Message("tool", response, call_id=call_id, name=call.name)
    if turn.answer:
        yield Message("assistant", turn.answer)


def _expect(draft: Draft, turn: _Turn, criteria: dict[str, Json]) -> None:
    given = criteria.get(_TRAJECTORY)
    rule = _object(given, _TRAJECTORY) if isinstance(given, dict) else {"threshold": given}
    match_type = _match_type(rule.get("match_type"))
    calls = [
        Expected(call.name)
        if rule.get("ignore_args")
        else Expected(call.name, call.arguments, True)
        for call in turn.calls
    ]
    if match_type == "ANY_ORDER":
        draft.calls_at_least(calls)
    elif match_type == "IN_ORDER":
        for call in calls:
            draft.calls(call)
    else:
        draft.calls_only(calls)
    if match_type != "ANY_ORDER" and len(calls) > 1:
        draft.calls_in_order(call.name for call in calls)
    if match_type == "EXACT" and calls:
        reason = f"{FAILED_CALLS}, and a listed read may recur with other arguments"
        draft.differs("tool_uses", "changed", reason)
    if draft.checks and rule.get("threshold", 1) != 1:
        draft.differs("tool_uses", "stricter", "test_config.json lets a turn's calls differ")
    if turn.answer and "final_response_match_v2" in criteria:
        draft.rubric(f"The answer says the same as this one: {turn.answer}", "final_response")
    elif turn.answer:
        reason = "it is compared by similarity, which no check does"
        draft.drop(f"final_response: {brief(turn.answer)}", reason)
    if turn.has_attachments:
        draft.drop("user_content", "only the text of an input is carried over")
    for given in filter(_has_rubrics, criteria.values()):
        _rubrics(draft, records(given["rubrics"]))
    _rubrics(draft, turn.rubrics)


def _match_type(given: Json) -> str:
    if type(given) is int and 0 <= given < len(_MATCH_TYPES):
        return _MATCH_TYPES[given]
    name = re.sub(r"[ -]", "_", str(given or "EXACT").strip().upper())
    if name not in _MATCH_TYPES:
        fix = f"use one of {', '.join(_MATCH_TYPES)}"
        raise BadRecordError(f"test_config.json has the `match_type` {brief(given)}; {fix}")
    return name


def _list_the_rest(draft: Draft, case: dict[str, Json], criteria: dict[str, Json]) -> None:
    session = _object(case.get("session_input", case.get("initial_session")), "`session_input`")
    if session.get("state") or session.get("events"):
        draft.drop("session_input", "a case does not set up a session")
    if state := case.get("final_session_state"):
        draft.drop(f"final_session_state: {brief(state)}")
    _rubrics(draft, records(case.get("rubrics")))
    for name, given in criteria.items():
        if name not in (_TRAJECTORY, *_ON_THE_RESPONSE) and not _has_rubrics(given):
            draft.drop(name)


def _rubrics(draft: Draft, rubrics: list[Json]) -> None:
    for rubric in (_object(one, "a rubric") for one in rubrics):
        text = _object(rubric.get("rubric_content"), "`rubric_content`").get("text_property")
        draft.rubric(text, f"rubrics: {brief(rubric.get('rubric_id'))}")


def _has_rubrics(criterion: Json) -> bool:
    return isinstance(criterion, dict) and "rubrics" in criterion
