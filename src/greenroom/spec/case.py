"""evals/cases/**/*.yaml: golden tests and their checks."""

from typing import Annotated, Any, TypeAlias

from pydantic import BeforeValidator, Field, StrictBool, StrictInt, ValidationInfo, field_validator

from greenroom.core.diagnostic import did_you_mean
from greenroom.spec.base import Authored, MistakeError, Names, OrEmptyList
from greenroom.spec.staging import StagedAnswers, StagedApprovals, StagedTools


class Calls(Authored):
    """The function is called; with `times`, exactly that often without failing."""

    calls: str
    arguments: dict[str, Any] | None = Field(default=None, alias="with")
    times: StrictInt | None = Field(default=None, ge=1)


class CallsInOrder(Authored):
    calls_in_order: Names


class NeverCalls(Authored):
    never_calls: str


class NoOtherChanges(Authored):
    """No changing call succeeds beyond those that the case's checks expect."""

    no_other_changes: StrictBool


class Contains(Authored):
    contains: str


Check: TypeAlias = Calls | CallsInOrder | NeverCalls | NoOtherChanges | Contains

# A check is recognised by its key.
CHECK_KINDS: dict[str, type[Check]] = {
    "calls": Calls,
    "calls_in_order": CallsInOrder,
    "never_calls": NeverCalls,
    "no_other_changes": NoOtherChanges,
    "contains": Contains,
}


def _as_its_kind(check: Any) -> Check:
    if isinstance(check, Check):
        return check
    choices = f"the checks are {', '.join(CHECK_KINDS)}"
    if not isinstance(check, dict) or not check:
        raise MistakeError(
            "wrong-type", "a check is a key and a value, like `calls: NAME`", choices
        )
    kinds = [key for key in check if key in CHECK_KINDS]
    if len(kinds) > 1:
        message = f"{kinds[0]!r} and {kinds[1]!r} are two checks"
        raise MistakeError("conflict", message, "start each with its own '- '", kinds[1])
    if kinds:
        return CHECK_KINDS[kinds[0]].model_validate(check)
    unknown = next((key for key in check if key not in ("with", "times")), None)
    if unknown is None:
        message = f"{next(iter(check))!r} belongs to a `calls` check"
        raise MistakeError("unknown-check", message, "put it under one, with no '- ' of its own")
    fix = did_you_mean(str(unknown).lower(), CHECK_KINDS) or choices
    raise MistakeError("unknown-check", f"unknown check {unknown!r}", fix, unknown)


class KeptFrom(Authored):
    """The job that a case was kept from."""

    job: str | None = None
    path: Names | None = None  # of the whole conversation
    turn: StrictInt | None = None  # from 1
    flags: Names = []  # its failure types, for when the job itself is no longer at hand
    failed_calls: Names = []  # changing functions on the path that never succeeded


class Case(Authored):
    id: str = Field(min_length=1)
    description: str | None = None
    agent: str | None = None
    flow: str | None = None
    history: Annotated[list[dict[str, Any]], OrEmptyList] = []
    input: Any = None
    turns: Annotated[list[Any], OrEmptyList] = []
    tools: StagedTools = {}
    approvals: StagedApprovals = {}
    answers: StagedAnswers = {}  # to questions
    kept_from: KeptFrom | None = Field(default=None, alias="from")
    checks: Annotated[list[Annotated[Check, BeforeValidator(_as_its_kind)]], OrEmptyList] = []

    @field_validator("flow")
    @classmethod
    def _one_target(cls, flow: str | None, info: ValidationInfo) -> str | None:
        if flow is not None and info.data.get("agent") is not None:
            raise MistakeError("conflict", "a case has both 'agent' and 'flow'", "keep one of them")
        return flow

    @field_validator("turns")
    @classmethod
    def _one_script(cls, turns: list[Any], info: ValidationInfo) -> list[Any]:
        if turns and info.data.get("input") is not None:
            fix = "make the input the first turn"
            raise MistakeError("conflict", "a case has both 'input' and 'turns'", fix)
        return turns

    @property
    def target(self) -> str | None:
        """The agent or flow under test; None counts for every agent."""
        return self.agent or self.flow

    @property
    def expected_functions(self) -> frozenset[str]:
        """The functions of its `calls` and `calls_in_order` checks."""
        names: set[str] = set()
        for check in self.checks:
            if isinstance(check, Calls):
                names.add(check.calls)
            elif isinstance(check, CallsInOrder):
                names.update(check.calls_in_order)
        return frozenset(names)
