"""evals/cases/**/*.yaml: golden tests."""

from typing import Annotated, Any

from pydantic import (
    BeforeValidator,
    Field,
    StrictInt,
    ValidationInfo,
    field_serializer,
    field_validator,
)

from greenroom.spec.base import Authored, MistakeError, Names, OrEmptyList
from greenroom.spec.checks import Calls, CallsInOrder, Check, as_its_kind
from greenroom.spec.staging import StagedAnswers, StagedApprovals, StagedTools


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
    tools: StagedTools = Field(default={}, exclude_if=lambda tools: not tools)
    approvals: StagedApprovals = {}
    answers: StagedAnswers = {}  # to questions
    kept_from: KeptFrom | None = Field(default=None, alias="from")
    checks: Annotated[list[Annotated[Check, BeforeValidator(as_its_kind)]], OrEmptyList] = []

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

    @field_serializer("tools")
    def _with_null_results(self, tools: StagedTools) -> dict[str, list[dict[str, Any]]]:
        """`result: null` is an outcome, though it is also that key's default."""
        return {
            pattern: [one.model_dump(by_alias=True, exclude_unset=True) for one in results]
            for pattern, results in tools.items()
        }

    @property
    def target(self) -> str | None:
        """The agent or flow under test; None counts for every agent."""
        return self.agent or self.flow

    @property
    def expected_functions(self) -> frozenset[str]:
        """The functions of its `calls` and `calls_in_order` checks, bar optional calls."""
        names: set[str] = set()
        for check in self.checks:
            if isinstance(check, Calls) and not check.is_optional:
                names.add(check.calls)
            elif isinstance(check, CallsInOrder):
                names.update(check.calls_in_order)
        return frozenset(names)
