"""Release: the latest verdict, a new check with its progress, and the sealed reports."""

from starlette.responses import Response

from greenroom.app.plugins.versions import installed_revision
from greenroom.app.releasing.inputs import Inputs
from greenroom.app.releasing.operations import (
    Page,
    Query,
    Shown,
    Start,
    list_releases,
    show_release,
    start_release_check,
)
from greenroom.app.sealing.verifying import SentFiles, verified
from greenroom.core.access import ADMINISTER, VIEW_GOVERNANCE
from greenroom.core.errors import GreenroomError, NotFoundError
from greenroom.core.figures import timestamp
from greenroom.reports.release import wording
from greenroom.reports.sealed import wording as verifying
from greenroom.server.studio.rendering import url
from greenroom.server.studio.visit import Pages, Visit

pages = Pages()
_HOME = "/studio/release"
_ROWS = 20


@pages.get(_HOME, VIEW_GOVERNANCE)
def home(visit: Visit) -> Response:
    return _home(visit)


def _home(visit: Visit, problem: GreenroomError | None = None) -> Response:
    page = visit.query_as(Page, limit=_ROWS)
    newest = visit.call(list_releases, Page(limit=_ROWS)).releases
    sealed = next((one for one in newest if one.status == "finished"), None)
    return visit.page(
        "studio/release/home.html",
        problem,
        page=page,
        listed=visit.call(list_releases, page),
        running=[one for one in newest if one.status == "running"],
        installed=installed_revision(visit.context),
        **_values(visit, visit.call(show_release, Query(id=sealed.id)) if sealed else None),
    )


@pages.post(_HOME, ADMINISTER)
def start(visit: Visit) -> Response:
    try:
        inputs = Inputs(compare="compare" in visit.form)
        entry = visit.call(start_release_check, Start(inputs=inputs))
    except GreenroomError as error:
        return _home(visit, error)
    return visit.redirect(url(_HOME, entry.id))


@pages.get(f"{_HOME}/{{id}}", VIEW_GOVERNANCE)
def report(visit: Visit) -> Response:
    shown = visit.call(show_release, Query(id=visit.part("id")))
    template = "report" if shown.files else "running"
    return visit.page(f"studio/release/{template}.html", None, **_values(visit, shown))


@pages.get(f"{_HOME}/{{id}}/{{name}}", VIEW_GOVERNANCE)
def download(visit: Visit) -> Response:
    files, name = visit.call(show_release, Query(id=visit.part("id"))).files, visit.part("name")
    if name not in files:
        raise NotFoundError.of("no-file", "the report has no such file")
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(files[name], 200, headers, "application/octet-stream")


def _values(visit: Visit, shown: Shown | None) -> dict[str, object]:
    """A stored report is verified each time that it is shown."""
    found, _, sealed = None, None, None
    if shown and shown.files:
        files = SentFiles(files={name: text.encode() for name, text in shown.files.items()})
        found, _, sealed = verified(visit.context, files, whole_trail=False)
    return {
        "shown": shown,
        "found": found,
        "report": sealed if found and found.ok else None,
        "wording": wording,
        "verifying": verifying,
        "timestamp": timestamp,
    }
