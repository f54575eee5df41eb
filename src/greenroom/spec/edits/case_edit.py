"""Changes to a file of cases that leave the rest of it as its author wrote it.

Each returns the new text, or raises: when the file does not load, and when loading the new text
shows any change but the one that was asked for.
"""

import json
from collections.abc import Callable, Sequence
from typing import Any

from greenroom.core.diagnostic import Place
from greenroom.core.errors import ConflictError, GreenroomError, NotFoundError
from greenroom.core.limits import Limits
from greenroom.spec.base import Authored
from greenroom.spec.case import Case
from greenroom.spec.load import PluginLoader
from greenroom.spec.yaml.layout import (
    Edit,
    line_end,
    line_start,
    with_comments_above,
)
from greenroom.spec.yaml.patch import Patch, Traced, fingerprint, origins_of
from greenroom.spec.yaml.read import read_documents
from greenroom.spec.yaml.rewriting import Rewriter
from greenroom.spec.yaml.splice import Span

_DEFAULT_LIMITS = Limits()


def cases_in(text: str, file: str, limits: Limits = _DEFAULT_LIMITS) -> tuple[Case, ...]:
    loader = PluginLoader(limits)
    loader.add_cases(text, file)
    return loader.finish().cases


def as_written(model: Authored) -> dict[str, Any]:
    """A case or a check as a file holds it, without the keys that hold their default."""
    return model.model_dump(by_alias=True, exclude_defaults=True)


def change_case(
    text: str,
    file: str,
    case: Case,
    origins: Sequence[int | None] | None = None,
    limits: Limits = _DEFAULT_LIMITS,
) -> str:
    """Makes the case of that id equal to this one.

    `origins` says which of the old checks each check is, so that a changed one keeps its comments.
    """
    cases = _CaseFile(text, file, limits)
    number = cases.number_of(case.id)
    old = cases.cases[number]
    if _same([old], [case]):
        return text

    def edits(patch: Patch) -> list[Edit]:
        span, written = cases.case_at(patch, number)
        wanted = _rewritten(written, old, case, origins)
        inside = patch.within(span, written, wanted)
        return inside or [Edit(span.start, span.end, patch.one_line(wanted))]

    return cases.edited(edits, [*cases.cases[:number], case, *cases.cases[number + 1 :]], case.id)


def add_case(text: str | None, file: str, case: Case, limits: Limits = _DEFAULT_LIMITS) -> str:
    """Puts the case last, in the manner of the others."""
    cases = _CaseFile(text or "", file, limits)
    if any(other.id == case.id for other in cases.cases):
        message = f"there is already a case {case.id!r}"
        raise ConflictError.of("repeated-name", message, "choose another id", Place(file))
    data = {**as_written(case), "checks": [as_written(check) for check in case.checks]}

    def edits(patch: Patch) -> list[Edit]:
        end = len(patch.text)
        if not cases.documents:
            tall = json.dumps([data], indent=2, ensure_ascii=False) + "\n"
            whole = Edit(0, end, tall) if cases.is_json else Edit(end, end, patch.lines([data]))
            return [whole]
        span, last = cases.spans(patch)[-1], cases.documents[-1]
        if span.is_list and last:
            return patch.items(span, last, Traced([*last, data], [*range(len(last)), None]))
        if span.is_list:
            return [Edit(span.start, span.end, patch.one_line([data]))]
        if cases.is_json:
            both = f"[{patch.text[span.start : span.end]}, {patch.one_line(data)}]"
            return [Edit(span.start, span.end, both)]
        return [Edit(end, end, f"---\n{patch.lines(data)}")]

    return cases.edited(edits, [*cases.cases, case], case.id)


def remove_case(text: str, file: str, case_id: str, limits: Limits = _DEFAULT_LIMITS) -> str:
    """The comments in it and right above it go with it, unless they open the file."""
    cases = _CaseFile(text, file, limits)
    number = cases.number_of(case_id)
    document, item = cases.places[number]

    def edits(patch: Patch) -> list[Edit]:
        span, data = cases.spans(patch)[document], cases.documents[document]
        if item is not None and (len(data) > 1 or span.in_brackets):
            others = [index for index in range(len(data)) if index != item]
            return patch.items(span, data, Traced([data[index] for index in others], others))
        if cases.is_json:
            return [Edit(span.start, span.end, "[]")]
        start = with_comments_above(patch.text, line_start(patch.text, span.start))
        if document and patch.text.endswith("\n---\n", 0, start):
            start -= len("---\n")
        return [Edit(start, line_end(patch.text, span.end), "")]

    return cases.edited(edits, [*cases.cases[:number], *cases.cases[number + 1 :]], case_id)


class _CaseFile:
    def __init__(self, text: str, file: str, limits: Limits) -> None:
        self._file, self._limits = file, limits
        self.cases = cases_in(text, file, limits)
        self.documents = [document.data for document in read_documents(text, file, limits, [])]
        self.places = [
            (number, item)
            for number, data in enumerate(self.documents)
            for item in (range(len(data)) if isinstance(data, list) else [None])
        ]
        self._rewriter = Rewriter(text, file)
        self.is_json = self._rewriter.is_json

    def number_of(self, case_id: str) -> int:
        for number, case in enumerate(self.cases):
            if case.id == case_id:
                return number
        raise NotFoundError.of("no-case", f"it has no case {case_id!r}", at=Place(self._file))

    def spans(self, patch: Patch) -> list[Span]:
        """Of the documents that are not empty."""
        return [span for span in patch.source.documents if span.is_mapping or span.is_list]

    def case_at(self, patch: Patch, number: int) -> tuple[Span, dict[str, Any]]:
        document, item = self.places[number]
        span, data = self.spans(patch)[document], self.documents[document]
        return (span, data) if item is None else (span.parts[item], data[item])

    def edited(
        self, edits: Callable[[Patch], list[Edit]], expected: Sequence[Case], case_id: str
    ) -> str:
        text = self._rewriter.rewritten(
            edits, lambda new: _same(cases_in(new, self._file, self._limits), expected)
        )
        if text is not None:
            return text
        message = f"{case_id!r} cannot be changed without changing more of the file"
        fix = "edit it by hand; an anchor (&name) may share a part of it"
        raise GreenroomError.of("cannot-edit", message, fix, Place(self._file))


def _rewritten(
    written: dict[str, Any], old: Case, new: Case, origins: Sequence[int | None] | None
) -> dict[str, Any]:
    wanted = _respelled(written, old, new)
    was, now = ([as_written(check) for check in case.checks] for case in (old, new))
    if fingerprint(was) != fingerprint(now):
        origins = origins_of(was, now) if origins is None else origins
        checks = [
            as_written(check)
            if at is None
            else _respelled(written["checks"][at], old.checks[at], check)
            for check, at in zip(new.checks, origins, strict=True)
        ]
        wanted["checks"] = Traced(checks, origins)
    return wanted


def _respelled(written: dict[str, Any], old: Authored, new: Authored) -> dict[str, Any]:
    """The new data, in which what did not change is spelled as it was, as `7` for "7"."""
    was, now = as_written(old), as_written(new)
    wanted = {}
    for name, field in type(new).model_fields.items():
        key = field.alias or name
        source = written if fingerprint(was.get(key)) == fingerprint(now.get(key)) else now
        if key in source:
            wanted[key] = source[key]
    return wanted


def _same(first: Sequence[Case], second: Sequence[Case]) -> bool:
    return fingerprint([*map(as_written, first)]) == fingerprint([*map(as_written, second)])
