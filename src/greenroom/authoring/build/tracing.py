"""Follows the shapes of values through a flow, in the order in which its steps run."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from greenroom.authoring.build import shapes
from greenroom.authoring.build.bare_paths import bare_paths
from greenroom.authoring.build.expressions import Reading, Variables, tested_names
from greenroom.authoring.build.schemas import shape_of
from greenroom.authoring.build.shapes import NEVER, NULL, TEXT, Shape, either, item_of
from greenroom.cel.values import Kind
from greenroom.core.message import Json
from greenroom.spec.base import KeyPath
from greenroom.spec.flow import steps as kinds
from greenroom.spec.flow.steps import AgentStep, Flow, FlowStep, Step, ToolStep
from greenroom.spec.flow.walking import templates_of, walk
from greenroom.spec.templates import Expression, Template

Caller = ToolStep | AgentStep | FlowStep
_INT = shapes.plain("int")
_MAYBE_TEXT = shapes.plain("string", "null")
_EXIT = shapes.record({"exit_code": _INT, "stdout": TEXT, "stderr": TEXT})
_APPROVAL = shapes.record({"approved": shapes.BOOL, "by": _MAYBE_TEXT, "note": _MAYBE_TEXT})
_ERROR_VALUE = shapes.unknown("an error's value has no schema")
_ERROR = shapes.record({"kind": TEXT, "message": TEXT, "step": TEXT, "value": _ERROR_VALUE})
_UNSETTLED = shapes.unknown("what the loop carries takes too many forms to follow")
_MOST_ROUNDS = 6  # of a loop, for what it carries to settle
_DEEPEST_LOOP = 3  # each that is followed multiplies the work


class Request(NamedTuple):
    step: Caller
    given: Shape


@dataclass
class Trace:
    """Each by its path in the flow's file."""

    readings: dict[tuple[KeyPath, int], Reading] = field(default_factory=dict)  # and its offset
    requests: dict[KeyPath, Request] = field(default_factory=dict)
    first_requests: dict[KeyPath, Request] = field(default_factory=dict)  # in a loop's first round
    answers: dict[KeyPath, Shape] = field(default_factory=dict)
    bare: dict[KeyPath, str] = field(default_factory=dict)  # paths that lack their `${ }`


def trace_flow(name: str, flow: Flow, result_of: Callable[[Caller], Shape]) -> Trace:
    """`result_of` knows what a function, an agent or another flow gives."""
    tracer = _Tracer(flow, result_of)
    said = "leaves it open" if flow.input else "is missing"
    variables = {"input": shape_of(flow.input, f"the `input` schema of {name} {said}")}
    answer = tracer.body(flow, (), variables)
    if "result" in flow.model_fields_set:
        tracer.trace.answers["result",] = answer
    elif not (tracer.trace.answers and answer == NULL):  # its returns may cover every case
        tracer.trace.answers["steps", len(flow.steps) - 1] = answer
    return tracer.trace


class _Tracer:
    """A loop's body is gone through several times, and the last time is what stays noted."""

    def __init__(self, flow: Flow, result_of: Callable[[Caller], Shape]) -> None:
        self.trace = Trace()
        self._result_of = result_of
        self._steps: dict[str, Shape] = {}
        self._loops = 0
        templates = [one for _, step in walk(flow.steps) for _, one in templates_of(step)]
        trees = (e.tree for one in (*templates, flow.result) if one for e in one.expressions)
        self._tested = {name for tree in trees for name in tested_names(tree)}

    def body(
        self, owner: Flow | kinds.GroupStep | kinds.ForEachStep, path: KeyPath, known: Variables
    ) -> Shape:
        last = self._sequence(owner.steps, (*path, "steps"), known)
        if owner.result:
            return self._value(owner.result, (*path, "result"), known)
        return NULL if "result" in owner.model_fields_set else last

    def _sequence(self, steps: list[Step] | None, path: KeyPath, known: Variables) -> Shape:
        value = NULL
        for index, step in enumerate(steps or ()):
            value = self._steps[step.id] = self._step(step, (*path, index), known)
        return value

    def _step(self, step: Step, path: KeyPath, known: Variables) -> Shape:
        values = []
        if step.condition:
            self._value(step.condition, (*path, "if"), known, "bool")
            values += [] if isinstance(step, kinds.IfStep) else [NULL]
        values.append(self._performed(step, path, known))
        if step.on_error is not None:
            handling = {**known, "error": _ERROR}
            values.append(self._sequence(step.on_error, (*path, "on_error"), handling))
        return either(values)

    def _performed(self, step: Step, path: KeyPath, known: Variables) -> Shape:
        match step:
            case kinds.GroupStep():
                return self.body(step, path, known)
            case kinds.IfStep():
                then = self._sequence(step.then, (*path, "then"), known)
                return either([then, self._sequence(step.otherwise, (*path, "else"), known)])
            case kinds.SwitchStep():
                values = []
                for index, case in enumerate(step.switch):
                    at = (*path, "switch", index)
                    self._value(case.condition, (*at, "if"), known, "bool")
                    values.append(self._sequence(case.then, (*at, "then"), known))
                return either([*values, self._sequence(step.otherwise, (*path, "else"), known)])
            case kinds.ParallelStep():
                self._sequence(step.parallel, (*path, "parallel"), known)
                return shapes.record({one.id: self._steps[one.id] for one in step.parallel})
            case kinds.ForEachStep():
                items = self._value(step.for_each, (*path, "for_each"), known, "list")
                item = either(map(item_of, items.of_kind("list", "dyn")))
                inside = {**known, step.item: item, step.index: _INT}
                return shapes.list_of(self.body(step, path, inside))
            case kinds.LoopStep():
                return self._loop(step, path, known)
        return self._single(step, path, known)

    def _single(self, step: Step, path: KeyPath, known: Variables) -> Shape:
        own = {
            below[0]: self._value(template, (*path, *below), known)
            for below, template in templates_of(step)
            if below != ("if",)
        }
        match step:
            case ToolStep() | AgentStep() | FlowStep():
                self.trace.requests[path] = Request(step, own.get("with") or shapes.record({}))
                return self._result_of(step)
            case kinds.QuestionStep():
                said = "leaves it open" if step.answer_schema else "is missing"
                return shape_of(step.answer_schema, f"the `schema` of the step {step.id} {said}")
            case kinds.ReturnStep():
                self.trace.answers[*path, "return"] = own["return"]
                return NEVER
            case kinds.ValueStep():
                return own["value"]
        fixed = {kinds.CommandStep: _EXIT, kinds.ApprovalStep: _APPROVAL, kinds.FailStep: NEVER}
        return fixed.get(type(step), NULL)

    def _loop(self, step: kinds.LoopStep, path: KeyPath, known: Variables) -> Shape:
        carried = {n: self._value(one, (*path, "loop", n), known) for n, one in step.loop.items()}
        self._loops += 1
        for number in range(_MOST_ROUNDS if self._loops <= _DEEPEST_LOOP else 0):
            before, carried = carried, self._round(step, path, known, carried)
            if number == 0 and not (step.while_ or step.steps[0].condition):
                self._note_first((*path, "steps", 0))
            if carried == before:
                break
        else:
            carried |= dict.fromkeys(step.next, _UNSETTLED)
            self._round(step, path, known, carried)
        self._loops -= 1
        return shapes.record(carried)

    def _note_first(self, path: KeyPath) -> None:
        """A cursor that starts as null is surely sent so, whatever it becomes."""
        if request := self.trace.requests.get(path):
            self.trace.first_requests[path] = request

    def _round(
        self, step: kinds.LoopStep, path: KeyPath, known: Variables, carried: dict[str, Shape]
    ) -> dict[str, Shape]:
        inside = {**known, **carried, step.index: _INT}
        if step.while_:
            self._value(step.while_, (*path, "while"), inside, "bool")
        self._sequence(step.steps, (*path, "steps"), inside)
        after = carried | {
            name: either([carried[name], self._value(new, (*path, "next", name), inside)])
            for name, new in step.next.items()
        }
        if step.until:
            self._value(step.until, (*path, "until"), {**inside, **after}, "bool")
        return after

    def _value(
        self, template: Template, path: KeyPath, known: Variables, needed: Kind | None = None
    ) -> Shape:
        found: dict[KeyPath, tuple[Expression, Shape]] = {}
        for one in template.expressions:
            reading = Reading(self._steps, self._tested)
            self.trace.readings[(*path, *one.path), one.start] = reading
            shape = reading.shape(one.tree, known)
            found[one.path] = one, shape
            if one is template.whole:
                if needed:
                    reading.need(shape, f"`{path[-1]}`", needed)
                return shape
        self.trace.bare.update(bare_paths(template.written, self._steps, known, path))
        return _written(template.written, (), found)


def _written(value: Json, path: KeyPath, found: dict[KeyPath, tuple[Expression, Shape]]) -> Shape:
    if isinstance(value, dict):
        return shapes.record({k: _written(one, (*path, k), found) for k, one in value.items()})
    if isinstance(value, list):
        return shapes.row(_written(one, (*path, at), found) for at, one in enumerate(value))
    if path in found:
        expression, shape = found[path]
        return shape if value.removesuffix("\n") == f"${{{expression.source}}}" else TEXT
    return TEXT if isinstance(value, str) and "${" in value else shapes.constant(value)
