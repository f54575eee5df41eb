"""Reads the case or the check that an editor sent, by the rules of a file."""

from typing import Any

from msgspec.structs import replace

from greenroom.app.cases.check_kinds import KINDS, CheckData, kind_of, quoting_keys
from greenroom.app.cases.check_mistakes import ChecksError, FieldMistake
from greenroom.app.context import Context
from greenroom.core.diagnostic import Diagnostic, Place
from greenroom.core.errors import ForbiddenError, GreenroomError
from greenroom.spec.case import Case
from greenroom.spec.checks import Check
from greenroom.spec.edits.case_edit import as_written, cases_in
from greenroom.spec.yaml import emit
from greenroom.spec.yaml.compose import too_deep
from greenroom.spec.yaml.patch import fingerprint
from greenroom.spec.yaml.read import read_document


def read_check(
    context: Context, number: int, data: CheckData, old: Check | None = None, withheld: bool = False
) -> Check:
    if old is not None:
        written = as_written(old)
        if withheld:
            hidden = {key: written[key] for key in quoting_keys(written)}
            if hidden and (kind_of(data) not in (None, kind_of(written)) or hidden.keys() & data):
                message = f"check {number}: changing what is withheld needs `content`"
                raise ForbiddenError.of("forbidden", message, "remove the check, and add another")
            data = data | hidden
        if fingerprint(data) == fingerprint(written):
            return old
    kind = kind_of(data) or ""
    if kind and _is_empty(kind, data[kind]):
        message, fix = f"{KINDS[kind].label!r} is empty", "fill it in, or remove it"
        raise ChecksError.at(
            [FieldMistake(number, kind, Diagnostic("bad-check", message, fix=fix))]
        )
    text = _as_file(context, {"id": "-", "checks": [data]})
    try:
        return cases_in(text, "the case", context.limits)[0].checks[0]
    except GreenroomError as error:
        check = read_document(text, "", context.limits, []).part("checks").part(0)
        starts = {key: check.place(key).line or 0 for key in data}

        def key_at(place: Place | None) -> str:
            line = (place and place.line) or 0
            return next((key for key in reversed(starts) if starts[key] <= line), kind)

        raise ChecksError.at(
            FieldMistake(number, key_at(one.place), replace(one, place=None))
            for one in error.diagnostics
        ) from None


def _is_empty(kind: str, value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value in (None, []) and kind not in ("equals", "only_calls")


def read_case(context: Context, data: dict[str, Any]) -> Case:
    text = _as_file(context, data)
    try:
        return cases_in(text, "the case", context.limits)[0]
    except GreenroomError as error:
        raise GreenroomError(*(replace(one, place=None) for one in error.diagnostics)) from None


def _as_file(context: Context, data: dict[str, Any]) -> str:
    try:
        return emit.block(data)
    except RecursionError:
        raise too_deep(Place("the case"), context.limits) from None
