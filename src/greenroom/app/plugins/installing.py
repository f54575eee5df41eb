"""The operations that install a revision, and roll one back."""

from typing import Literal, TypeAlias

from msgspec import Struct

from greenroom.app.changes.installs import held_placement
from greenroom.app.context import Context
from greenroom.app.operation import Name, Request, operation
from greenroom.app.plugins.gate.judging import Judged, judge
from greenroom.app.plugins.placing import Placement, put_in_place, refuse_if_overtaken
from greenroom.app.plugins.report import GateReport, Install, installs_of
from greenroom.app.plugins.saving import Note, save_snapshot, to_save
from greenroom.app.plugins.scripts import differing_scripts
from greenroom.app.plugins.suggested import Offer, offers_of
from greenroom.app.plugins.versions import DRAFT, Opened, opened, opened_files, revision_named
from greenroom.core.access import ADMINISTER
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import ConflictError, GreenroomError, NotFoundError
from greenroom.store.installs import installed_listings, last_install
from greenroom.store.revisions import saves_of

Status: TypeAlias = Literal["installed", "unchanged", "stopped", "pending", "dry_run"]


class InstallRequest(Request):
    revision: Name | None = None  # "head" or a digest; otherwise the draft is saved and installed
    git: Name | None = None  # save this commit, and install it
    message: Note | None = None  # of what is saved
    compare: bool = False  # compare it live, even if plugin.yaml does not ask
    override: Note | None = None  # why it is installed although the gate stops it
    dry_run: bool = False  # only judge it


class RollbackRequest(Request):
    revision: Name | None = None  # one that was installed; otherwise the one before this
    reason: Note | None = None
    based_on: Name | None = None  # refuse unless this revision is still the installed one
    dry_run: bool = False


class Installed(Struct, kw_only=True):
    status: Status  # dry_run: it would be installed
    change: str | None = None  # the id of a change request
    revision: str
    previous: str | None  # what was installed when this began
    install: int | None = None  # its number in the log
    overridden: bool = False
    gate: GateReport | None = None
    suggested_rules: list[Offer] = []
    warnings: list[Diagnostic] = []


@operation("plugin.install", ADMINISTER)
def install_revision(context: Context, request: InstallRequest) -> Installed:
    """Judge a revision by its own files, and make it the one that runs unless the gate stops it.
    This starts its Python and MCP sources."""
    reason = _reason_of(request)
    with context.store().reading() as connection:
        based_on, previous = last_install(connection) or (None, None)
    candidate, warnings = _candidate(context, request)
    judged = judge(context, candidate, previous, compare=request.compare)
    gate = judged.report if context.person.content else judged.report.without_content()
    result = Installed(
        status="stopped",
        revision=candidate.revision,
        previous=previous,
        gate=gate,
        warnings=[*warnings, *differing_scripts(context, candidate)],
    )
    if gate.stops and (reason is None or judged.plugin is None):
        if not request.dry_run:
            stopped = [check.name for check in gate.checks if check.stops]
            context.record("plugin.stopped", candidate.revision, checks=stopped)
        return result
    assert judged.plugin is not None
    result.overridden, result.suggested_rules = gate.stops, offers_of(context, judged.plugin)
    if candidate.revision == previous and _has_same_listings(context, previous, judged):
        result.status = "unchanged"
    elif request.dry_run:
        result.status = "dry_run"
    else:
        placement = Placement(
            kind="install",
            revision=candidate.revision,
            based_on=based_on,
            back_to=based_on,
            listings=_as_text(judged.listings),
            reason=reason if gate.stops else None,
            gate=gate.without_content(),
        )
        _carry_out(context, placement, result)
    return result


@operation("plugin.rollback", ADMINISTER)
def roll_back(context: Context, request: RollbackRequest) -> Installed:
    """Go back to an earlier install, with the functions that it listed. Nothing is run."""
    named = request.revision and revision_named(context, request.revision)
    with context.store().reading() as connection:
        history = installs_of(connection)
        present, wanted = _going_back(history, named)
        listings = installed_listings(connection, wanted.revision, wanted.number) or {}
    if request.based_on and not present.revision.startswith(request.based_on):
        message = f"{present.by} has installed revision {present.revision[:12]} since"
        raise ConflictError.of("changed", message, "look at the log, and choose again")
    result = Installed(status="dry_run", revision=wanted.revision, previous=present.revision)
    result.warnings = differing_scripts(context, opened(context, wanted.revision))
    if wanted is present:
        result.status = "unchanged"
    elif not request.dry_run:
        placement = Placement(
            kind="rollback",
            revision=wanted.revision,
            based_on=present.number,
            back_to=present.number if named else wanted.back_to,
            restores=wanted.restores or wanted.number,
            listings=_as_text(listings),
            reason=(request.reason or "").strip() or None,
        )
        _carry_out(context, placement, result)
    return result


def _carry_out(context: Context, placement: Placement, result: Installed) -> None:
    with context.store().writing() as connection:
        refuse_if_overtaken(connection, placement)
        if waiting := held_placement(context, connection, placement):
            result.status, result.change = "pending", waiting.id
            return
        result.install = put_in_place(context, connection, placement).number
        result.status = "installed"


def _reason_of(request: InstallRequest) -> str | None:
    if request.override is not None and not request.override.strip():
        fix = "say why, as the audit trail keeps it"
        raise GreenroomError.of("usage", "overriding the gate needs a reason", fix)
    return request.override and request.override.strip()


def _candidate(context: Context, request: InstallRequest) -> tuple[Opened, list[Diagnostic]]:
    if request.revision not in (None, DRAFT):
        if request.git is not None:
            raise GreenroomError.of("usage", "name a revision or a git commit, and not both")
        revision = revision_named(context, request.revision or "")
        with context.store().reading() as connection:
            if not saves_of(connection, revision, limit=1):
                message = f"{revision[:12]} is only what a job ran of the draft, without its cases"
                raise NotFoundError.of(
                    "no-revision", message, "install one of `greenroom plugin log`"
                )
        return opened(context, revision), []
    snapshot, git = to_save(context, request.git)
    if request.dry_run:
        label = f"commit {git.commit[:12]}" if git else "the draft"
        return opened_files(context, snapshot, label), snapshot.left_out
    save_snapshot(context, snapshot, git, request.message)
    return opened(context, snapshot.revision), snapshot.left_out


def _has_same_listings(context: Context, revision: str, judged: Judged) -> bool:
    with context.store().reading() as connection:
        return installed_listings(connection, revision) == judged.listings


def _going_back(history: list[Install], named: str | None) -> tuple[Install, Install]:
    """The present install, and the one to restore."""
    if not history:
        fix = "`greenroom plugin install` installs the draft"
        raise NotFoundError.of("no-revision", "no revision is installed", fix)
    present = history[0]
    for earlier in history:
        if earlier.revision == named if named else earlier.number == present.back_to:
            return present, earlier
    if named:
        fix = f"`greenroom plugin install {named[:12]}` takes it through the gate"
        raise NotFoundError.of("no-install", f"revision {named[:12]} was never installed", fix)
    message = f"nothing was installed before revision {present.revision[:12]}"
    raise NotFoundError.of("no-install", message, "`greenroom plugin log` shows the installs")


def _as_text(listings: dict[str, bytes]) -> dict[str, str]:
    return {source: body.decode() for source, body in listings.items()}
