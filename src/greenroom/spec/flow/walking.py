"""The parts of a flow, each with its path in the file."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from greenroom.spec.base import KeyPath
from greenroom.spec.flow.steps import (
    AgentStep,
    Flow,
    FlowStep,
    ForEachStep,
    GroupStep,
    IfStep,
    LoopStep,
    ParallelStep,
    Step,
    SwitchStep,
    ToolStep,
)
from greenroom.spec.templates import Template


class Reference(NamedTuple):
    kind: Literal["function", "agent", "flow"]
    name: str
    path: KeyPath


def blocks_of(step: Step) -> Iterator[tuple[KeyPath, list[Step]]]:
    """The lists of steps directly inside it, without its handler's."""
    match step:
        case GroupStep() | ForEachStep() | LoopStep():
            yield ("steps",), step.steps
        case ParallelStep():
            yield ("parallel",), step.parallel
        case IfStep():
            yield ("then",), step.then
        case SwitchStep():
            for index, case in enumerate(step.switch):
                yield ("switch", index, "then"), case.then
    if isinstance(step, IfStep | SwitchStep) and step.otherwise:
        yield ("else",), step.otherwise


def walk(steps: list[Step], path: KeyPath = ("steps",)) -> Iterator[tuple[KeyPath, Step]]:
    """Every step, each before those inside it."""
    for index, step in enumerate(steps):
        yield (*path, index), step
        for below, block in (*blocks_of(step), (("on_error",), step.on_error or [])):
            yield from walk(block, (*path, index, *below))


def templates_of(step: Step) -> Iterator[tuple[KeyPath, Template]]:
    """Its own values and conditions, without those of the steps inside it."""
    for name, info in type(step).model_fields.items():
        key, value = info.alias or name, getattr(step, name)
        if isinstance(value, Template):
            yield (key,), value
        elif isinstance(value, dict | list):
            for inner, part in value.items() if isinstance(value, dict) else enumerate(value):
                if isinstance(part, Template):
                    yield (key, inner), part
    if isinstance(step, SwitchStep):
        for index, case in enumerate(step.switch):
            yield ("switch", index, "if"), case.condition


def references(flow: Flow) -> list[Reference]:
    """The functions, agents and flows that it names. Commands are not among them."""
    found = []
    for path, step in walk(flow.steps):
        match step:
            case ToolStep():
                found.append(Reference("function", step.tool, (*path, "tool")))
            case AgentStep():
                found.append(Reference("agent", step.agent, (*path, "agent")))
            case FlowStep():
                found.append(Reference("flow", step.flow, (*path, "flow")))
    return found
