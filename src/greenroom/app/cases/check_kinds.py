"""The kinds of check, as an editor offers them. A new kind is one more row of `KINDS`."""

from typing import Literal, NamedTuple, TypeAlias

from greenroom.core.decision import Action
from greenroom.core.message import Json

CheckData: TypeAlias = dict[str, Json]  # as a case's file holds it


Holds: TypeAlias = Literal[
    "function",
    "functions",
    "name",
    "names",  # apart by commas
    "choice",
    "flag",
    "count",
    "amount",
    "text",
    "code",
    "mapping",
    "value",  # text, or JSON
]


class Field(NamedTuple):
    key: str
    label: str
    holds: Holds
    example: str = ""
    choices: tuple[tuple[str, str], ...] = ()  # each value, and its word
    is_rare: bool = False  # folded away until it is used

    @property
    def quotes(self) -> bool:
        """Whether, in a kept case, it may hold what was said in production."""
        return self.holds in ("mapping", "text", "code", "value")


class Kind(NamedTuple):
    group: str
    label: str
    fields: tuple[Field, ...]  # the first has the kind's own key, and must be given


def _kind(group: str, label: str, *fields: Field) -> Kind:
    return Kind(group, label, fields)


_WITH = Field("with", "With arguments, as YAML or JSON", "mapping", "any arguments")
_ANY_CASE = Field("ignore_case", "Ignore letter case", "flag")
_STATUSES = tuple((one, one.title()) for one in ("completed", "failed", "cancelled", "waiting"))
_DECISIONS = tuple((action.value, action.word) for action in Action)

KINDS: dict[str, Kind] = {
    kind.fields[0].key: kind
    for kind in (
        _kind(
            "Path",
            "Calls",
            Field("calls", "Function", "function"),
            Field("times", "Times", "count", "any"),
            _WITH,
            Field("at_least", "At least", "count", is_rare=True),
            Field("at_most", "At most", "count", is_rare=True),
            Field("ignore", "Ignored arguments", "names", "note, items[].id", is_rare=True),
            Field("exact", "No other arguments", "flag", is_rare=True),
        ),
        _kind(
            "Path", "Calls in order", Field("calls_in_order", "Functions, in order", "functions")
        ),
        _kind("Path", "Never calls", Field("never_calls", "Function", "function"), _WITH),
        _kind("Path", "Only calls", Field("only_calls", "Functions, or patterns", "functions")),
        _kind(
            "Path",
            "No other changes",
            Field("no_other_changes", "Only the expected changing calls may succeed", "flag"),
        ),
        _kind(
            "Path",
            "Policy decides",
            Field("decision", "Decision", "choice", choices=_DECISIONS),
            Field("function", "For function", "function"),
            Field("rule", "By rule", "name", "any rule"),
        ),
        _kind("Answer", "Answer contains", Field("contains", "Text", "text"), _ANY_CASE),
        _kind("Answer", "Answer lacks", Field("not_contains", "Text", "text"), _ANY_CASE),
        _kind("Answer", "Answer equals", Field("equals", "Text, or a JSON value", "value")),
        _kind("Answer", "Answer matches", Field("pattern", "Pattern, in RE2", "code", r"A-\d+")),
        _kind(
            "Answer",
            "Answer schema",
            Field("schema", "JSON Schema, as YAML or JSON", "mapping", "type: object"),
        ),
        _kind("Ending", "Status", Field("status", "The job ends as", "choice", choices=_STATUSES)),
        _kind("Ending", "Error contains", Field("error", "Text", "text")),
        _kind("Limits", "Max turns", Field("max_turns", "Model calls", "count")),
        _kind("Limits", "Max tokens", Field("max_tokens", "Tokens, in and out", "count")),
        _kind("Limits", "Max cost", Field("max_cost", "Dollars", "amount", "0.05")),
        _kind("Limits", "Max time", Field("max_seconds", "Seconds, in live runs", "amount")),
        _kind(
            "Your own", "CEL", Field("cel", "Condition, over job", "code", "size(job.calls) < 5")
        ),
        _kind(
            "Your own", "Python", Field("python", "File and function", "name", "checks.py:polite")
        ),
        _kind(
            "Your own",
            "Model judges",
            Field("rubric", "Rubric", "text", "It apologises, and promises no date."),
            Field("model", "Judge", "name", "PROVIDER:MODEL, or leave it empty"),
        ),
    )
}


def kind_of(check: CheckData) -> str | None:
    return next((key for key in check if key in KINDS), None)


def quoting_keys(check: CheckData) -> list[str]:
    kind = kind_of(check)
    fields = KINDS[kind].fields if kind else ()
    return [field.key for field in fields if field.quotes and field.key in check]
