"""The operations on approvals and questions."""

from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from typing import Annotated, Literal

from msgspec import Meta, Struct
from sqlalchemy import Connection

from greenroom.app.context import Context
from greenroom.app.jobs.finding import resolve_job
from greenroom.app.operation import Count, Name, Request, operation
from greenroom.app.runs.approval_views import ApprovalView, may_read, views_of
from greenroom.app.runs.settling import audit_approval
from greenroom.app.runs.suggestions import Suggestion, Suggestions
from greenroom.app.runs.values import value_from
from greenroom.app.runs.waking import carry_on, due_jobs, keep_deadlines
from greenroom.core.access import OPERATE, VIEW
from greenroom.core.approval import Answer, Approval
from greenroom.core.errors import ConflictError, ForbiddenError, GreenroomError, NotFoundError
from greenroom.core.message import Json
from greenroom.runtime.record import as_text
from greenroom.store import approvals, runs

Note = Annotated[str, Meta(max_length=2000)]


class ApprovalQuery(Request):
    # answerable: those of the pending that the caller may approve or answer
    status: Literal["pending", "answerable", "answered", "all"] = "pending"
    job: Name | None = None
    limit: Count = 0  # 0: all
    offset: Count = 0


class Approvals(Struct):
    total: int
    approvals: list[ApprovalView]  # the pending oldest first; otherwise the newest first
    due: int  # jobs that can go on, and may then ask, but that no process runs; at most about 100


class CountQuery(Request):
    answerable: bool = False  # only those that the caller may approve or answer, which takes longer


class Counted(Struct):
    total: int


class ApprovalRequest(Request):
    id: Name  # or the start of one


class Denial(ApprovalRequest):
    note: Note | None = None  # the agent is told


class Consent(Denial):
    confirm: str | None = None  # the value of the argument that the approval names


class Reply(Request):
    id: Name  # of the question, or of a job that waits for only one
    answer: Json


class Answered(Struct):
    id: str
    job: str
    status: Answer
    suggestion: Suggestion | None = None  # for an approved call


@operation("approval.list", VIEW)
def list_approvals(context: Context, query: ApprovalQuery) -> Approvals:
    """What jobs wait for. A call's arguments and a question's text need `content`."""
    keep_deadlines(context.tenant, context.now())
    pending = {Answer.PENDING}
    statuses = {"pending": pending, "answered": set(Answer) - pending, "all": set(Answer)}
    job = query.job and resolve_job(context, query.job)
    with context.store().reading() as connection:
        part = (job, query.limit, query.offset)
        if query.status == "answerable":
            total, found = approvals.find_answerable(connection, _may_answer(context), *part)
        else:
            total, found = approvals.find_approvals(connection, statuses[query.status], *part)
    due = len(due_jobs(context.tenant, context.now(), 100))
    return Approvals(total, views_of(context, found, "approval.list"), due)


@operation("approval.count", VIEW)
def count_approvals(context: Context, query: CountQuery) -> Counted:
    """How many wait for a person. This is no look at content."""
    keep_deadlines(context.tenant, context.now())
    with context.store().reading() as connection:
        if not query.answerable:
            return Counted(approvals.count_pending(connection))
        return Counted(approvals.find_answerable(connection, _may_answer(context), None, 1, 0)[0])


def _may_answer(context: Context) -> Callable[[Approval], bool]:
    return lambda one: one.bars(context.person, approving=True) is None


@operation("approval.show", VIEW)
def show_approval(context: Context, request: ApprovalRequest) -> ApprovalView:
    """One approval or question."""
    keep_deadlines(context.tenant, context.now())
    with context.store().reading() as connection:
        found = _find(connection, request.id)
    return views_of(context, [found], "approval.show")[0]


@operation("approval.approve", OPERATE)
def approve(context: Context, request: Consent) -> Answered:
    """Let exactly that call run, once, unless the present policy refuses it."""

    def give(one: Approval) -> None:
        if one.kind == "question":
            fix = f"`greenroom job answer {one.id} TEXT` answers it"
            raise GreenroomError.of("usage", f"{one.id} is a question", fix)
        if one.confirm is not None:
            _check_confirmation(one, request.confirm)
        one.status, one.note = Answer.APPROVED, request.note

    return _answer(context, request.id, "approve", give)


@operation("approval.deny", OPERATE)
def deny(context: Context, request: Denial) -> Answered:
    """Say no to a call or a step, or decline a question. The job goes on without it."""

    def give(one: Approval) -> None:
        one.status, one.note = Answer.DENIED, request.note

    return _answer(context, request.id, "deny", give)


@operation("job.answer", OPERATE)
def answer_job(context: Context, request: Reply) -> Answered:
    """Answer a job's question, or give the result of a call whose outcome was unknown."""

    def give(one: Approval) -> None:
        if one.kind not in ("question", "repeat"):
            fix = f"`greenroom approval approve {one.id}`, or `deny`"
            raise GreenroomError.of("usage", f"{one.id} asks for a yes or a no", fix)
        is_text = one.kind == "question" and one.schema is None
        given = request.answer
        try:
            one.answer = (
                given if is_text else value_from(given, one.schema, context.limits, "answer")
            )
        except GreenroomError:
            if may_read(context, one):
                raise
            fix = "someone with the `content` permission sees what is asked for"
            raise GreenroomError.of("bad-answer", "the answer does not fit", fix) from None
        one.status = Answer.ANSWERED

    is_approval = request.id.startswith("ap-")
    return _answer(
        context, request.id if is_approval else _only_one(context, request.id), "answer", give
    )


def _only_one(context: Context, job: str) -> str:
    job = resolve_job(context, job)
    with context.store().reading() as connection:
        pending = approvals.find_approvals(connection, [Answer.PENDING], job, 0, 0)[1]
    found = [one for one in pending if one.kind in ("question", "repeat")] or pending
    if len(found) != 1:
        fix = f"name one: {', '.join(one.id for one in found[:10])}" if found else None
        message = f"the job {job} waits for {len(found) or 'no'} answers"
        raise ConflictError.of("no-question", message, fix)
    return found[0].id


def _answer(context: Context, name: str, verb: str, give: Callable[[Approval], None]) -> Answered:
    """Of two answers at once, the first to commit counts."""
    now = context.now()
    keep_deadlines(context.tenant, now)
    with context.store().writing() as connection:
        one = _find(connection, name)
        if barred := one.bars(context.person, approving=verb != "deny"):
            raise ForbiddenError.of("forbidden", barred)
        is_open = one.status is Answer.PENDING and context.now() < one.deadline_at
        if is_open:
            give(one)
            one.answered_by, one.answered_at = context.person.name, now
            approvals.update_approval(connection, one)
            audit_approval(connection, one, context.person.name, verb, now)
            runs.signal(connection, one.job)
    if not is_open:
        raise ConflictError.of("answered", f"{one.id} {_closed(one)}", _resuming(one))
    carry_on(context, one.job)
    suggestion = Suggestions(context).of(one)
    if suggestion and suggestion.rule:
        context.look("approval.approve", [one.job])
    return Answered(one.id, one.job, one.status, suggestion)


def _closed(one: Approval) -> str:
    if one.answered_by:
        return f"was {one.status} by {one.answered_by} already"
    is_withdrawn = one.status is Answer.WITHDRAWN
    return "was withdrawn, as its job ended" if is_withdrawn else "was denied at its deadline"


def _resuming(one: Approval) -> str | None:
    is_late = one.status in (Answer.PENDING, Answer.EXPIRED)
    return f"with no edge, `greenroom job resume {one.job}` carries the job on" if is_late else None


def _find(connection: Connection, name: str) -> Approval:
    found = approvals.starting_with(connection, name if name.startswith("ap-") else f"ap-{name}")
    if len(found) == 1 and len(name.removeprefix("ap-")) >= 4:
        return found[0]
    message = (
        f"{name!r} is too short to name one approval" if found else f"there is no approval {name!r}"
    )
    raise NotFoundError.of("no-approval", message, "`greenroom approval list` lists them")


def _check_confirmation(one: Approval, typed: str | None) -> None:
    """Where the call lacks the argument, the function's name stands in."""
    details = one.details if isinstance(one.details, dict) else {}
    has_it = one.confirm in details
    wanted = details[one.confirm] if has_it else one.function
    what = (
        f"the value of `{one.confirm}`"
        if has_it
        else f"{one.function}, as it has no `{one.confirm}`"
    )
    if typed is None:
        fix = "give it with --confirm"
        raise GreenroomError.of("bad-confirm", f"approving this takes typing {what}", fix)
    if not _is_same(typed.strip(), wanted):
        raise GreenroomError.of("bad-confirm", f"that is not {what}", "nothing was approved")


def _is_same(typed: str, wanted: Json) -> bool:
    if type(wanted) in (int, float):
        try:
            return Decimal(typed) == Decimal(str(wanted))
        except InvalidOperation:
            return False
    if isinstance(wanted, str):
        return typed == wanted.strip()
    return "".join(typed.split()) == "".join(as_text(wanted).split())
