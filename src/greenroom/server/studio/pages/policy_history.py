"""Policy › History: the saved versions, and what each one changed."""

from difflib import unified_diff

from starlette.responses import Response

from greenroom.app.policy.showing import (
    HistoryQuery,
    VersionQuery,
    export_policy,
    policy_history,
    show_policy,
)
from greenroom.core.access import VIEW_GOVERNANCE
from greenroom.server.studio.paging import Paging
from greenroom.server.studio.policy_views import RULES, change_in, policy_page
from greenroom.server.studio.visit import Pages, Visit

pages = Pages()


@pages.get(f"{RULES}/history", VIEW_GOVERNANCE)
def history(visit: Visit) -> Response:
    paging = visit.query_as(Paging)
    found = visit.call(policy_history, HistoryQuery(limit=paging.offset + paging.limit))
    return policy_page(visit, "history", history=found, paging=paging)


@pages.get(f"{RULES}/version/{{version}}", VIEW_GOVERNANCE)
def version(visit: Visit) -> Response:
    query = visit.query_as(VersionQuery, version=visit.part("version"))
    exported = visit.call(export_policy, query)
    present = visit.call(show_policy, VersionQuery()).version
    earlier = VersionQuery(version=max(0, exported.version - 1))
    before = visit.call(export_policy, earlier).text.splitlines()
    lines = list(unified_diff(before, exported.text.splitlines(), lineterm=""))
    return policy_page(
        visit,
        "version",
        exported=exported,
        present=present,
        change=change_in(visit, exported.version, present),
        lines=lines[3:],  # after the files' names and the first range
    )
