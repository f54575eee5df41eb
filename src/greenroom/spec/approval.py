"""The approval settings that a tool, an agent or a flow's step may carry."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from greenroom.core.approval_settings import deadline_problem, ladder_problem
from greenroom.core.durations import DAY, SECOND, nanoseconds_in
from greenroom.spec.base import Authored, MistakeError


def _ladder(value: Any) -> Any:
    if value is False or value == "off":
        return []
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


def _length(text: str) -> str:
    length = nanoseconds_in(text)
    if not length or length > 30 * DAY:
        fix = "write a length up to 30d with its unit, such as 0.5s, 30s or 5m"
        raise MistakeError("bad-value", f"{text!r} is no length of time", fix)
    return text


def seconds_in(length: str) -> float:
    return (nanoseconds_in(length) or 0) / SECOND


Ladder = Annotated[list[str] | None, BeforeValidator(_ladder)]
Length = Annotated[str, AfterValidator(_length)]


class ApprovalSpec(Authored):
    """A policy's rule wins over these."""

    deadline: str | None = None
    escalation: Ladder = None
    confirm: str | None = None

    @model_validator(mode="after")
    def _within_bounds(self) -> Self:
        if self.deadline is not None and (problem := deadline_problem(self.deadline)):
            raise MistakeError("bad-value", *problem, key="deadline")
        if self.escalation == []:
            message = "only the tenant can turn the ladder off"
            raise MistakeError("bad-value", message, "take `escalation` out", "escalation")
        if problem := ladder_problem(tuple(self.escalation or ())):
            raise MistakeError("bad-value", *problem, key="escalation")
        return self
