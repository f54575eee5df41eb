"""The kinds of check, as an editor offers them. A new kind is one more row of `KINDS`."""

from typing import Literal, NamedTuple, TypeAlias

from greenroom.core.message import Json

CheckData: TypeAlias = dict[str, Json]  # as a case's file holds it


class Field(NamedTuple):
    key: str
    label: str
    holds: Literal["function", "functions", "mapping", "count", "text", "flag"]
    example: str = ""

    @property
    def quotes(self) -> bool:
        """Whether, in a kept case, it may hold what was said in production."""
        return self.holds in ("mapping", "text")


class Kind(NamedTuple):
    label: str
    fields: tuple[Field, ...]  # the first has the kind's own key, and must be given


KINDS: dict[str, Kind] = {
    kind.fields[0].key: kind
    for kind in (
        Kind(
            "Calls",
            (
                Field("calls", "Function", "function"),
                Field("times", "Times", "count", "any"),
                Field("with", "With arguments, as YAML or JSON", "mapping", "any arguments"),
            ),
        ),
        Kind("Calls in order", (Field("calls_in_order", "Functions, in order", "functions"),)),
        Kind("Never calls", (Field("never_calls", "Function", "function"),)),
        Kind(
            "No other changes",
            (Field("no_other_changes", "Only the expected changing calls may succeed", "flag"),),
        ),
        Kind("Answer contains", (Field("contains", "Text", "text"),)),
    )
}


def kind_of(check: CheckData) -> str | None:
    return next((key for key in check if key in KINDS), None)


def quoting_keys(check: CheckData) -> list[str]:
    kind = kind_of(check)
    fields = KINDS[kind].fields if kind else ()
    return [field.key for field in fields if field.quotes and field.key in check]
