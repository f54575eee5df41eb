"""Change requests: the list, and one with its evidence."""

from starlette.responses import Response

from greenroom.app.changes.deciding import ChangeDenial, Verdict, approve_change, deny_change
from greenroom.app.changes.showing import ChangeQuery, ChangesQuery, list_changes, show_change
from greenroom.core.access import ADMINISTER, BACKTEST, VIEW_GOVERNANCE
from greenroom.core.errors import GreenroomError
from greenroom.policy.change_request import status_word
from greenroom.reports.policy import wording as policy_wording
from greenroom.server.studio.paging import Paging
from greenroom.server.studio.policy_views import CHANGES
from greenroom.server.studio.rendering import url
from greenroom.server.studio.visit import Pages, Visit

pages = Pages()


@pages.get(CHANGES, VIEW_GOVERNANCE)
def changes(visit: Visit) -> Response:
    paging = visit.query_as(Paging)
    status = "all" if visit.query.get("status") == "all" else "pending"
    query = visit.query_as(ChangesQuery, status=status, limit=paging.limit)
    return visit.page(
        "studio/changes/list.html", query=query, listed=visit.call(list_changes, query)
    )


@pages.get(f"{CHANGES}/{{change}}", VIEW_GOVERNANCE)
def change(visit: Visit) -> Response:
    return _change_page(visit)


def _change_page(visit: Visit, problem: GreenroomError | None = None) -> Response:
    view = visit.call(show_change, ChangeQuery(id=visit.part("change")))
    return visit.page("studio/changes/one.html", problem, view=view, wording=policy_wording)


@pages.post(f"{CHANGES}/{{change}}", ADMINISTER)
def decide(visit: Visit) -> Response:
    name = visit.part("change")
    try:
        if visit.form.get("do") == "approve":
            done = visit.call(approve_change, visit.form_as(Verdict, id=name))
        else:
            done = visit.call(deny_change, visit.form_as(ChangeDenial, id=name))
    except GreenroomError as error:
        return _change_page(visit, error)
    said = {"applied": "Approved.", "pending": "It waits for one more admin."}
    words = [
        said.get(done.status, f"{status_word(done.status).capitalize()}; nothing was changed.")
    ]
    if done.warnings:
        words.append("The lint has warnings, on the Policy page.")
    return visit.redirect(url(CHANGES, name), done=" ".join([*words, *done.notes]))


@pages.post(f"{CHANGES}/{{change}}/backtest", BACKTEST)
def backtest(visit: Visit) -> Response:
    view = visit.call(show_change, ChangeQuery(id=visit.part("change"), backtest="run"))
    return visit.redirect(url(CHANGES, view.id))
