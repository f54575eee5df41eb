"""reference/policy.json and reference/authoring-variants.json, as people write them."""

import re
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, model_validator

from greenroom.authoring.corpus.fixture import FixtureClass, VariantClass
from greenroom.authoring.corpus.observed import Outcome
from greenroom.authoring.drafting.codes import Family, IssueCode, family_of
from greenroom.core.redaction import Kind, is_secret
from greenroom.core.redaction.shapes import DETAILS, shaped
from greenroom.spec.base import Authored, MistakeError, MistakesError, Names

_NAME = re.compile(r"\w[\w.-]{0,99}")
_CHANNEL_ID = re.compile(r"\b[CDG](?=[A-Z]*\d)(?=\d*[A-Z]|0)[A-Z0-9]{8,10}\b")
_OUTCOME_OF: dict[Family, Outcome] = {
    "unsafe_brief": "seed_fail",
    "seed_error": "seed_fail",
    "build_error": "build_fail",
}


def _name(text: str) -> str:
    if not _NAME.fullmatch(text):
        fix = "use up to 100 letters, digits, '-', '_' and '.'"
        raise MistakeError("bad-value", "this is no name", fix)
    return text


def _not_blank(text: str) -> str:
    if not text.strip():
        raise MistakeError("bad-value", "this cannot be empty", "write a sentence")
    return text


def _fit_to_publish(text: str) -> str:
    """The message never quotes what it found."""
    found = {
        "a secret": is_secret("", text),
        "an e-mail address": any(one.kind is Kind.EMAIL for one in shaped(text, DETAILS)),
        "a channel id": bool(_CHANNEL_ID.search(text)),
    }
    if held := [what for what, is_held in found.items() if is_held]:
        message = f"this seems to hold {' and '.join(held)}"
        raise MistakeError("not-public", message, "describe the value in words")
    return text


Name: TypeAlias = Annotated[str, AfterValidator(_name)]
Sentence: TypeAlias = Annotated[str, AfterValidator(_not_blank)]
Public: TypeAlias = Annotated[Sentence, AfterValidator(_fit_to_publish)]
_EitherSpelling = BeforeValidator(lambda word: "seed_fail" if word == "icot_fail" else word)


def _conflict(key: str, message: str, fix: str) -> MistakeError:
    return MistakeError("conflict", message, fix, key)


def _unless_failing(key: str) -> MistakeError:
    return _conflict(key, f"{key!r} is given, but the outcome is pass", "remove it")


class SeedBuild(Authored):
    expected: Annotated[Literal["pass", "build_fail", "seed_fail"], _EitherSpelling]
    fixture_class: FixtureClass = Field(alias="class")
    reason: Sentence
    allowed_failure_codes: Names = []

    @model_validator(mode="after")
    def _agrees(self) -> Self:
        if self.fixture_class == "strict-positive" and self.expected != "pass":
            fix = "expect pass, or make it expected-negative"
            raise _conflict("expected", "a strict-positive fixture must build", fix)
        if self.expected == "pass" and self.allowed_failure_codes:
            raise _unless_failing("allowed_failure_codes")
        return self


class _File(Authored):
    for_editors: str | None = Field(None, alias="$schema")


class FixturePolicy(_File):
    seed_build: SeedBuild


class VariantsFile(_File):
    """Each variant is validated by itself, so that a broken one costs no other its run."""

    provider_family: Name
    variants: Annotated[list[Any], Field(min_length=1)]


class Variant(Authored):
    id: Name
    variant_class: VariantClass = Field(alias="class")
    brief: Public
    reason: Public | None = None
    expected_outcome: Annotated[Outcome, _EitherSpelling]
    expected_failure_family: Family | None = None
    expected_top_issue_code: IssueCode | None = None
    expected_top_issue_slot: Sentence | None = None
    allowed_failure_codes: Names = []
    seed_from_reference: StrictBool | None = None
    clear_fields: Names = []
    clear_slots: Names = []

    @property
    def is_seeded(self) -> bool:
        return self.variant_class == "positive" or bool(self.seed_from_reference)

    @model_validator(mode="after")
    def _agrees(self) -> Self:
        if mistakes := self._class_mistakes() or self._outcome_mistakes() + self._seed_mistakes():
            raise MistakesError(mistakes)
        return self

    def _class_mistakes(self) -> list[MistakeError]:
        is_positive = self.variant_class == "positive"
        if is_positive == (self.expected_outcome == "pass"):
            return []
        message = f"a variant of the class {self.variant_class} cannot end in "
        fix = "expect pass" if is_positive else "expect needs_input, build_fail or seed_fail"
        return [_conflict("expected_outcome", message + self.expected_outcome, fix)]

    def _outcome_mistakes(self) -> list[MistakeError]:
        outcome, family = self.expected_outcome, self.expected_failure_family
        is_due = {
            "expected_failure_family": outcome != "pass",
            "expected_top_issue_code": outcome == "needs_input",
            "expected_top_issue_slot": outcome == "needs_input",
        }
        mistakes = []
        for key, due in is_due.items():
            if due and getattr(self, key) is None:
                message = f"{key!r} is missing, which {outcome} needs"
                mistakes.append(MistakeError("missing-key", message, "add it"))
            elif not due and getattr(self, key) is not None:
                mistakes.append(_conflict(key, f"{outcome} has no {key!r}", "remove it"))
        if outcome == "pass" and self.allowed_failure_codes:
            mistakes.append(_unless_failing("allowed_failure_codes"))
        if mistakes or family is None:
            return mistakes
        code, key = self.expected_top_issue_code, "expected_failure_family"
        if (its_outcome := _OUTCOME_OF.get(family, "needs_input")) != outcome:
            message = f"the family {family} ends in {its_outcome}, not in {outcome}"
            return [_conflict(key, message, "change one of them")]
        if code and family_of(code) != family:
            return [_conflict(key, f"{code} is not of this family", f"write {family_of(code)}")]
        return []

    def _seed_mistakes(self) -> list[MistakeError]:
        cleared = [key for key in ("clear_fields", "clear_slots") if getattr(self, key)]
        if self.variant_class == "positive":
            keys = cleared + ["seed_from_reference"] * (self.seed_from_reference is False)
            message = "a positive variant uses the reference flow as it is"
            return [_conflict(key, message, "remove this") for key in keys]
        fix = 'add "seed_from_reference": true'
        message = "only a reference flow can be cleared"
        return [] if self.is_seeded else [_conflict(key, message, fix) for key in cleared]
