"""Cases to the text of a case file."""

from collections.abc import Sequence
from typing import Any

from greenroom.spec.base import Authored
from greenroom.spec.case import Case
from greenroom.spec.yaml import emit

_KEY_ORDER = ("id", "description", "agent", "flow", "from", "history", "input", "turns")
STAGED = ("tools", "approvals", "answers")


def dump_cases(cases: Sequence[Case]) -> str:
    """A list of cases. Keys that hold their default are left out, bar `checks`.

    Half a surrogate pair, which no UTF-8 file can hold, is written as U+FFFD.
    """
    return "\n".join(emit.block([_as_data(case)]) for case in cases)


def _as_data(case: Case) -> dict[str, Any]:
    given = _given(case)
    if case.kept_from is not None:
        given["from"] = _given(case.kept_from)
        if case.kept_from.path is not None:
            given["from"]["path"] = emit.Inline(case.kept_from.path)
    data = {key: given[key] for key in _KEY_ORDER if key in given}
    return {**data, **staged_in(case), "checks": [_given(check) for check in case.checks]}


def staged_in(case: Case) -> dict[str, Any]:
    """Its `tools`, `approvals` and `answers`, where it has them."""
    return case.model_dump(include={key for key in STAGED if getattr(case, key)})


def _given(model: Authored) -> dict[str, Any]:
    return {
        field.alias or name: getattr(model, name)
        for name, field in type(model).model_fields.items()
        if getattr(model, name) != field.default
    }
