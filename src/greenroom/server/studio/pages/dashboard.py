"""The first page: the number, where it is heading, and what to do next."""

from starlette.responses import Response

from greenroom.app.coverage.history import HistoryRequest, coverage_history
from greenroom.app.jobs.listing import JobQuery, list_jobs
from greenroom.coverage.report import Priority, Report
from greenroom.reports.drawings import history_chart
from greenroom.server.studio.measured import measure, report_values
from greenroom.server.studio.visit import Pages, Visit

_GAPS = 5
_JOBS = 6
_TREND_POINTS = 30
_TREND_WIDTH = 400

pages = Pages()


@pages.get("/studio")
def dashboard(visit: Visit) -> Response:
    report = measure(visit)
    history = visit.call(coverage_history, visit.query_as(HistoryRequest, limit=_TREND_POINTS))
    latest = visit.call(list_jobs, JobQuery(agent=report.agent, since=report.since, limit=_JOBS))
    return visit.page(
        "studio/dashboard/page.html",
        gaps=_best_gaps(report),
        trend=history_chart.draw(history.history, _TREND_WIDTH),
        latest=latest.jobs[::-1],
        **report_values(visit, report),
    )


def _best_gaps(report: Report) -> list[tuple[str, Priority]]:
    """With their capabilities. The best of each comes first: one case often closes its others."""
    gaps = [
        (place, one.name, gap)
        for one in report.capabilities
        for place, gap in enumerate(one.priorities)
    ]
    best = sorted(gaps, key=lambda row: (row[0], -row[2].gain, -row[2].jobs))[:_GAPS]
    return sorted(((name, gap) for _, name, gap in best), key=lambda pair: -pair[1].gain)
