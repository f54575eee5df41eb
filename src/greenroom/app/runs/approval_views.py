"""An approval as one person may see it."""

from itertools import compress

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.runs.suggestions import Suggestion, Suggestions
from greenroom.core.approval import Answer, Approval, ApprovalKind
from greenroom.core.figures import to_the_second
from greenroom.core.message import Json


class Rung(Struct):
    at: str
    who: str
    is_past: bool


class ApprovalView(Struct, kw_only=True):
    """What has a default here is content, and is filled only when `has_content`."""

    id: str
    job: str
    function: str  # or the flow's step
    kind: ApprovalKind
    agent: str
    status: Answer
    rule: str | None
    reason: str | None
    starter: str
    created_at: str
    deadline: str
    ladder: list[Rung]
    escalated_to: list[str]
    confirm: str | None  # the argument whose value must be typed
    deciders: list[list[str]]  # a person must be among each of these
    not_starter: bool
    barred: str | None  # why the reader may not approve or answer it
    may_deny: bool
    answered_by: str | None
    answered_at: str | None
    suggestion: Suggestion | None  # for an approved call; its rule needs `content`
    has_content: bool = False
    args: Json = None  # of a call; a step's details
    prompt: str | None = None
    schema: Json = None  # of a question's answer
    answer: Json = None
    note: str | None = None


def _view_of(
    context: Context, suggestions: Suggestions, one: Approval, with_content: bool
) -> ApprovalView:
    rungs = zip(one.rung_times, one.ladder, strict=True)
    view = ApprovalView(
        id=one.id,
        job=one.job,
        function=one.function,
        kind=one.kind,
        agent=one.agent,
        status=one.status,
        rule=one.rule,
        reason=one.reason,
        starter=one.starter,
        created_at=to_the_second(one.created_at),
        deadline=to_the_second(one.deadline_at),
        ladder=[
            Rung(to_the_second(at), one.spelled_out(step.partition(":")[2]), number < one.climbed)
            for number, (at, step) in enumerate(rungs)
        ],
        escalated_to=one.escalated_to,
        confirm=one.confirm,
        deciders=[[one.spelled_out(who) for who in group] for group in one.deciders],
        not_starter=one.not_starter,
        barred=one.bars(context.person, approving=True),
        may_deny=one.bars(context.person, approving=False) is None,
        answered_by=one.answered_by,
        answered_at=None if one.answered_at is None else to_the_second(one.answered_at),
        suggestion=suggestions.of(one),
    )
    if with_content:
        view.has_content, view.args, view.prompt = True, one.details, one.prompt
        view.schema, view.answer, view.note = one.schema, one.answer, one.note
    return view


def may_read(context: Context, one: Approval) -> bool:
    """A job's starter reads its questions, as they read its answer."""
    is_own_question = one.kind == "question" and one.starter == context.person.name
    return context.person.content or is_own_question


def views_of(
    context: Context, approvals: list[Approval], route: str, *, content: bool = True
) -> list[ApprovalView]:
    read = [content and may_read(context, one) for one in approvals]
    context.note_look(route, {one.job for one in compress(approvals, read)})
    suggestions = Suggestions(context)
    return [_view_of(context, suggestions, *pair) for pair in zip(approvals, read, strict=True)]
