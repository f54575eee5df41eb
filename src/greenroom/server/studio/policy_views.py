"""What the Policy pages share: their wording, and what a saved version changed."""

from typing import NamedTuple

from starlette.responses import Response

from greenroom.app.policy.checking import Comparison, Side, diff_policies
from greenroom.app.policy.saving import Saved
from greenroom.app.policy.showing import HistoryQuery, SavedVersion, policy_history
from greenroom.core.approval_settings import DEFAULT_DEADLINE, DEFAULT_LADDER
from greenroom.core.errors import GreenroomError, PluginError
from greenroom.policy.diff import Difference
from greenroom.reports.policy import wording as policy_wording
from greenroom.server.studio.rendering import url
from greenroom.server.studio.visit import Visit

RULES, CHANGES = "/studio/policy", "/studio/changes"
RECENT_SECONDS = 120  # for which a count of prompts is used again
_USUAL = {"deadline": DEFAULT_DEADLINE, "ladder": ", ".join(DEFAULT_LADDER)}


def policy_page(
    visit: Visit, name: str, problem: GreenroomError | None = None, /, **values: object
) -> Response:
    template = f"studio/policy/{name}.html"
    return visit.page(template, problem, wording=policy_wording, usual=_USUAL, **values)


def after_saving(visit: Visit, saved: Saved, **query: object) -> Response:
    """The Rules page, which says what the version in its address changed."""
    if saved.change:
        return to_waiting_change(visit, saved.change)
    if saved.summary == "no change":
        return visit.redirect(RULES, done="The policy says so already; nothing was changed.")
    return visit.redirect(url(RULES, saved=saved.version, **query))


def to_waiting_change(visit: Visit, change: str) -> Response:
    said = "Nothing has changed yet: this waits for another admin."
    return visit.redirect(url(CHANGES, change), done=said)


class VersionChange(NamedTuple):
    saved: SavedVersion
    effect: Difference | None  # from now on; None when the plugin does not load


def change_in(visit: Visit, version: int, present: int) -> VersionChange | None:
    if not 0 < version <= present:
        return None
    history = visit.call(policy_history, HistoryQuery(limit=present - version + 1))
    saved = next((one for one in history.versions if one.version == version), None)
    if saved is None:
        return None
    sides = Comparison(old=Side(version=version - 1), new=Side(version=version), from_now=True)
    try:
        return VersionChange(saved, visit.call(diff_policies, sides))
    except PluginError:
        return VersionChange(saved, None)
