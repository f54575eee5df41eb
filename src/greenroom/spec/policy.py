"""A tool policy as people write it. `policy/reading.py` makes the stored form of it."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StrictBool, model_validator

from greenroom.core.decision import Action
from greenroom.core.function import FunctionClass, SourceKind
from greenroom.spec.approval import Ladder
from greenroom.spec.base import (
    Authored,
    MistakeError,
    Names,
    OneOrMore,
    OrEmptyList,
    OrEmptyMapping,
)

WrittenAction = Annotated[Action, BeforeValidator(lambda v: "deny" if v == "refuse" else v)]
Origins = Annotated[list[Literal["user", "trusted", "untrusted", "model"]], OneOrMore]


class Labels(Authored):
    level: str


class EarlierSpec(Authored):
    match: str | None = None
    function_class: FunctionClass | None = Field(default=None, alias="class")
    level: str | None = None
    labels: Labels | None = None  # `labels: {level: secret}`, as a condition spells it

    @model_validator(mode="before")
    @classmethod
    def _or_a_pattern(cls, value: Any) -> Any:
        return {"match": value} if isinstance(value, str) else value


class RuleSpec(Authored):
    id: str | None = None
    match: str
    action: WrittenAction
    when: str | None = None
    mode: Literal["enforce", "shadow"] = "enforce"
    expires: str | None = None
    reason: str | None = None
    preset: str | None = None
    plugin: str | None = None
    kinds: Annotated[list[SourceKind], OneOrMore] = []
    callers: Names = []
    origins: Annotated[dict[str, Origins], OrEmptyMapping] = {}
    sequence: Annotated[list[EarlierSpec], OrEmptyList] = []
    deadline: str | None = None
    escalation: Ladder = None
    confirm: str | None = None
    deciders: Names = []
    not_starter: StrictBool = False

    @model_validator(mode="before")
    @classmethod
    def _whole_condition(cls, value: Any) -> Any:
        if isinstance(value, dict) and value.get("when", "given") is None:
            fix = "put the condition in quotes, or take `when:` out to cover every call"
            raise MistakeError("bad-value", "'when' is empty", fix, "when")
        return value


class DefaultsSpec(Authored):
    read: WrittenAction = Action.ALLOW
    write: WrittenAction = Action.ALLOW
    egress: WrittenAction = Action.ALLOW
    destructive: WrittenAction = Action.ASK


class PolicyFile(Authored):
    levels: Annotated[list[str] | None, OneOrMore] = None
    defaults: Annotated[DefaultsSpec, OrEmptyMapping] = DefaultsSpec()
    taint_default: StrictBool = True
    origin_default: StrictBool = True
    approval_deadline: str | None = None
    escalation: Ladder = None
    escalation_reason: str | None = None
    egress: Annotated[dict[str, Names], OrEmptyMapping] = {}
    four_eyes: StrictBool = False
    rules: Annotated[list[RuleSpec], OrEmptyList] = []

    @model_validator(mode="before")
    @classmethod
    def _stored_form(cls, value: Any) -> Any:
        for key in ("floors", "gates"):
            if isinstance(value, dict) and key in value:
                message = f"a policy has no {key!r}: every rule goes under `rules`"
                fix = "move them there; `preset: label-egress` makes a rule a floor"
                raise MistakeError("unknown-key", message, fix, key)
        return value
