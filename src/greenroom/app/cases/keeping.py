"""The operations that keep a job as cases, and who may do which."""

from msgspec import Struct

from greenroom.app.cases.drafts import Draft, Kept, draft_cases, write_draft
from greenroom.app.context import Context
from greenroom.app.jobs.finding import MOST_TURNS, no_such_job, resolve_job, turns
from greenroom.app.operation import Name, Request, operation
from greenroom.core.access import ADMINISTER, ADMINISTER_CONTENT, KEEP
from greenroom.core.errors import ForbiddenError, GreenroomError
from greenroom.core.figures import count
from greenroom.core.job import Record
from greenroom.coverage.traffic import Unit
from greenroom.evals.keep import Expectation
from greenroom.store.job_reader import conversation_has_subject


class JobToKeep(Request):
    job: Name  # an id, or the start of one
    by: Unit = "conversation"


class KeepRequest(JobToKeep):
    expectation: Expectation = Expectation()
    redact: list[str] = []  # more values to replace


class Conversation(Struct):
    job: str
    records: list[Record]


class Preview(Struct):
    draft: Draft
    may_save: bool  # into the plugin's folder on the edge
    may_download: bool


@operation("keep.records", KEEP)
def records_to_keep(context: Context, request: JobToKeep) -> Conversation:
    """A job's conversation, from which the command line writes cases into the caller's folder."""
    return _conversation(context, request, "keep.records", leaves=context.is_edge)


@operation("keep.preview", KEEP)
def preview_cases(context: Context, request: KeepRequest) -> Preview:
    """What keeping a job would write. Nothing is written."""
    found = _conversation(context, request, "keep.preview", leaves=False)
    return Preview(
        _draft(context, found, request), context.may(ADMINISTER), not _has_subject(context, found)
    )


@operation("keep.download", KEEP)
def download_cases(context: Context, request: KeepRequest) -> Draft:
    """A job's cases as a file's text, for someone who may not write into the plugin."""
    found = _conversation(context, request, "keep.download", leaves=True)
    return _draft(context, found, request)


@operation("keep.save", ADMINISTER_CONTENT)
def save_cases(context: Context, request: KeepRequest) -> Kept:
    """Keep a job as cases in the plugin's folder."""
    found = _conversation(context, request, "keep.save", leaves=False)
    with context.tenant.editing:
        kept = write_draft(context.folder, _draft(context, found, request))
    if kept.written:
        context.record("case.keep", found.job, cases=kept.cases)
    return kept


def _draft(context: Context, found: Conversation, request: KeepRequest) -> Draft:
    answer, redact = request.expectation, request.redact
    return draft_cases(context.folder, found.job, found.records, answer, redact)


def _has_subject(context: Context, found: Conversation) -> bool:
    """Also of a turn that is kept alone, whose history holds what the others said."""
    if any(record.content.subject for record in found.records):
        return True
    conversation = found.records[0].job.conversation
    with context.store().reading() as connection:
        return conversation is not None and conversation_has_subject(connection, conversation)


def _conversation(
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
    return found
