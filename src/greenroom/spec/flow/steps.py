"""The kinds of step. Each is known by one key."""

from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, GetPydanticSchema, StrictBool, model_validator
from pydantic_core import core_schema

from greenroom.spec.approval import ApprovalSpec, Ladder, Length
from greenroom.spec.base import Authored, MistakeError, OneOrMore, OrEmptyMapping
from greenroom.spec.flow.fields import (
    ArgumentList,
    Arguments,
    Condition,
    Decider,
    EnvName,
    ErrorKind,
    Items,
    Name,
    Retry,
    StepId,
    Variable,
)
from greenroom.spec.json_schema import Schema
from greenroom.spec.keys import Keys
from greenroom.spec.templates import Template, Text

# What other workflow languages call the keys.
_OTHER_WORDS = {
    **dict.fromkeys(("args", "arguments", "input", "inputs", "params"), "with"),
    **dict.fromkeys(("call", "uses", "function"), "tool"),
    **dict.fromkeys(("run", "cmd", "shell"), "command"),
    **dict.fromkeys(("assign", "set"), "value"),
    **dict.fromkeys(("condition", "when"), "if"),
    **dict.fromkeys(("except", "catch", "continue-on-error"), "on_error"),
    **dict.fromkeys(("try", "do"), "steps"),
    "name": "id",
    "raise": "fail",
    "for": "for_each",
    "sleep": "wait",
    "default": "else",
    "timeout": "deadline",
    "timeout-minutes": "timeout",
    "max-parallel": "concurrency",
    "max": "max_rounds",
}


def _as_its_kind(step: Any) -> Any:
    if isinstance(step, BaseStep):
        return step
    choices = f"give it one of {', '.join(STEP_KINDS)}"
    if not isinstance(step, dict):
        fix = "write `- id: NAME`, and below it a key such as `tool: NAME`"
        raise MistakeError("wrong-type", "a step is keys with values", fix)
    kinds = [key for key in step if key in STEP_KINDS]
    if len(kinds) > 1 and "steps" in kinds:  # the body of another kind
        kinds.remove("steps")
    if len(kinds) > 1:
        message = f"{kinds[0]!r} and {kinds[1]!r} are two steps"
        raise MistakeError("conflict", message, "start each with its own `- id:`", kinds[1])
    if kinds in ([], ["steps"]):
        for key in step:
            meant = Keys(list(STEP_KINDS), _OTHER_WORDS).meant_by(key)
            if meant and key != "steps" and [meant] != kinds:
                message = f"unknown kind of step {key!r}"
                raise MistakeError("unknown-key", message, f"did you mean {meant!r}?", key)
    if kinds == ["steps"] and "else" in step:
        raise MistakeError("conflict", "`else` goes with `then`", "write `then:` here", "steps")
    if not kinds:
        raise MistakeError("missing-key", "the step does not say what it does", choices)
    return STEP_KINDS[kinds[0]].model_validate(step)


def _or_continue(handler: Any) -> Any:
    if handler is None or (isinstance(handler, str) and handler != "continue"):
        fix = "write `continue`, or a list of steps"
        raise MistakeError("bad-value", "`on_error` does not say what to do", fix)
    return [] if handler == "continue" else handler


# Opaque to pydantic, which would otherwise build every kind's schema inside every other's.
A_STEP = {"$comment": "any step"}
AnyStep: TypeAlias = Annotated[
    "Step",
    GetPydanticSchema(
        lambda *_: core_schema.no_info_plain_validator_function(_as_its_kind),
        lambda *_: A_STEP.copy(),
    ),
]
Steps: TypeAlias = Annotated[list[AnyStep], Field(min_length=1)]
Handler: TypeAlias = Annotated[list[AnyStep] | None, BeforeValidator(_or_continue)]


class BaseStep(Authored):
    other_words: ClassVar[dict[str, str]] = _OTHER_WORDS

    id: StepId
    description: str | None = None
    condition: Condition | None = Field(default=None, alias="if")
    on_error: Handler = None
    error_kinds: Annotated[list[ErrorKind], OneOrMore] = []  # that `on_error` handles; else all

    @model_validator(mode="after")
    def _nothing_in_vain(self) -> Self:
        if self.condition is None and "condition" in self.model_fields_set:
            fix = "give a condition, in quotes if it starts with '!' or '#'"
            raise MistakeError("bad-value", "'if' is empty", fix, "if")
        if self.error_kinds and self.on_error is None:
            message = "`error_kinds` says which errors `on_error` handles"
            raise MistakeError("missing-key", message, "add `on_error:`", "error_kinds")
        return self


class ToolStep(BaseStep):
    tool: Name
    arguments: Arguments | None = Field(default=None, alias="with")
    timeout: Length | None = None
    retry: Retry | None = None


class CommandStep(BaseStep):
    command: ArgumentList
    stdin: Template | None = None
    env: Annotated[list[EnvName], OneOrMore] = []
    timeout: Length | None = None
    retry: Retry | None = None

    @model_validator(mode="after")
    def _names_its_program(self) -> Self:
        if self.command[0].expressions or not self.program.strip():
            fix = "write its name as the first item, so that the policy can judge it"
            raise MistakeError("bad-value", "the program is not named", fix, ("command", 0))
        return self

    @property
    def program(self) -> str:
        return self.command[0].text({})


class AgentStep(BaseStep):
    agent: Name
    given: Template = Field(alias="with")
    retry: Retry | None = None


class FlowStep(BaseStep):
    flow: Name
    given: Template = Field(default_factory=lambda: Template({}), alias="with")
    retry: Retry | None = None


class ValueStep(BaseStep):
    value: Template


class _AsksAPerson(BaseStep):
    details: Template | None = None
    deadline: str | None = None
    escalation: Ladder = None
    deciders: Annotated[list[Decider], OneOrMore] = []
    not_starter: StrictBool = False

    @model_validator(mode="after")
    def _within_bounds(self) -> Self:
        ApprovalSpec(deadline=self.deadline, escalation=self.escalation)
        return self


class ApprovalStep(_AsksAPerson):
    approval: Text
    confirm: str | None = None

    @model_validator(mode="after")
    def _confirms_a_detail(self) -> Self:
        if self.confirm is None or (self.details and self.details.whole):
            return self
        written = self.details.written if self.details else None
        keys = Keys(list(written) if isinstance(written, dict) else [])
        if self.confirm not in keys.names:
            fix = keys.fix_for(self.confirm) or "add it there"
            raise MistakeError("bad-value", f"`details` has no {self.confirm!r}", fix, "confirm")
        return self


class QuestionStep(_AsksAPerson):
    question: Text
    answer_schema: Schema | None = Field(default=None, alias="schema")


class WaitStep(BaseStep):
    wait: Length


class FailStep(BaseStep):
    fail: Text


class ReturnStep(BaseStep):
    answer: Template = Field(alias="return")


class GroupStep(BaseStep):
    steps: Steps
    result: Template | None = None


class IfStep(BaseStep):
    condition: Condition = Field(alias="if")
    then: Steps
    otherwise: Steps | None = Field(default=None, alias="else")


class SwitchCase(Authored):
    other_words: ClassVar[dict[str, str]] = {**_OTHER_WORDS, "steps": "then", "case": "if"}

    condition: Condition = Field(alias="if")
    then: Steps

    @model_validator(mode="before")
    @classmethod
    def _no_last_resort(cls, case: Any) -> Any:
        if isinstance(case, dict) and case.keys() & {"else", "default"}:
            fix = "put `else:` beside `switch:`, with no '- ' before it"
            raise MistakeError("unknown-key", "a case is `if` and `then`", fix)
        return case


class SwitchStep(BaseStep):
    switch: Annotated[list[SwitchCase], Field(min_length=1)]
    otherwise: Steps | None = Field(default=None, alias="else")


class ParallelStep(BaseStep):
    parallel: Steps


class ForEachStep(BaseStep):
    for_each: Items
    item: Variable = Field(default="item", alias="as")
    index: Variable = "index"
    concurrency: Annotated[int, Field(ge=1, le=64, strict=True)] = 1
    steps: Steps
    result: Template | None = None

    @model_validator(mode="after")
    def _two_names(self) -> Self:
        if self.item == self.index:
            message = f"the item and its index are both named {self.item!r}"
            raise MistakeError("conflict", message, "rename one with `as` or `index`", "as")
        return self


class LoopStep(BaseStep):
    loop: Annotated[dict[Variable, Template], OrEmptyMapping]  # what it carries, as it starts
    index: Variable = "index"
    while_: Condition | None = Field(default=None, alias="while")
    steps: Steps
    next: Annotated[dict[str, Template], OrEmptyMapping] = {}
    until: Condition | None = None
    max_rounds: Annotated[int, Field(ge=1, le=100_000, strict=True)]
    at_max: Literal["fail", "continue"] = "fail"

    @model_validator(mode="after")
    def _can_end(self) -> Self:
        for name in (name for name in self.next if name not in self.loop):
            fix = Keys(list(self.loop)).fix_for(name) or "give its first value under `loop`"
            message = f"the loop does not carry {name!r}"
            raise MistakeError("unknown-key", message, fix, ("next", name))
        if self.index in self.loop:
            message, fix = f"{self.index!r} counts the rounds", "choose another name"
            raise MistakeError("conflict", message, fix, ("loop", self.index))
        if not (self.while_ or self.until) and self.at_max == "fail":
            fix = "add `until` or `while`; or `at_max: continue`, to run every round"
            raise MistakeError("missing-key", "nothing ends this loop", fix, "loop")
        return self


Step: TypeAlias = (
    ToolStep
    | CommandStep
    | AgentStep
    | FlowStep
    | ValueStep
    | ApprovalStep
    | QuestionStep
    | WaitStep
    | FailStep
    | ReturnStep
    | GroupStep
    | IfStep
    | SwitchStep
    | ParallelStep
    | ForEachStep
    | LoopStep
)
STEP_KINDS: dict[str, type[Step]] = {
    "tool": ToolStep,
    "command": CommandStep,
    "agent": AgentStep,
    "flow": FlowStep,
    "value": ValueStep,
    "approval": ApprovalStep,
    "question": QuestionStep,
    "wait": WaitStep,
    "fail": FailStep,
    "return": ReturnStep,
    "steps": GroupStep,
    "then": IfStep,
    "switch": SwitchStep,
    "parallel": ParallelStep,
    "for_each": ForEachStep,
    "loop": LoopStep,
}


class Flow(Authored):
    other_words: ClassVar[dict[str, str]] = {"jobs": "steps", "return": "result", "params": "input"}

    description: str | None = None
    owner: str | None = None  # a user, or team:NAME
    input: Schema | None = None
    output: Schema | None = None
    approval: ApprovalSpec | None = None
    steps: Steps
    result: Template | None = None
