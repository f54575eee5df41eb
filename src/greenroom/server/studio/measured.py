"""What the pages about coverage share: the filters in the address, and the report under them."""

from typing import Any

from greenroom.app.coverage.reporting import CoverageRequest, report_coverage
from greenroom.app.selection import Selection
from greenroom.coverage.report import Report
from greenroom.reports.coverage.page import template_values
from greenroom.server.studio.rendering import url
from greenroom.server.studio.visit import Visit


class Links:
    """Addresses that carry the agent, window and unit on, so that the numbers there agree."""

    def __init__(self, visit: Visit) -> None:
        self.selection = chosen = visit.query_as(Selection)
        by = None if chosen.by == Selection().by else chosen.by
        self._filters = {"agent": chosen.agent, "since": chosen.since, "by": by}

    def to(self, path: str, *parts: object, **query: object) -> str:
        return url(path, *parts, **query, **self._filters)

    def capability(self, name: str) -> str:
        return self.to("/studio/capability", name)

    def case(self, case_id: str) -> str:
        return url("/studio/case", case_id)


def measure(visit: Visit, samples: int = 0) -> Report:
    """Each sample is an audited look, so a page that shows no request asks for none."""
    request = visit.query_as(CoverageRequest, samples=samples, may_lag=True)
    return visit.call(report_coverage, request)


def report_values(visit: Visit, report: Report) -> dict[str, Any]:
    return {**template_values(report), "links": Links(visit)}
