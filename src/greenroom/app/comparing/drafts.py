"""Compares a draft with its baseline, here and now, and keeps the report."""

import secrets

from msgspec.structs import replace

from greenroom.app.comparing.cases import Pairing, Version, pairing_of
from greenroom.app.comparing.interruption import Interrupted
from greenroom.app.comparing.plan import Plan
from greenroom.app.comparing.running import run_comparison, tools_of
from greenroom.app.context import Context
from greenroom.app.plugins.versions import (
    DRAFT,
    HEAD,
    Opened,
    context_of,
    installed_revision,
    opened,
    opened_files,
)
from greenroom.core.access import OPERATE, VIEW_CONTENT
from greenroom.core.errors import GreenroomError, NotFoundError
from greenroom.evals.comparing.report import Comparison, without_content
from greenroom.store.comparisons import Entry, add_entry, write_entry
from greenroom.store.revisions import head_revision


def compare_draft(
    context: Context, agent: str | None, baseline: Opened, draft: Opened, plan: Plan
) -> Comparison:
    """The report is stored if there is a store. The draft's files never are."""
    context.require(OPERATE, "comparing")
    pairing = paired(context, agent, baseline, draft, plan)
    entry = begin(context, pairing, plan)
    try:
        report = run_comparison(context, pairing, plan)
    except Interrupted as stop:
        raise Interrupted(_kept(context, entry, stop.report)) from None
    return _kept(context, entry, report)


def _kept(context: Context, entry: Entry, report: Comparison) -> Comparison:
    if context.tenant.has_store:
        with context.store().writing() as connection:
            add_entry(connection, entry)
            write_entry(connection, finished(entry, report), report)
    return report if context.may(VIEW_CONTENT) else without_content(report)


def usual_baseline(context: Context, *, for_own_folder: bool) -> Opened:
    """What is installed. Failing that, the plugin's folder; or, for that folder, its head."""
    if revision := installed_revision(context):
        return opened(context, revision)
    if not for_own_folder:
        return opened(context, DRAFT)
    with context.store().reading() as connection:
        is_saved = head_revision(connection) is not None
    if is_saved:
        return opened(context, HEAD)
    message = "no revision is installed or saved, so there is nothing to compare the draft with"
    fix = "run `greenroom plugin install` before you edit, or name a folder or commit: --baseline"
    raise NotFoundError.of("no-baseline", message, fix)


def paired(
    context: Context, agent: str | None, baseline: Opened, draft: Opened, plan: Plan
) -> Pairing:
    before, after = version_of(context, baseline), version_of(context, draft)
    return pairing_of(agent or _only_one(after), before, after, plan)


def version_of(context: Context, version: Opened) -> Version:
    """The draft is taken as it is now: someone may go on editing while the cases run."""
    revision, label = version.revision, version.label
    if version.is_draft:
        version = opened_files(context, dict(version.snapshot), label, version.root)
        label = "the plugin's folder"
    elif revision == installed_revision(context) and revision[:12] in label:
        label += ", installed"
    return Version(context_of(context, version), label, revision, version.snapshot)


def _only_one(version: Version) -> str:
    known = list(version.program.agents) or list(version.program.flows)
    if len(known) != 1:
        fix = f"name one of {', '.join(version.program.lines)}" if known else None
        fix = fix or "to compare runs made elsewhere, use --results BASE DRAFT"
        message = "no agent is named" if known else f"{version.label} has no agent or flow"
        raise GreenroomError.of("no-agent", message, fix)
    return known[0]


def begin(context: Context, pairing: Pairing, plan: Plan) -> Entry:
    """Audits the trials before they run."""
    now, baseline, draft = context.now(), pairing.baseline, pairing.draft
    tools = tools_of(context, plan)
    if plan.pool:
        from greenroom.app.lending.lending import require_lendable

        require_lendable(context, plan.pool, tools)
    entry = Entry(
        id=f"cmp-{secrets.token_hex(6)}",
        agent=pairing.target,
        started_at=now,
        started_by=context.person.name,
        heard_at=now,
        total=len(pairing.cases) * plan.repeat,
        baseline=baseline.label,
        draft=draft.label,
    )
    context.record(
        "run.compare",
        entry.id,
        agent=entry.agent,
        cases=len(pairing.cases),
        baseline=baseline.revision,
        draft=draft.revision,
        live_tools=tools,
    )
    return entry


def finished(entry: Entry, report: Comparison) -> Entry:
    report.id = entry.id
    return replace(entry, status="finished", totals=replace(report, rows=[]))
