"""A case as the texts of a form, and back.

A browser changes some text just by showing it, such as carriage returns. So the form carries what
it was filled from, and what comes back as it was shown counts as untouched.
"""

import json
from dataclasses import dataclass, field
from typing import Any

import msgspec
from starlette.datastructures import ImmutableMultiDict

from greenroom.app.cases.check_kinds import KINDS, CheckData, Field, kind_of
from greenroom.app.cases.check_mistakes import ChecksError, FieldMistake, each_check
from greenroom.app.cases.editing import EditedCheck
from greenroom.app.cases.reading import CaseView, CheckView
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.evals.checks.values import NOT_JSON, parsed
from greenroom.reports.templating import environment
from greenroom.spec.yaml import emit
from greenroom.spec.yaml.read import read_document, with_line_feeds

Form = ImmutableMultiDict[str, str]


@dataclass
class Row:
    kind: str
    texts: dict[str, list[str]]  # by field; only a list of functions has several
    was: str = ""
    withheld: list[str] = field(default_factory=list)
    original: str = ""  # the check as JSON

    @classmethod
    def new(cls, check: CheckData) -> "Row":
        kind = kind_of(check) or ""
        return cls(kind, _texts_of(kind, check))

    @classmethod
    def blank(cls, kind: str) -> "Row":
        return cls.new({kind: True}) if KINDS[kind].fields[0].holds == "flag" else cls(kind, {})

    @classmethod
    def of(cls, view: CheckView, number: int) -> "Row":
        texts = _texts_of(view.kind, view.check)
        return cls(view.kind, texts, str(number), view.withheld, json.dumps(view.check))

    @classmethod
    def posted(cls, form: Form, key: str) -> "Row":
        kind, was, original = (form.get(f"{key}.{n}", "") for n in ("kind", "was", "original"))
        if kind not in KINDS or not (was == "" or (was.isdecimal() and len(was) < 9)):
            raise _not_ours()
        texts = {one.key: form.getlist(f"{key}.{one.key}") for one in KINDS[kind].fields}
        return cls(kind, texts, was, form.getlist(f"{key}.withheld"), original)

    def text(self, key: str) -> str:
        return "".join(self.texts.get(key, ()))

    def edited(self, number: int, limits: Limits) -> EditedCheck:
        original = _loaded(self.original)
        check = {}
        for position, one in enumerate(KINDS[self.kind].fields):
            typed = [text for text in self.texts.get(one.key, ()) if text]
            if one.key in self.withheld:
                continue
            if one.key in original and typed == _as_returned(_shown(one, original[one.key])):
                check[one.key] = original[one.key]
            elif not position or "".join(typed).strip():
                try:
                    check[one.key] = _parsed(one, typed, limits)
                except GreenroomError as error:
                    mistake = FieldMistake(number, one.key, error.diagnostics[0])
                    raise ChecksError.at([mistake]) from None
        return EditedCheck(check, int(self.was) if self.was else None)


@dataclass
class CaseForm:
    id: str = ""
    description: str = ""
    agent: str = ""
    input: str = ""
    input_is_data: bool = False
    rows: list[Row] = field(default_factory=list)
    version: str = ""
    original: str = ""  # the three texts as they were shown, as JSON

    @classmethod
    def of(cls, view: CaseView) -> "CaseForm":
        is_data = not isinstance(view.input, str | None)
        shown: dict[str, Any] = {
            "description": view.case.description or "",
            "agent": view.case.agent or "",
            "input": _as_yaml(view.input) if is_data else view.input or "",
            "input_is_data": is_data,
        }
        rows = [Row.of(check, number) for number, check in enumerate(view.checks)]
        original = json.dumps(shown)
        return cls(view.case.id, **shown, rows=rows, version=view.version, original=original)

    @classmethod
    def posted(cls, form: Form) -> "CaseForm":
        return cls(
            id=form.get("id", ""),
            description=form.get("description", ""),
            agent=form.get("agent", ""),
            input=form.get("input", ""),
            input_is_data="input_is_data" in form,
            rows=[Row.posted(form, key) for key in form.getlist("row")],
            version=form.get("version", ""),
            original=form.get("original", ""),
        )

    def changes(self, limits: Limits) -> dict[str, Any]:
        """The fields, other than the checks, that were typed in."""
        original = _loaded(self.original)
        changes: dict[str, Any] = {}
        for name in ("description", "agent", "input"):
            typed = getattr(self, name)
            is_recast = name == "input" and self.input_is_data != bool(
                original.get("input_is_data")
            )
            if is_recast or typed != "".join(_as_returned([str(original.get(name, ""))])):
                changes[name] = (typed if name == "input" else typed.strip()) or None
        if self.input_is_data and "input" in changes:
            changes["input"] = _data(self.input, "the input", limits)
        return changes

    def checks(self, limits: Limits) -> list[EditedCheck]:
        return each_check(self.rows, lambda number, row: row.edited(number, limits))


def _texts_of(kind: str, check: CheckData) -> dict[str, list[str]]:
    return {one.key: _shown(one, check[one.key]) for one in KINDS[kind].fields if one.key in check}


def _shown(one: Field, value: Any) -> list[str]:
    if one.holds == "functions" and isinstance(value, list):
        return [str(name) for name in value]
    if one.holds == "flag":
        return ["true"] if value else []
    if one.holds == "names":
        return [", ".join(value)]
    if one.holds == "value" and not (isinstance(value, str) and parsed(value) is NOT_JSON):
        return [json.dumps(value, ensure_ascii=False)]
    return [_as_yaml(value) if one.holds == "mapping" else str(value)]


def _parsed(one: Field, typed: list[str], limits: Limits) -> Any:
    text = "".join(typed)
    if one.holds == "functions":
        return [name.strip() for name in typed if name.strip()]
    if one.holds == "flag":
        return bool(typed)
    if one.holds == "names":
        return [name.strip() for name in text.split(",") if name.strip()]
    if one.holds == "value" and (value := parsed(text)) is not NOT_JSON:
        return value
    if one.holds in ("mapping", "count", "amount"):
        return _data(text, f"`{one.key}`", limits)
    return text if one.holds in ("text", "code", "value") else text.strip()


def _as_yaml(value: Any) -> str:
    text = emit.block(value) if isinstance(value, dict | list) else emit.inline(value)
    # A last line feed belongs to the value when a block of text ends it.
    return text if "|" in text else text.removesuffix("\n")


def _as_returned(texts: list[str]) -> list[str]:
    showable = environment().finalize or str
    return [with_line_feeds(showable(text)) for text in texts if text]


def _data(text: str, where: str, limits: Limits) -> Any:
    problems: list[Diagnostic] = []
    data = read_document(text, "", limits, problems).data
    if problems:
        first = problems[0]
        line = f", line {first.place.line}" if first.place and first.place.line else ""
        raise GreenroomError.of(first.code, f"{where}{line}: {first.message}", first.fix)
    return data


def _loaded(text: str) -> dict[str, Any]:
    try:
        return msgspec.convert(json.loads(text or "{}"), dict[str, Any])
    except (ValueError, RecursionError):
        raise _not_ours() from None


def _not_ours() -> GreenroomError:
    return GreenroomError.of("bad-field", "this is not the editor's form", "open the case again")
