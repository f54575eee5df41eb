"""The workspace's revisions: diff, save, install and roll back."""

import msgspec
from starlette.responses import Response

from greenroom.app.operation import Nothing
from greenroom.app.plugins.diffing import DiffQuery, diff_versions
from greenroom.app.plugins.history import LogQuery, plugin_log
from greenroom.app.plugins.installing import (
    Installed,
    InstallRequest,
    RollbackRequest,
    install_revision,
    roll_back,
)
from greenroom.app.plugins.saving import SaveRequest, save_revision
from greenroom.app.plugins.versions import DRAFT
from greenroom.app.policy.changing import Addition, RuleFields, add_rule
from greenroom.app.workspace.offers import installed_offers
from greenroom.app.workspace.reading import VersionQuery, list_files
from greenroom.core.access import ADMINISTER, VIEW_GOVERNANCE
from greenroom.core.errors import GreenroomError
from greenroom.policy.rules import Rule
from greenroom.reports.policy import wording
from greenroom.server.studio.diff_rows import rows_of
from greenroom.server.studio.rendering import url
from greenroom.server.studio.visit import Pages, Visit
from greenroom.server.studio.workspace_views import DIFF, REVISIONS, WORKSPACE, workspace_page

pages = Pages()
_INSTALL = f"{WORKSPACE}/install"


def _addition(rule: Rule) -> str:
    """What the form of an offer sends back."""
    fields = {name: getattr(rule, name) for name in RuleFields.__struct_fields__}
    return msgspec.json.encode({"id": rule.id, "rule": fields}).decode()


_OFFERS = {"addition": _addition, "policy_wording": wording}


@pages.get(DIFF)
def differences(visit: Visit) -> Response:
    return _diff_page(visit)


def _diff_page(visit: Visit, problem: GreenroomError | None = None) -> Response:
    log, query, diff = visit.call(plugin_log, LogQuery()), visit.query_as(DiffQuery), None
    if query.old is None and log.head:
        query.old = "installed" if log.installed and log.draft == log.head else "head"
    try:
        diff = visit.call(diff_versions, query) if query.old else None
    except GreenroomError as error:
        problem = problem or error
    return workspace_page(visit, "diff", problem, log=log, query=query, diff=diff, rows=rows_of)


@pages.post(DIFF, ADMINISTER)
def save(visit: Visit) -> Response:
    try:
        saved = visit.call(save_revision, visit.form_as(SaveRequest))
    except GreenroomError as error:
        return _diff_page(visit, error)
    said = f"Saved revision {saved.revision[:12]}. It does not run until it is installed."
    if saved.status == "unchanged":
        said = "The draft is the head already; nothing was saved."
    return visit.redirect(REVISIONS, done=" ".join([said, *map(str, saved.warnings)]))


@pages.get(REVISIONS)
def revisions(visit: Visit) -> Response:
    return _revisions_page(visit)


def _revisions_page(visit: Visit, problem: GreenroomError | None = None) -> Response:
    log, offers = visit.call(plugin_log, visit.query_as(LogQuery)), []
    try:
        if visit.may(VIEW_GOVERNANCE):
            offers = visit.call(installed_offers, Nothing()).suggested_rules
    except GreenroomError as error:
        problem = problem or error
    return workspace_page(visit, "revisions", problem, log=log, offers=offers, **_OFFERS)


@pages.post(f"{WORKSPACE}/rollback", ADMINISTER)
def rollback(visit: Visit) -> Response:
    try:
        done = visit.call(roll_back, visit.form_as(RollbackRequest))
    except GreenroomError as error:
        return _revisions_page(visit, error)
    if done.status == "pending":
        return _to_change(visit, done.change, "The rollback")
    said = f"Revision {done.revision[:12]} is the one that runs."
    return visit.redirect(REVISIONS, done=" ".join([said, *map(str, done.warnings[:3])]))


@pages.post(f"{WORKSPACE}/rule", ADMINISTER)
def add_offered_rule(visit: Visit) -> Response:
    try:
        addition = msgspec.json.decode(visit.form.get("addition", ""), type=Addition)
    except (msgspec.DecodeError, RecursionError):
        raise GreenroomError.of("bad-field", "the form names no rule") from None
    try:
        saved = visit.call(add_rule, addition)
    except GreenroomError as error:
        return _revisions_page(visit, error)
    if saved.status == "pending":
        return _to_change(visit, saved.change, "The rule")
    return visit.redirect(REVISIONS, done=f"Added {addition.id} to the policy.")


def _to_change(visit: Visit, change: str | None, what: str) -> Response:
    return visit.redirect(url("/studio/changes", change), done=f"{what} waits for another admin.")


@pages.get(_INSTALL, ADMINISTER)
def before_installing(visit: Visit) -> Response:
    return _install_page(visit, visit.query_as(VersionQuery).revision)


def _install_page(
    visit: Visit,
    revision: str,
    result: Installed | None = None,
    problem: GreenroomError | None = None,
) -> Response:
    listed = visit.call(list_files, VersionQuery(revision=revision))
    return workspace_page(visit, "install", problem, listed=listed, result=result, **_OFFERS)


@pages.post(_INSTALL, ADMINISTER)
def install(visit: Visit) -> Response:
    revision = visit.form.get("revision") or DRAFT
    try:
        request = visit.form_as(InstallRequest)
        if visit.form.get("do") == "override":
            request.override = request.override or ""  # which is refused, with its reason
        result = visit.call(install_revision, request)
    except GreenroomError as error:
        return _install_page(visit, revision, problem=error)
    # An override must be of the revision that was judged, whatever the draft is by then.
    return _install_page(visit, revision if request.dry_run else result.revision, result)
