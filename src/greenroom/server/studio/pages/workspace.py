"""The workspace's files: the tree, the editor and the inspector."""

from typing import Annotated, Literal

from markupsafe import Markup
from msgspec import Meta, Struct
from starlette.responses import Response

from greenroom.app.building.operations import BuildQuery, build_flows
from greenroom.app.operation import Count, Name
from greenroom.app.plugins.diffing import changed_lines
from greenroom.app.plugins.explaining import ExplainQuery, explain_plugin
from greenroom.app.plugins.versions import DRAFT
from greenroom.app.workspace import editing
from greenroom.app.workspace.checking import CheckQuery, check_files
from greenroom.app.workspace.coverage import stored_coverage
from greenroom.app.workspace.reach import FileName
from greenroom.app.workspace.reading import (
    NO_FILE,
    FileList,
    FileQuery,
    FileRow,
    FileView,
    VersionQuery,
    list_files,
    read_file,
)
from greenroom.core.access import ADMINISTER
from greenroom.core.errors import ConflictError, GreenroomError, NotFoundError
from greenroom.reports.build import wording as build_wording
from greenroom.reports.explain import wording
from greenroom.reports.explain.files import DRAWING
from greenroom.reports.testing import wording as test_wording
from greenroom.server.studio.diff_rows import DiffRow, rows_of
from greenroom.server.studio.rendering import url
from greenroom.server.studio.visit import Pages, Visit
from greenroom.server.studio.workspace_views import WORKSPACE, tree_of, workspace_page

pages = Pages()
_MOST_CHARACTERS = 1_000_000  # that a browser edits with ease
_MEDIA_TYPES = {"svg": "image/svg+xml", "html": "text/html", "json": "application/json"}


class Address(Struct):
    file: FileName | None = None
    revision: Name = DRAFT
    line: Count | None = None
    tab: Literal["problems", "build", "checks", "explain"] = "problems"
    flow: Annotated[str, Meta(max_length=200)] | None = None


@pages.get(WORKSPACE)
def workspace(visit: Visit) -> Response:
    return _files_page(visit)


def _files_page(
    visit: Visit, problem: GreenroomError | None = None, typed: str | None = None
) -> Response:
    """`typed` stands in the editor in place of the file's text."""
    at = visit.query_as(Address)
    listed, view = FileList("the draft", "", at.revision == DRAFT, [], []), None
    try:
        listed = visit.call(list_files, VersionQuery(revision=at.revision))
        if file := at.file or _first_of(listed):
            view = visit.call(read_file, FileQuery(revision=at.revision, file=file))
    except GreenroomError as error:
        problem = problem or error
    is_conflict = isinstance(problem, ConflictError) and typed is not None
    version = view.version if view and (typed is None or is_conflict) else visit.form.get("version")
    if view is None and typed is not None:  # nothing that was typed is lost
        view = FileView(at.file or "", "", NO_FILE, in_revision=False, editable=True)
    unlisted = [FileRow(view.file, None)] if view and not view.in_revision else []
    return workspace_page(
        visit,
        "files",
        problem,
        at=at,
        listed=listed,
        tree=tree_of([*listed.files, *unlisted]),
        view=view,
        version=version or NO_FILE,
        typed=typed,
        is_too_long=typed is None and len((view and view.text) or "") > _MOST_CHARACTERS,
        overwrites=_overwritten(view, typed or "") if view and is_conflict else None,
        **_inspected(visit, at, view, typed),
    )


def _overwritten(view: FileView, typed: str) -> list[DiffRow]:
    return list(rows_of(changed_lines(view.text or "", typed)))


def _first_of(listed: FileList) -> str | None:
    files = [row.file for row in listed.files if not row.file.startswith(("evals/", "../"))]
    return min(files, key=lambda file: not file.startswith(("agents/", "flows/")), default=None)


def _inspected(
    visit: Visit, at: Address, view: FileView | None, typed: str | None
) -> dict[str, object]:
    found: dict[str, object] = {"problems": [], "failure": None}
    try:
        check = CheckQuery(revision=at.revision, file=view.file if view else None, text=typed)
        found["problems"] = visit.call(check_files, check).problems
        if at.tab == "build":
            builds = visit.call(build_flows, BuildQuery(revision=at.revision))
            built = next((one for one in builds.flows if view and one.file == view.file), None)
            found |= {"builds": builds, "built": built, "wording": build_wording}
        elif at.tab == "checks":
            stored = visit.call(stored_coverage, VersionQuery(revision=at.revision))
            found |= {"stored": stored, "wording": test_wording}
        elif at.tab == "explain":
            query = ExplainQuery(revision=at.revision, flow=at.flow and at.flow.strip(), files=True)
            explained = visit.call(explain_plugin, query)
            drawing = Markup(explained.files[DRAWING])
            found |= {"explained": explained, "drawing": drawing, "wording": wording}
    except GreenroomError as error:
        found["failure"] = error
    return found


@pages.post(WORKSPACE, ADMINISTER)
def write(visit: Visit) -> Response:
    at, text = visit.query_as(Address), visit.form.get("text")
    if text is None or at.revision != DRAFT:
        raise GreenroomError.of("bad-field", "only the text of a file of the draft can be saved")
    if visit.form.get("do") == "check":
        return _files_page(visit, typed=text)
    try:
        done = visit.call(
            editing.write_file, visit.form_as(editing.Writing, file=at.file, text=text)
        )
    except GreenroomError as error:
        return _files_page(visit, error, text)
    return visit.redirect(visit.here(line=None), done=f"Saved {done.file} in the draft.")


@pages.post(f"{WORKSPACE}/check", ADMINISTER)
def check_as_typed(visit: Visit) -> Response:
    """Only the list of problems, for the editor to put in place."""
    query = visit.form_as(CheckQuery, text=visit.form.get("text", ""))
    problems = visit.call(check_files, query).problems
    return visit.page("studio/workspace/problems.html", problems=problems, revision=None)


@pages.post(f"{WORKSPACE}/file", ADMINISTER)
def rename_or_remove(visit: Visit) -> Response:
    at = visit.query_as(Address)
    try:
        if visit.form.get("do") == "remove":
            done = visit.call(editing.remove_file, visit.form_as(editing.SeenFile, file=at.file))
            return visit.redirect(WORKSPACE, done=f"Deleted {done.file} from the draft.")
        renaming = visit.form_as(
            editing.Renaming, file=at.file, to=visit.form.get("to", "").strip()
        )
        done = visit.call(editing.rename_file, renaming)
    except GreenroomError as error:
        return _files_page(visit, error)
    return visit.redirect(url(WORKSPACE, file=done.file), done=f"Renamed {at.file} to {done.file}.")


@pages.get(f"{WORKSPACE}/download")
def download(visit: Visit) -> Response:
    name = visit.query.get("name", "")
    files = visit.call(explain_plugin, visit.query_as(ExplainQuery, files=True)).files
    if name not in files:
        raise NotFoundError.of("no-file", "there is no such file", f"choose of {', '.join(files)}")
    is_shown = name == DRAWING and "show" in visit.query
    headers = {} if is_shown else {"Content-Disposition": f'attachment; filename="{name}"'}
    media_type = _MEDIA_TYPES.get(name.rpartition(".")[2], "text/plain")
    return Response(files[name], 200, headers, media_type)
