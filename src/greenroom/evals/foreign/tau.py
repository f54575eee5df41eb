"""τ-bench tasks: as JSON, inside results, or as a Python file, which is parsed and never run."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence

from greenroom.core.errors import BadRecordError
from greenroom.core.message import Json
from greenroom.core.phrasing import brief
from greenroom.evals.foreign.draft import Draft, Expected, Item, Note, attempt
from greenroom.evals.foreign.literals import PARSE_ERRORS, literal
from greenroom.evals.foreign.source import Source
from greenroom.evals.foreign.values import any_has, function_name, mapping, records, scalar_text

SIMULATED_USER = Note("each input holds instructions for a simulated user, not that user's words")
_TASK_LIST = re.compile(r"^\w+ *(:[^=\n]+)?= *\[", re.MULTILINE)


def holds(data: Json) -> bool:
    return any_has(data, "instruction", "actions") or any_has(data, "task_id", "info", "traj")


def read(data: Json, source: Source) -> Iterator[Item]:
    yield SIMULATED_USER
    seen: set[str] = set()
    for index, record in enumerate(records(data)):
        where = source.where(record, f"record {index + 1}")
        yield from attempt(source, where, _record, record, index, seen)


def holds_python(text: str) -> bool:
    return "instruction" in text and "actions" in text and bool(_TASK_LIST.search(text))


def read_python(source: Source) -> Iterator[Item]:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source.text())
    except PARSE_ERRORS as error:
        raise BadRecordError(f"it is not valid Python: {error}") from None
    yield SIMULATED_USER
    assigned = (one.value for one in module.body if isinstance(one, ast.Assign | ast.AnnAssign))
    items = (item for value in assigned if isinstance(value, ast.List) for item in value.elts)
    tasks = (item for item in items if not isinstance(item, ast.Constant))
    for index, node in enumerate(tasks):
        yield from attempt(source, f"line {node.lineno}", _python_task, node, index)


def expect_same_database(draft: Draft, actions: Sequence[Expected]) -> None:
    for action in actions:
        draft.calls(action)
    draft.no_other_changes()
    reason = "the benchmark compares the final database; the case asks for these calls, reads too"
    draft.differs("actions", "stricter", f"{reason}, and no other change")


def expect_said(draft: Draft, texts: Json, key: str) -> None:
    for value in records(texts):
        if text := scalar_text(value):
            draft.contains(text, ignore_case=True)
            reason = "the benchmark looks in every reply, and ignores commas"
            draft.differs(f"{key}: {brief(value)}", "stricter", reason)
        else:
            draft.drop(f"{key}: {brief(value)}", "it is not text")


def _python_task(node: ast.expr, index: int) -> Draft:
    return _task(mapping(literal(node), "a task"), str(index))


def _record(value: Json, index: int, seen: set[str]) -> Iterator[Draft]:
    """Results hold a task once for each trial, and not at all where the run crashed."""
    record = mapping(value, "a task")
    name = scalar_text(record.get("task_id", record.get("id"))) or str(index)
    if "traj" not in record:
        yield _task(record, name)
    elif name not in seen:
        task = mapping(mapping(record.get("info"), "`info`").get("task"), "`info.task`")
        if not task:
            raise BadRecordError(f"this run of task {name} has no `info.task`")
        seen.add(name)
        yield _task(task, name)


def _task(task: dict[str, Json], name: str) -> Draft:
    if "instruction" not in task or "actions" not in task:
        raise BadRecordError("a task needs `instruction` and `actions`")
    draft = Draft(name, {"input": task["instruction"]})
    actions = []
    for action in (mapping(one, "an action") for one in records(task["actions"])):
        if action.get("name") != "respond":  # a reply to the user
            arguments = mapping(action.get("kwargs", action.get("arguments")), "`kwargs`")
            actions.append(Expected(function_name(action.get("name")), arguments))
    expect_same_database(draft, actions)
    expect_said(draft, task.get("outputs"), "outputs")
    return draft
