"""map.yaml: the agent's capabilities, what is at stake in each, and what counts as a failure."""

import re
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import field_validator

from greenroom.core.failure import FLAG_NAME_FIX, FailureType, is_flag_name
from greenroom.core.text_rule import TextRule, Voice, compiled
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


class CustomFlag(Authored):
    """A job has it when all the conditions hold. One with none is only ever set by hand."""

    name: str
    description: str | None = None
    calls: Names = []  # each is on the path; `*` is any run of characters
    never_calls: Names = []
    user_says: str | None = None
    agent_says: str | None = None
    result_says: str | None = None

    @field_validator("name")
    @classmethod
    def _its_own_name(cls, name: str) -> str:
        if name in list(FailureType):
            raise MistakeError("bad-value", f"{name!r} is a built-in type", "choose another name")
        if not is_flag_name(name):
            raise MistakeError("bad-value", f"{name!r} cannot name a flag", FLAG_NAME_FIX)
        return name

    @field_validator("user_says", "agent_says", "result_says")
    @classmethod
    def _a_pattern(cls, pattern: str | None) -> str | None:
        try:
            if pattern is not None and compiled(pattern).search(b""):
                raise ValueError("it matches every text")
        except ValueError as error:
            fix = "write a regular expression in RE2's syntax, such as 'lawyer|sue you'"
            raise MistakeError("bad-value", f"this pattern cannot be used: {error}", fix) from None
        return pattern

    @property
    def text_rules(self) -> list[TextRule]:
        voices: tuple[Voice, ...] = ("user_says", "agent_says", "result_says")
        return [TextRule(voice, text) for voice in voices if (text := getattr(self, voice))]


class Failures(Authored):
    detect: Annotated[list[FailureType], OneOrMore] = list(FailureType)  # of the built-in types
    custom: Annotated[list[CustomFlag], OrEmptyList] = []
    escalation_tools: Names | None = None  # None: guess them from their names

    @field_validator("detect", mode="before")
    @classmethod
    def _every_type_unless_listed(cls, detect: Any) -> Any:
        return list(FailureType) if detect is None else detect


class MapFile(Authored):
    capabilities: Annotated[list[CapabilitySpec], OrEmptyList] = []
    failures: Annotated[Failures, OrEmptyMapping] = Failures()
