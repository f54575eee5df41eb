"""τ²-bench tasks, alone or inside results."""

from collections.abc import Iterator

from greenroom.core.errors import BadRecordError
from greenroom.core.message import Call, Json, Message
from greenroom.core.phrasing import brief
from greenroom.core.turns import text_of
from greenroom.evals.foreign.draft import Draft, Expected, Item, attempt
from greenroom.evals.foreign.source import Source
from greenroom.evals.foreign.tau import SIMULATED_USER, expect_said, expect_same_database
from greenroom.evals.foreign.values import any_has, function_name, mapping, records, scalar_text

_SCENARIO = ("reason_for_call", "known_info", "unknown_info", "task_instructions")


def holds(data: Json) -> bool:
    return any_has(_tasks(data), "user_scenario") or any_has(_tasks(data), "evaluation_criteria")


def read(data: Json, source: Source) -> Iterator[Item]:
    yield SIMULATED_USER
    for number, task in enumerate(_tasks(data), 1):
        yield from attempt(source, source.where(task, f"task {number}"), _task, task)


def _tasks(data: Json) -> list[Json]:
    return records(data.get("tasks", data) if isinstance(data, dict) else data)


def _task(value: Json) -> Draft:
    task = mapping(value, "a task")
    purpose = task.get("description")
    purpose = purpose.get("purpose") if isinstance(purpose, dict) else purpose
    draft = Draft(scalar_text(task.get("id")), {"description": purpose, "input": _input(task)})
    _initial_state(draft, mapping(task.get("initial_state"), "`initial_state`"))
    criteria = mapping(task.get("evaluation_criteria"), "`evaluation_criteria`")
    if criteria.get("actions") is not None:
        _actions(draft, criteria)
    expect_said(draft, criteria.get("communicate_info"), "communicate_info")
    for claim in records(criteria.get("nl_assertions")):
        draft.rubric(claim, f"nl_assertions: {brief(claim)}")
    for claim in records(criteria.get("env_assertions")):
        name = brief(mapping(claim, "an assertion").get("func_name"))
        draft.drop(f"env_assertions: {name}", "it needs the benchmark's environment")
    return draft


def _input(task: dict[str, Json]) -> str:
    scenario = mapping(task.get("user_scenario"), "`user_scenario`")
    told = scenario.get("instructions") or task.get("ticket")
    if not told:
        raise BadRecordError("it has no `user_scenario.instructions`")
    parts = [told.get(key) for key in _SCENARIO] if isinstance(told, dict) else [told]
    return "\n\n".join(text_of(part).strip() for part in (scenario.get("persona"), *parts) if part)


def _actions(draft: Draft, criteria: dict[str, Json]) -> None:
    basis = records(criteria.get("reward_basis", "DB"))
    actions = []
    for action in (mapping(one, "an action") for one in records(criteria["actions"])):
        name = function_name(action.get("name"))
        if action.get("requestor") == "user":
            draft.drop(f"actions: {name}", "the simulated user makes this call, not the agent")
            continue
        arguments = mapping(action.get("arguments"), "`arguments`")
        if (compared := action.get("compare_args")) is not None:
            arguments = {key: arguments[key] for key in arguments if key in records(compared)}
        actions.append(Expected(name, arguments))
    if "DB" in basis:
        expect_same_database(draft, actions)
        return
    for expected in actions:
        draft.calls(expected)
    if actions and "ACTION" not in basis:
        draft.differs("actions", "stricter", "the benchmark's reward does not ask for these calls")


def _initial_state(draft: Draft, state: dict[str, Json]) -> None:
    if state.get("initialization_data") or state.get("initialization_actions"):
        draft.drop("initial_state", "a case does not set up an environment")
    history = (_message(mapping(one, "a message")) for one in records(state.get("message_history")))
    draft.fields["history"] = [message.as_chat() for message in history if message]


def _message(raw: dict[str, Json]) -> Message | None:
    """None for the simulated user's own calls and their results."""
    role, text = raw.get("role"), scalar_text(raw.get("content"))
    if role == "tool" and raw.get("requestor") != "user":
        return Message("tool", text, call_id=raw.get("id"), failed=bool(raw.get("error")))
    if role == "assistant":
        asked = (mapping(one, "a call") for one in records(raw.get("tool_calls")))
        calls = (Call(function_name(c.get("name")), c.get("arguments"), c.get("id")) for c in asked)
        return Message("assistant", text, tuple(calls))
    return Message(role, text) if role in ("user", "system") and text else None
