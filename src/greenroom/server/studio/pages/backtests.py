"""Policy › Backtests: start one, list the stored reports, and read one."""

from msgspec import Struct
from starlette.responses import Response

from greenroom.app.jobs.agents import list_agents
from greenroom.app.operation import Count, Nothing
from greenroom.app.policy.backtesting import (
    Named,
    Page,
    ReportQuery,
    Start,
    list_backtests,
    remove_backtest,
    show_backtest,
    start_backtest,
)
from greenroom.app.policy.showing import VersionQuery, show_policy
from greenroom.core.access import ADMINISTER, BACKTEST, VIEW_GOVERNANCE
from greenroom.core.errors import GreenroomError
from greenroom.server.studio.policy_views import RULES, policy_page
from greenroom.server.studio.rendering import url
from greenroom.server.studio.visit import Pages, Visit

pages = Pages()
_LIST, _REPORT = f"{RULES}/backtests", f"{RULES}/backtest"
_ROWS = 50
_UNNAMED = "(none)"  # in a filter: the class defaults, or the jobs that name no agent


class Filters(Struct):
    rule: str | None = None
    agent: str | None = None
    offset: Count = 0


@pages.get(_LIST, VIEW_GOVERNANCE)
def backtests(visit: Visit) -> Response:
    return _list_page(visit)


def _list_page(visit: Visit, problem: GreenroomError | None = None) -> Response:
    page = visit.query_as(Page, limit=_ROWS)
    policy = visit.call(show_policy, VersionQuery())
    return policy_page(
        visit,
        "backtests",
        problem,
        page=page,
        listed=visit.call(list_backtests, page),
        agents=visit.call(list_agents, Nothing()),
        shadows=[r for r in policy.rules if r.is_shadow and r.id not in policy.expired],
    )


@pages.post(_LIST, BACKTEST)
def start(visit: Visit) -> Response:
    """A shadow rule against the present policy or, with none named, that policy against none."""
    against = "policy" if visit.form.get("promote") else "ungated"
    try:
        report = visit.call(start_backtest, visit.form_as(Start, against=against, limit=1))
    except GreenroomError as error:
        return _list_page(visit, error)
    return visit.redirect(url(_REPORT, report.id))


@pages.get(f"{_REPORT}/{{report}}", VIEW_GOVERNANCE)
def report(visit: Visit) -> Response:
    filters = visit.query_as(Filters)
    rule, agent = ("" if one == _UNNAMED else one for one in (filters.rule, filters.agent))
    query = ReportQuery(
        id=visit.part("report"), rule=rule, agent=agent, limit=_ROWS, offset=filters.offset
    )
    found = visit.call(show_backtest, query)
    return policy_page(visit, "report", report=found, filters=filters, rows=_ROWS, unnamed=_UNNAMED)


@pages.post(f"{_REPORT}/{{report}}", ADMINISTER)
def remove(visit: Visit) -> Response:
    gone = visit.call(remove_backtest, Named(id=visit.part("report")))
    return visit.redirect(_LIST, done=f"Deleted the report {gone.removed}.")
