"""The sidebar, in the order of the work: from traces to a release."""

from typing import NamedTuple

from greenroom.core.access import ADMINISTER, KEEP, VIEW, VIEW_GOVERNANCE, Access


class Link(NamedTuple):
    group: str
    label: str
    path: str
    access: Access = VIEW


NAVIGATION = (
    Link("", "Dashboard", "/studio"),
    Link("", "Inbox", "/studio/inbox"),
    Link("Observe", "Jobs", "/studio/jobs"),
    Link("Observe", "Catalog", "/studio/catalog"),
    Link("Close gaps", "Coverage", "/studio/coverage"),
    Link("Close gaps", "Agent map", "/studio/map"),
    Link("Close gaps", "Review queue", "/studio/queue"),
    Link("Close gaps", "Cases", "/studio/cases"),
    Link("Try a change", "Workspace", "/studio/workspace"),
    Link("Try a change", "Test bench", "/studio/bench"),
    Link("Try a change", "Compare draft", "/studio/compare"),
    Link("Try a change", "Compare on traffic", "/studio/compare-traffic", KEEP),
    Link("Govern", "Policy", "/studio/policy", VIEW_GOVERNANCE),
    Link("Govern", "Changes", "/studio/changes", VIEW_GOVERNANCE),
    Link("Govern", "Release", "/studio/release", VIEW_GOVERNANCE),
    Link("Govern", "Audit", "/studio/audit", VIEW_GOVERNANCE),
    Link("Manage", "People", "/studio/people", ADMINISTER),
    Link("Manage", "Notifications", "/studio/notifications", ADMINISTER),
    Link("Manage", "Nodes", "/studio/nodes"),
    Link("Manage", "Doctor", "/studio/doctor"),
)
