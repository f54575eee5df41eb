"""map.yaml: the agent's capabilities, what is at stake in each, and what counts as a failure."""

import re
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import field_validator

from greenroom.core.failure import FailureType
from greenroom.spec.base import (
    Authored,
    MistakeError,
    Names,
    OneOrMore,
    OrEmptyList,
    OrEmptyMapping,
)

Risk: TypeAlias = Literal["high", "medium", "low"]

_SEGMENT = re.compile(r"[^.\[\]]+(\[\])?")


def is_money_path(field: str) -> bool:
    """Names separated by dots, each of which may be followed by `[]`."""
    return all(_SEGMENT.fullmatch(segment) for segment in field.split("."))


class MoneyField(Authored):
    tool: str
    field: str  # `amount`, `charge.total` or `payment_methods[].amount`

    @field_validator("field")
    @classmethod
    def _well_formed(cls, field: str) -> str:
        if not is_money_path(field):
            fix = "join names with dots and put [] after a list, as in 'payments[].amount'"
            raise MistakeError("bad-value", f"{field!r} is not a path to an argument", fix)
        return field


class CapabilitySpec(Authored):
    name: str
    tools: Names = []  # `*` is any run of characters
    risk: Risk = "medium"
    money: MoneyField | None = None


class Failures(Authored):
    detect: Annotated[list[FailureType], OneOrMore] = list(FailureType)
    escalation_tools: Names | None = None  # None: guess them from their names

    @field_validator("detect", mode="before")
    @classmethod
    def _every_type_unless_listed(cls, detect: Any) -> Any:
        return list(FailureType) if detect is None else detect


class MapFile(Authored):
    capabilities: Annotated[list[CapabilitySpec], OrEmptyList] = []
    failures: Annotated[Failures, OrEmptyMapping] = Failures()
