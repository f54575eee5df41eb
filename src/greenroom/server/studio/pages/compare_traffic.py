"""Compare on traffic: put a draft at the model calls of production jobs."""

from starlette.responses import Response

from greenroom.app.comparing.operations import Named
from greenroom.app.comparing.traffic.operations import (
    TrafficStart,
    show_traffic,
    start_traffic,
    stop_traffic,
)
from greenroom.app.comparing.traffic.plan import TrafficPlan
from greenroom.app.jobs.agents import list_agents
from greenroom.app.nodes.listing import NodeQuery, list_nodes
from greenroom.app.operation import Nothing
from greenroom.app.plugins.versions import DRAFT
from greenroom.core.access import KEEP
from greenroom.core.errors import GreenroomError
from greenroom.coverage.report import FunctionRow
from greenroom.reports.chips import Chains
from greenroom.reports.comparing import traffic_wording
from greenroom.server.studio.rendering import url
from greenroom.server.studio.visit import Pages, Visit

pages = Pages()
_HOME = "/studio/compare-traffic"


@pages.get(_HOME, KEEP)
def home(visit: Visit) -> Response:
    return _home(visit)


def _home(visit: Visit, problem: GreenroomError | None = None) -> Response:
    traffic = visit.call(list_agents, Nothing())
    pools = visit.call(list_nodes, NodeQuery()).for_drafts
    return visit.page("studio/compare_traffic/home.html", problem, traffic=traffic, pools=pools)


@pages.post(_HOME, KEEP)
def start(visit: Visit) -> Response:
    try:
        draft = DRAFT if "draft" in visit.form else None
        run = visit.call(start_traffic, TrafficStart(plan=visit.form_as(TrafficPlan), draft=draft))
    except GreenroomError as error:
        return _home(visit, error)
    return visit.redirect(url(_HOME, run.id))


@pages.get(f"{_HOME}/{{id}}", KEEP)
def comparison(visit: Visit) -> Response:
    run = visit.call(show_traffic, Named(id=visit.part("id")))
    if run.report is None:
        problem = GreenroomError(*run.problems) if run.problems else None
        return visit.page("studio/compare_traffic/running.html", problem, run=run)
    examples = {one.job: one for one in run.report.findings}
    values = {"report": run.report, "examples": examples, "wording": traffic_wording}
    changing = (FunctionRow(name, "changing", True, False, 0) for name in run.report.changing)
    return visit.page("studio/compare_traffic/report.html", None, chains=Chains(changing), **values)


@pages.post(f"{_HOME}/{{id}}/stop", KEEP)
def stop(visit: Visit) -> Response:
    run = visit.call(stop_traffic, Named(id=visit.part("id")))
    return visit.redirect(url(_HOME, run.id))
