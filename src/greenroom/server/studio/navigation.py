"""The sidebar."""

from typing import NamedTuple

from greenroom.core.access import ADMINISTER, KEEP, VIEW, VIEW_GOVERNANCE, Access


class Link(NamedTuple):
    group: str
    label: str
    path: str
    access: Access = VIEW


NAVIGATION = (
    Link("", "Dashboard", "/studio"),
    Link("Build", "Workspace", "/studio/workspace"),
    Link("Run", "Inbox", "/studio/inbox"),
    Link("Run", "Test bench", "/studio/bench"),
    Link("Improve", "Coverage", "/studio/coverage"),
    Link("Improve", "Agent map", "/studio/map"),
    Link("Improve", "Review queue", "/studio/queue"),
    Link("Improve", "Cases", "/studio/cases"),
    Link("Improve", "Compare draft", "/studio/compare"),
    Link("Improve", "Compare on traffic", "/studio/compare-traffic", KEEP),
    Link("Observe", "Jobs", "/studio/jobs"),
    Link("Observe", "Catalog", "/studio/catalog"),
    Link("Observe", "Nodes", "/studio/nodes"),
    Link("Observe", "Doctor", "/studio/doctor"),
    Link("Govern", "Policy", "/studio/policy", VIEW_GOVERNANCE),
    Link("Govern", "Changes", "/studio/changes", VIEW_GOVERNANCE),
    Link("Govern", "Release", "/studio/release", VIEW_GOVERNANCE),
    Link("Govern", "Notifications", "/studio/notifications", ADMINISTER),
    Link("Govern", "People", "/studio/people", ADMINISTER),
    Link("Govern", "Audit", "/studio/audit", VIEW_GOVERNANCE),
)
