"""What a case may put in place of the world: tools' results, and people's answers."""

from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, model_validator

from greenroom.spec.base import Authored, MistakeError, OneOrMore, OrEmptyMapping


class StagedResult(Authored):
    arguments: dict[str, Any] | None = Field(default=None, alias="with")
    result: Any = None
    error: str | None = None

    @model_validator(mode="after")
    def _one_outcome(self) -> Self:
        if ("result" in self.model_fields_set) == (self.error is not None):
            fix = "give `result: VALUE` or `error: TEXT`"
            raise MistakeError("bad-value", "a scripted call has one outcome", fix)
        return self


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


# Each is by a pattern over the function's name or the step's id. A list is used in order, and its
# last item then stays.
_Results = Annotated[list[StagedResult], Field(min_length=1), BeforeValidator(_listed)]
_Verdicts = Annotated[list[Literal["approve", "deny", "expire"]], Field(min_length=1), OneOrMore]
_Answers = Annotated[list[Any], Field(min_length=1), BeforeValidator(_listed)]
StagedTools: TypeAlias = Annotated[dict[str, _Results], OrEmptyMapping]
StagedApprovals: TypeAlias = Annotated[dict[str, _Verdicts], OrEmptyMapping]
StagedAnswers: TypeAlias = Annotated[dict[str, _Answers], OrEmptyMapping]
