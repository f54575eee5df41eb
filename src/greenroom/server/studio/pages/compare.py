"""Compare draft: start a comparison, follow it, and read its verdict and its cases."""

from msgspec import Struct
from starlette.responses import Response

from greenroom.app.comparing.choices import comparison_choices
from greenroom.app.comparing.operations import (
    Named,
    Page,
    Query,
    Start,
    list_comparisons,
    remove_comparison,
    show_comparison,
    start_comparison,
    stop_comparison,
)
from greenroom.app.comparing.plan import Plan
from greenroom.app.nodes.listing import NodeQuery, list_nodes
from greenroom.app.operation import Count, Nothing
from greenroom.core.access import ADMINISTER, OPERATE
from greenroom.core.errors import GreenroomError, NotFoundError
from greenroom.core.figures import timestamp
from greenroom.reports.comparing import wording
from greenroom.server.studio import compare_views
from greenroom.server.studio.rendering import url
from greenroom.server.studio.visit import Pages, Visit

pages = Pages()
_HOME = "/studio/compare"
_ROWS = 100
_HELPERS = {"wording": wording, "views": compare_views, "timestamp": timestamp}


class Looking(Struct):
    different: bool = False
    offset: Count = 0
    case: str | None = None  # the one that is open
    baseline: Count | None = None  # which of its runs, from 1
    draft: Count | None = None


@pages.get(_HOME)
def home(visit: Visit) -> Response:
    return _home(visit)


def _home(visit: Visit, problem: GreenroomError | None = None) -> Response:
    page, choices = visit.query_as(Page, agent=None), None
    try:
        choices = visit.call(comparison_choices, Nothing())
    except NotFoundError:
        pass  # nothing is installed, which the page says
    except GreenroomError as error:
        problem = problem or error
    listed = visit.call(list_comparisons, page)
    values = {"choices": choices, "listed": listed, "page": page, **_HELPERS}
    pools = visit.call(list_nodes, NodeQuery()).for_drafts
    return visit.page("studio/compare/home.html", problem, pools=pools, **values)


@pages.post(_HOME, OPERATE)
def start(visit: Visit) -> Response:
    try:
        plan = visit.form_as(Plan, live_reads="live_reads" in visit.form)
        entry = visit.call(start_comparison, Start(agent=visit.form.get("agent"), plan=plan))
    except GreenroomError as error:
        return _home(visit, error)
    return visit.redirect(url(_HOME, entry.id))


@pages.get(f"{_HOME}/{{id}}")
def comparison(visit: Visit) -> Response:
    looking = visit.query_as(Looking)
    query = Query(id=visit.part("id"), content=looking.case is not None)
    shown = visit.call(show_comparison, query)
    if shown.report is None:
        return visit.page("studio/compare/running.html", None, entry=shown.entry, **_HELPERS)
    rows = [row for row in shown.report.rows if row.differs or not looking.different]
    values = {"entry": shown.entry, "report": shown.report, "rows": rows, "looking": looking}
    return visit.page("studio/compare/report.html", None, limit=_ROWS, **values, **_HELPERS)


@pages.post(f"{_HOME}/{{id}}/stop", OPERATE)
def stop(visit: Visit) -> Response:
    entry = visit.call(stop_comparison, Named(id=visit.part("id")))
    return visit.redirect(url(_HOME, entry.id))


@pages.post(f"{_HOME}/{{id}}/remove", ADMINISTER)
def remove(visit: Visit) -> Response:
    entry = visit.call(remove_comparison, Named(id=visit.part("id")))
    return visit.redirect(_HOME, done=f"Deleted the comparison {entry.id}.")
