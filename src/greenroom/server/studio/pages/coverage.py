"""The number, its four parts, and every gap with the action that closes it."""

from starlette.responses import Response

from greenroom.app.coverage.history import HistoryRequest, coverage_history
from greenroom.app.jobs.agents import list_agents
from greenroom.app.operation import Nothing
from greenroom.reports.drawings import history_chart
from greenroom.server.studio.measured import measure, report_values
from greenroom.server.studio.visit import Pages, Visit

_SAMPLES = 20

pages = Pages()


@pages.get("/studio/coverage")
def coverage(visit: Visit) -> Response:
    report = measure(visit, _SAMPLES)
    history = visit.call(coverage_history, visit.query_as(HistoryRequest))
    return visit.page(
        "studio/coverage/page.html",
        agents=visit.call(list_agents, Nothing()).agents,
        history_chart=history_chart.draw(history.history),
        **report_values(visit, report),
    )
