"""The operations that keep a job as cases, and who may do which."""

from msgspec import Struct, structs

from greenroom.app.cases.drafts import Conversation, Draft, Prepared, prepare, write_draft
from greenroom.app.cases.run_cassettes import cassettes_of_runs
from greenroom.app.cases.verifying import Label, Verification, verify
from greenroom.app.context import Context
from greenroom.app.jobs.finding import MOST_TURNS, no_such_job, resolve_job, turns
from greenroom.app.operation import Name, Request, operation
from greenroom.core.access import ADMINISTER, ADMINISTER_CONTENT, KEEP
from greenroom.core.errors import ForbiddenError, GreenroomError
from greenroom.core.figures import count
from greenroom.core.redaction import Replacement
from greenroom.coverage.traffic import Unit
from greenroom.evals.keep import Expectation
from greenroom.store.job_reader import conversation_has_subject


class JobToKeep(Request):
    job: Name  # an id, or the start of one
    by: Unit = "conversation"


class KeepRequest(JobToKeep):
    expectation: Expectation = Expectation()
    redact: list[str] = []  # more values to replace
    verify: bool = True  # run the cases, where the plugin has their agent


class Kept(Struct):
    cases: list[str]
    files: list[str]  # the cases' file, then their recordings
    label: Label = Label.UNVERIFIED
    labels: dict[str, Label] = {}  # by case
    written: bool = True  # False when the job was kept before
    without_checks: list[str] = []
    replaced: list[Replacement] = []
    notes: list[str] = []
    findings: list[str] = []  # those of the notes that came of running the cases


class Download(Draft, kw_only=True):
    label: Label
    findings: list[str]


class Preview(Struct):
    draft: Draft
    may_save: bool  # into the plugin's folder on the edge
    may_download: bool


@operation("keep.records", KEEP)
def records_to_keep(context: Context, request: JobToKeep) -> Conversation:
    """A job's conversation, from which the command line writes cases into the caller's folder."""
    return conversation_of(context, request, "keep.records", leaves=context.is_edge)


@operation("keep.preview", KEEP)
def preview_cases(context: Context, request: KeepRequest) -> Preview:
    """What keeping a job would write. Nothing is written."""
    found = conversation_of(context, request, "keep.preview", leaves=False)
    return Preview(
        _prepare(context, found, request).draft,
        context.may(ADMINISTER),
        not _has_subject(context, found),
    )


@operation("keep.download", KEEP)
def download_cases(context: Context, request: KeepRequest) -> Download:
    """A job's cases and recordings as text, for someone who may not write into the plugin."""
    found = conversation_of(context, request, "keep.download", leaves=True)
    prepared = _prepare(context, found, request)
    checked = verify(context, prepared) if request.verify else Verification()
    recordings = [checked.settled.get(one.case, one) for one in prepared.draft.recordings]
    fields = structs.asdict(structs.replace(prepared.draft, recordings=recordings))
    return Download(**fields, label=checked.label, findings=checked.findings)


@operation("keep.save", ADMINISTER_CONTENT)
def save_cases(context: Context, request: KeepRequest) -> Kept:
    """Keep a job as cases in the plugin's folder."""
    found = conversation_of(context, request, "keep.save", leaves=False)
    with context.tenant.editing:
        prepared = _prepare(context, found, request)
        write_draft(context.folder, prepared.draft)
    if not prepared.draft.already_kept:
        context.record("case.keep", found.job, cases=prepared.draft.cases)
    return finish_keeping(context, prepared, verifies=request.verify)


def finish_keeping(context: Context, prepared: Prepared, *, verifies: bool) -> Kept:
    """After `write_draft`, so that a run which is interrupted loses nothing."""
    draft, folder = prepared.draft, context.folder
    checked = verify(context, prepared) if verifies else Verification()
    with context.tenant.editing:
        for one in draft.recordings:
            if one.case in checked.settled and folder.read_text(one.file) == one.text:
                folder.write_text(one.file, checked.settled[one.case].text)
    return Kept(
        draft.cases,
        [draft.file, *(one.file for one in draft.recordings)],
        checked.label,
        {case: checked.labels.get(case, Label.UNVERIFIED) for case in draft.cases},
        written=not draft.already_kept,
        without_checks=[] if draft.has_checks else draft.cases,
        replaced=draft.replaced,
        notes=[*draft.notes, *checked.findings],
        findings=checked.findings,
    )


def _prepare(context: Context, found: Conversation, request: KeepRequest) -> Prepared:
    return prepare(context, found, request.expectation, request.redact)


def _has_subject(context: Context, found: Conversation) -> bool:
    """Also of a turn that is kept alone, whose history holds what the others said."""
    if any(record.content.subject for record in found.records):
        return True
    conversation = found.records[0].job.conversation
    with context.store().reading() as connection:
        return conversation is not None and conversation_has_subject(connection, conversation)


def conversation_of(
    context: Context, request: JobToKeep, route: str, *, leaves: bool
) -> Conversation:
    """`leaves` says that the cases will be kept somewhere other than the tenant's plugin."""
    job_id = resolve_job(context, request.job)
    found = Conversation(job_id, turns(context, job_id, request.by))
    if not found.records:
        raise no_such_job(context, job_id)
    if len(found.records) >= MOST_TURNS:
        message = f"the job is in a conversation of {count(MOST_TURNS, 'trace')} or more"
        raise GreenroomError.of("long-conversation", message, "keep it alone with `--by trace`")
    if _has_subject(context, found) and (leaves or not context.may(ADMINISTER)):
        message = "a data subject's job is kept only by an admin, and only into the workspace"
        raise ForbiddenError.of("data-subject", message, "an admin can keep it in the studio")
    context.look(route, [record.job.id for record in found.records])
    found.ran = cassettes_of_runs(context, found.records)
    return found
