"""The operations that add, change and remove a case in the plugin's files."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType

from greenroom.app.cases.check_kinds import CheckData, quoting_keys
from greenroom.app.cases.check_mistakes import each_check
from greenroom.app.cases.finding import CaseId, case_named, file_of, measured_now
from greenroom.app.cases.submitted import read_case, read_check
from greenroom.app.cases.versions import difference, recall, serve, version_of
from greenroom.app.cases.withholding import is_withheld, look_at
from greenroom.app.context import Context
from greenroom.app.operation import Count, Name, operation
from greenroom.core.access import ADMINISTER
from greenroom.core.diagnostic import Diagnostic, Place
from greenroom.core.errors import ConflictError, ForbiddenError, GreenroomError
from greenroom.evals.foreign.cases import slug
from greenroom.spec.case import Case
from greenroom.spec.checks import Check
from greenroom.spec.edits import case_edit
from greenroom.spec.edits.case_edit import as_written, cases_in
from greenroom.spec.edits.case_merge import EDITABLE, merge_case
from greenroom.store.files.plugin_folder import CASES

# The codes of the diagnostics that follow a conflict's first: a unified diff, and a version.
DIFFERENCE, VERSION = "difference", "version"

_MOST_CHECKS = Meta(max_length=1000)


class NewCase(CaseId):
    description: str | None = None
    agent: str | None = None
    input: Any = None
    checks: Annotated[list[CheckData], _MOST_CHECKS] = []


class EditedCheck(Struct, forbid_unknown_fields=True):
    check: CheckData
    was: Count | None = None  # its place in the version seen, from 0; withheld values stay with it


class Seen(CaseId):
    version: Name  # from case.show
    onto: Name | None = None  # after a conflict, the newer version to apply this to


class CaseEdit(Seen):
    """What is left out stays as it is."""

    description: str | UnsetType | None = UNSET
    agent: str | UnsetType | None = UNSET
    input: Any = UNSET
    checks: Annotated[list[EditedCheck], _MOST_CHECKS] | UnsetType = UNSET


class Saved(Struct):
    id: str
    file: str
    version: str
    changed: bool
    score_before: float | None
    score: float | None


@operation("case.add", ADMINISTER)
def add_case(context: Context, request: NewCase) -> Saved:
    """Add a case, in a file that is named after its id."""
    if request.id != request.id.strip() or not (request.id.isprintable() and request.id.strip(".")):
        fix = "use a short name, such as refund-damaged"
        raise GreenroomError.of("bad-id", f"{request.id!r} cannot be an id", fix)
    checks = each_check(request.checks, lambda number, data: read_check(context, number, data))
    fields = {key: getattr(request, key) for key in EDITABLE}
    case = read_case(context, {"id": request.id, **fields}).model_copy(update={"checks": checks})
    with context.tenant.editing:
        if place := context.folder.load().case_places.get(case.id):
            message = f"there is already a case {case.id!r}"
            raise ConflictError.of("repeated-name", message, "choose another id", place)
        stem = f"{CASES}/{slug(case.id) or 'cases'}"
        file = context.folder.find(stem) or f"{stem}.yaml"
        text = context.folder.read_text(file)
        edited = case_edit.add_case(text, file, case, context.limits)
        return _save(context, "case.add", case.id, file, text, edited)


@operation("case.edit", ADMINISTER)
def edit_case(context: Context, request: CaseEdit) -> Saved:
    """Change a case in its file, keeping the file's comments.

    If the file is no longer at `version`, the edit is refused with the difference and the new
    version. Sent again with that as `onto`, what it changes is applied to the new version.
    """

    def edited(file: str, text: str) -> str:
        is_as_seen = version_of(text) == request.version
        seen = text if is_as_seen else recall(context.tenant, file, request.version)
        now = case_named(cases_in(text, file, context.limits), request.id)
        base = (
            now
            if is_as_seen
            else case_named(cases_in(seen or "", file, context.limits), request.id)
        )
        if now is None:
            raise ConflictError.of("changed", "the case has just been removed", at=Place(file))
        case, origins = _wanted(context, request, base, now)
        if not is_as_seen:
            case, origins = merge_case(base or now, case, origins, now)
        return case_edit.change_case(text, file, case, origins, context.limits)

    return _change(context, "case.edit", request, edited)


@operation("case.remove", ADMINISTER)
def remove_case(context: Context, request: Seen) -> Saved:
    """Take a case out of its file, which is deleted if nothing is left in it."""

    def edited(file: str, text: str) -> str:
        return case_edit.remove_case(text, file, request.id, context.limits)

    return _change(context, "case.remove", request, edited)


def _change(context: Context, action: str, seen: Seen, edited: Callable[[str, str], str]) -> Saved:
    with context.tenant.editing:
        file = file_of(context.folder.load(), seen.id)
        text = context.folder.read_text(file) or ""
        if version_of(text) not in (seen.version, seen.onto):
            raise _conflict(context, action, seen, file, text, edited)
        return _save(context, action, seen.id, file, text, edited(file, text))


def _save(
    context: Context, action: str, case_id: str, file: str, text: str | None, edited: str
) -> Saved:
    before = measured_now(context).board.score()
    if edited != text:
        if context.folder.read_text(file) != text:  # a text editor takes no lock
            message = "this file has just changed, so nothing was saved"
            raise ConflictError.of("changed", message, "try again", Place(file))
        context.folder.write_text(file, edited, overwrite=text is not None)
        if edited.strip() in ("", "[]"):
            with suppress(OSError):  # an empty file does no harm
                (context.root / file).unlink()
        context.record(action, case_id, file=file)
    version = serve(context.tenant, file, edited)
    return Saved(
        case_id, file, version, edited != text, before, measured_now(context).board.score()
    )


def _conflict(
    context: Context, action: str, seen: Seen, file: str, text: str, edit: Callable[[str, str], str]
) -> ConflictError:
    old, name = recall(context.tenant, file, seen.version), "as you opened it"
    if old is None:
        with suppress(GreenroomError):
            old, name = edit(file, text), "with your edit"
    cases = [*cases_in(text, file, context.limits), *cases_in(old or "", file, context.limits)]
    fix = "look at the difference, then apply your edit to the new version or drop it"
    shown = []
    if any(is_withheld(context, case) for case in cases):
        fix = "the file quotes production, so seeing the difference needs `content`"
    elif old is not None and (diff := difference(old, text, name, "as it is now")):
        look_at(context, action, cases)
        shown.append(Diagnostic(DIFFERENCE, diff))
    else:
        fix = "apply your edit to the new version, or drop it"
    message = "this file has changed since you opened the case, so nothing was saved"
    version = Diagnostic(VERSION, serve(context.tenant, file, text))
    return ConflictError(Diagnostic("changed", message, Place(file), fix), *shown, version)


def _wanted(
    context: Context, request: CaseEdit, base: Case | None, now: Case
) -> tuple[Case, list[int | None]]:
    """The case as the editor left it, and where each check was. `base` is what they opened."""
    start = base or now
    withheld = is_withheld(context, now) or is_withheld(context, start)
    fields = {key: value for key in EDITABLE if (value := getattr(request, key)) is not UNSET}
    if withheld and "input" in fields:
        message = "changing the input of a kept case needs the `content` permission"
        raise ForbiddenError.of("forbidden", message, "ask an admin who has it")
    around = {"id": start.id, "flow": start.flow, "turns": [None] * bool(start.turns)}
    given = read_case(context, around | fields)
    case = start.model_copy(update={key: getattr(given, key) for key in fields})
    if request.checks is UNSET:
        return case, [*range(len(case.checks))]
    origins = [one.was if base else None for one in request.checks]
    places = [was for was in origins if was is not None]
    if len(set(places)) < len(places) or any(was >= len(start.checks) for was in places):
        fix = "give each old check's place once, counting from 0"
        raise GreenroomError.of("bad-check", "`was` repeats, or names no check of the case", fix)
    if withheld and base is None and any(quoting_keys(as_written(one)) for one in now.checks):
        message = "the version that you opened is gone, and with it the values that you cannot see"
        raise ConflictError.of("changed", message, "open the case again")

    def read(number: int, one: EditedCheck) -> Check:
        was = origins[number - 1]
        old = None if was is None else start.checks[was]
        return read_check(context, number, one.check, old, withheld)

    return case.model_copy(update={"checks": each_check(request.checks, read)}), origins
