"""The checks of a case, as people write them. `evals.checks` judges them."""

import json
import re
from functools import cache, lru_cache
from posixpath import normpath
from typing import Annotated, Any, Literal, Self, TypeAlias, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StrictBool,
    StrictInt,
    TypeAdapter,
    model_validator,
)

from greenroom.core.diagnostic import did_you_mean
from greenroom.spec.base import Authored, MistakeError, Names, OneOrMore
from greenroom.spec.json_schema import Schema
from greenroom.spec.patterns import compiled_or_mistake

_ARGUMENT_PATH = re.compile(r"[^.\[\]]+(\[\])*(\.[^.\[\]]+(\[\])*)*")
_FILE_AND_FUNCTION = re.compile(r"[^/\\:][^\\:]*\.py:[^\W\d]\w*")


@lru_cache(maxsize=1024)
def compiled_pattern(pattern: str) -> Any:
    """Raises `MistakeError`."""
    fix = "write it in RE2's syntax, which has no look-around and no back-references"
    return compiled_or_mistake(pattern, fix)


def _pattern(pattern: str) -> str:
    compiled_pattern(pattern)
    return pattern


def _expression(source: str) -> str:
    from greenroom.spec.job_expression import expression_of  # CEL is slow to import

    expression_of(source)
    return source


@cache
def _schemas() -> TypeAdapter[dict[str, Any]]:
    return TypeAdapter(Schema)


@lru_cache(maxsize=1024)
def _check_schema(written: str) -> None:
    _schemas().validate_python(json.loads(written))


def _schema(schema: dict[str, Any]) -> dict[str, Any]:
    _check_schema(json.dumps(schema))  # once, though hundreds of cases may share it
    return schema


def _argument_path(path: str) -> str:
    if not _ARGUMENT_PATH.fullmatch(path):
        fix = "write one such as note, address.zip or 'items[].note'"
        raise MistakeError("bad-value", f"{path!r} names no argument", fix)
    return path


def _function_in_a_file(name: str) -> str:
    if not _FILE_AND_FUNCTION.fullmatch(name) or ".." in name.split("/"):
        fix = "write FILE:FUNCTION from the plugin's folder, as in evals/checks.py:is_polite"
        raise MistakeError("bad-value", f"{name!r} names no function of the plugin", fix)
    return name


def _no_flag(text: Any) -> Any:
    if isinstance(text, bool):
        fix = f"write `status: {'failed' if text else 'completed'}`"
        raise MistakeError("wrong-type", "'error' is a text that the job's error holds", fix)
    return text


def _not_blank(text: str) -> str:
    if not text.strip():
        raise MistakeError("bad-value", "this cannot be blank", None)
    return text


_Text = Annotated[str, AfterValidator(_not_blank)]
_Count = Annotated[StrictInt, Field(ge=0)]
_Amount = Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)]


class Calls(Authored):
    """The function is called, whatever came of it. The counts are of calls that did not fail."""

    calls: str
    arguments: dict[str, Any] | None = Field(default=None, alias="with")
    times: StrictInt | None = Field(default=None, ge=1)
    at_least: _Count | None = None
    at_most: _Count | None = None
    exact: StrictBool = False
    ignore: Annotated[list[Annotated[str, AfterValidator(_argument_path)]], OneOrMore] = []

    @model_validator(mode="after")
    def _can_hold(self) -> Self:
        if self.times is not None and (self.at_least, self.at_most) != (None, None):
            message = "'times' leaves no room for 'at_least' or 'at_most'"
            raise MistakeError("conflict", message, "keep the number or the range", "times")
        if self.at_most is not None and (self.at_least or 0) > self.at_most:
            raise MistakeError("conflict", "'at_least' is more than 'at_most'", None, "at_least")
        if self.ignore and not (self.exact or self.arguments):
            message = "'ignore' does nothing here, as no argument is checked"
            raise MistakeError("conflict", message, "add `with` and `exact: true`", "ignore")
        return self

    @property
    def is_optional(self) -> bool:
        return self.at_least == 0


class CallsInOrder(Authored):
    calls_in_order: Names


class NeverCalls(Authored):
    never_calls: str
    arguments: dict[str, Any] | None = Field(default=None, alias="with")


class OnlyCalls(Authored):
    only_calls: Names


class NoOtherChanges(Authored):
    """No changing call succeeds beyond those that the case's checks expect."""

    no_other_changes: StrictBool


class Contains(Authored):
    contains: str
    ignore_case: StrictBool = False


class NotContains(Authored):
    not_contains: _Text
    ignore_case: StrictBool = False


class Equals(Authored):
    equals: Any


class Pattern(Authored):
    pattern: Annotated[str, AfterValidator(_pattern)]


class FitsSchema(Authored):
    fits: Annotated[dict[str, Any], AfterValidator(_schema)] = Field(alias="schema")


class HasStatus(Authored):
    status: Literal["completed", "failed", "cancelled", "waiting"]


class HasError(Authored):
    error: Annotated[_Text, BeforeValidator(_no_flag)]


class MaxTurns(Authored):
    max_turns: _Count


class MaxTokens(Authored):
    max_tokens: _Count


class MaxCost(Authored):
    max_cost: _Amount


class MaxSeconds(Authored):
    max_seconds: _Amount


class Decides(Authored):
    decision: Annotated[
        Literal["allow", "ask", "deny"],
        BeforeValidator(lambda word: "deny" if word == "refuse" else word),
    ]
    function: _Text | None = None
    rule: _Text | None = None

    @model_validator(mode="after")
    def _says_of_what(self) -> Self:
        if self.function is None and self.rule is None:
            fix = "add `function: NAME`, `rule: ID` or both"
            raise MistakeError("missing-key", "this does not say which decision is meant", fix)
        return self


class Cel(Authored):
    cel: Annotated[str, AfterValidator(_expression)]


class Python(Authored):
    python: Annotated[str, AfterValidator(_function_in_a_file)]

    @property
    def file(self) -> str:
        return normpath(self.python.rpartition(":")[0])


class Rubric(Authored):
    rubric: _Text
    model: _Text | None = None


Check: TypeAlias = (
    Calls
    | CallsInOrder
    | NeverCalls
    | OnlyCalls
    | NoOtherChanges
    | Contains
    | NotContains
    | Equals
    | Pattern
    | FitsSchema
    | HasStatus
    | HasError
    | MaxTurns
    | MaxTokens
    | MaxCost
    | MaxSeconds
    | Decides
    | Cel
    | Python
    | Rubric
)


@cache
def keys_of(kind: type[Check]) -> dict[str, str]:
    """Each key's attribute. A check is recognised by its first key."""
    return {field.alias or name: name for name, field in kind.model_fields.items()}


CHECK_KINDS: dict[str, type[Check]] = {next(iter(keys_of(k))): k for k in get_args(Check)}


def as_its_kind(check: Any) -> Check:
    if not isinstance(check, dict) and isinstance(check, Check):
        return check
    if not isinstance(check, dict) or not check:
        message = "a check is a key and a value, like `calls: NAME`"
        raise MistakeError("wrong-type", message, _CHOICES)
    kinds = [key for key in check if key in CHECK_KINDS]
    if len(kinds) > 1:
        message = f"{kinds[0]!r} and {kinds[1]!r} are two checks"
        raise MistakeError("conflict", message, "start each with its own '- '", kinds[1])
    if kinds:
        return CHECK_KINDS[kinds[0]].model_validate(check)
    owners = {key: name for name, kind in reversed(CHECK_KINDS.items()) for key in keys_of(kind)}
    unknown = next((key for key in check if key not in owners), None)
    if unknown is None:
        first = next(iter(check))
        message = f"{first!r} belongs to a `{owners[first]}` check"
        raise MistakeError("unknown-check", message, "put it under one, with no '- ' of its own")
    fix = did_you_mean(str(unknown).lower(), CHECK_KINDS) or _CHOICES
    raise MistakeError("unknown-check", f"unknown check {unknown!r}", fix, unknown)


_CHOICES = f"the checks are {', '.join(CHECK_KINDS)}"
