"""From a request to a check that is ready to run, and from its rows to the stored evidence."""

from typing import NamedTuple

from msgspec.structs import replace

from greenroom.app.context import Context
from greenroom.app.plugins.saving import to_save
from greenroom.app.plugins.versions import Opened, installed_revision, opened, opened_files
from greenroom.app.releasing.checking import Checking, exported_profile
from greenroom.app.releasing.inputs import Inputs, Origin
from greenroom.app.releasing.of_policy import present_policy
from greenroom.app.sealing.provenance import provenance_of
from greenroom.app.sealing.scrubbing import scrubbed
from greenroom.core.access import ADMINISTER
from greenroom.reports.release.report import ReleaseReport
from greenroom.reports.release.verdict import CHECKS, recompute
from greenroom.reports.sealed.sealing import sealed_files
from greenroom.reports.sealed.sidecar import sha256
from greenroom.reports.sealed.verifying import form_digests
from greenroom.store.releases import Entry, put_entry

SEALED = "release.seal"  # the audit trail's action
JSON = "release.json"


class Evidence(NamedTuple):
    report: ReleaseReport
    files: dict[str, bytes]


def prepare(
    context: Context, version: Opened, baseline: Opened | None, inputs: Inputs, origin: Origin
) -> Checking:
    """The draft is taken as it is now: someone may go on editing while it is checked."""
    context.require(ADMINISTER, "a release check")
    made = provenance_of(context.root, origin.words)
    if version.is_draft:
        version = opened_files(context, to_save(context, None)[0], version.label)
        inputs = replace(inputs, profile=inputs.profile or exported_profile(context))
    else:
        made = replace(made, commit=origin.commit, uncommitted_changes=origin.uncommitted_changes)
    if baseline is None and (installed := installed_revision(context)):
        baseline = opened(context, installed)
    warnings = [str(one) for one in version.snapshot.left_out]
    present = present_policy(context, inputs)
    return Checking(context, version, baseline, inputs, present, made, warnings)


def entry_of(checking: Checking) -> Entry:
    now = checking.context.now()
    return Entry(
        id=checking.provenance.run_id,
        started_at=now,
        started_by=checking.context.person.name,
        heard_at=now,
        revision=checking.candidate.revision,
        total=len(CHECKS),
    )


def seal(context: Context, entry: Entry, rows: ReleaseReport) -> Evidence:
    """It is stored and audited if there is a store."""
    report = recompute(scrubbed(rows, context.root))
    files = sealed_files(report)
    if context.tenant.has_store:
        ended = replace(
            entry,
            status="finished",
            doing="",
            done=entry.total,
            verdict=report.verdict,
            summary=report.summary,
        )
        facts = {"revision": entry.revision, "verdict": report.verdict}
        digests = {"sha256": sha256(files[JSON]), "forms": form_digests(JSON, files)}
        with context.store().writing() as connection:
            put_entry(connection, ended, files)
            context.audit(connection, SEALED, entry.id, **digests, **facts)
    return Evidence(report, files)
