"""What each function, agent and flow of a plugin takes and gives, as shapes."""

from dataclasses import replace
from functools import cache

from greenroom.authoring.build.functions import Functions
from greenroom.authoring.build.schemas import shape_of
from greenroom.authoring.build.shapes import ANY, NEVER, NULL, TEXT, Form, Shape, either, unknown
from greenroom.authoring.build.tracing import Caller, Trace, trace_flow
from greenroom.spec.flow.steps import AgentStep, ToolStep
from greenroom.spec.nulls import leaves_nulls_out
from greenroom.spec.program import Program

_DEEPEST = 10  # as child jobs go


class Inference:
    def __init__(self, program: Program, functions: Functions) -> None:
        self._program, self._functions = program, functions
        self._traces: dict[str, Trace] = {}
        self._tracing: list[str] = []
        self._result_of = cache(self._result_of_function)
        self._answer_of = cache(self._declared_answer)

    def trace(self, flow: str) -> Trace:
        if flow not in self._traces:
            self._tracing.append(flow)
            self._traces[flow] = trace_flow(flow, self._program.flows[flow], self._gives)
            self._tracing.pop()
        return self._traces[flow]

    def takes(self, step: Caller) -> Shape | None:
        """None when no schema says."""
        if not isinstance(step, ToolStep):
            schema = self._program.runnable(callee_of(step)).input
            is_text = schema is None and isinstance(step, AgentStep)  # anything is sent as text
            return ANY if is_text else None if schema is None else shape_of(schema, "")
        inputs = self._functions.inputs(step.tool)
        if type(inputs.schema) is not dict:
            return None
        shape = shape_of(inputs.schema, "")
        if leaves_nulls_out(self._functions.catalog.function(step.tool)):
            shape = Shape(map(_optional_may_be_null, shape.forms))
        if inputs.endpoint is None:
            return shape
        # No request can carry an unknown argument. One that a credential fills is passed over.
        filled = dict.fromkeys(inputs.endpoint.arguments, ANY)
        return Shape(
            replace(form, others="none", fields=tuple((filled | form.by_name).items()))
            for form in shape.forms
        )

    def _gives(self, step: Caller) -> Shape:
        name = callee_of(step)
        if isinstance(step, ToolStep):
            return self._result_of(name)
        if answer := self._answer_of(name):
            return answer
        if name in self._tracing or len(self._tracing) > _DEEPEST:
            return unknown(f"the flow {name} has no `output` schema")
        return either(self.trace(name).answers.values())

    def _declared_answer(self, name: str) -> Shape | None:
        if schema := self._program.runnable(name).output:
            return shape_of(schema, f"the `output` schema of {name} leaves it open")
        if agent := self._program.agents.get(name):
            return unknown(f"the agent {name} has no `output` schema") if agent.harness else TEXT
        return None

    def _result_of_function(self, name: str) -> Shape:
        if not self._functions.may_exist(name):
            return NEVER  # one mistake, and not one more for each use of its value
        listed = self._functions.listed(name)
        schema = listed.result() if listed else None
        said = "has no schema of its result" if schema is None else "leaves that part open"
        return shape_of(schema, f"{name} {said}")


def _optional_may_be_null(form: Form) -> Form:
    fields = (
        (name, one if name in form.required else Shape([*one.forms, *NULL.forms]))
        for name, one in form.fields
    )
    return replace(form, fields=tuple(fields))


def callee_of(step: Caller) -> str:
    if isinstance(step, ToolStep):
        return step.tool
    return step.agent if isinstance(step, AgentStep) else step.flow
