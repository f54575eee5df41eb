"""A job's steps as they are shown: how each stands, what decided it, and what was said in it."""

from collections.abc import Iterable, Iterator
from itertools import chain

from msgspec import Struct
from msgspec.structs import asdict

from greenroom.app.jobs.listing import seconds_between, time_or_none
from greenroom.core.approval import Answer, Approval
from greenroom.core.decision import Action, WouldHave
from greenroom.core.job import Content, Job, Record, Status, Step, StepContent, StepKind
from greenroom.core.message import Json
from greenroom.reports.run_wording import StepState

_ASKING = (StepKind.APPROVAL, StepKind.QUESTION)
_AGENTS = (StepKind.MODEL, StepKind.HARNESS)


class Decided(Struct):
    decision: Action
    rule: str | None  # None for the default of the function's class
    policy: int  # its version; 0 before any was saved
    would_have: tuple[WouldHave, ...]
    ran: bool


class StepDetail(Struct, kw_only=True, gc=False):
    kind: StepKind
    name: str
    input: Json = None  # a tool's arguments; the messages that were new to a model
    output: Json = None  # a tool's result; a model's reply
    state: StepState
    failed: bool
    unanswered: bool
    error: str | None = None
    call_id: str | None = None
    started_at: str | None
    ended_at: str | None
    offset: float | None  # seconds from the job's start
    seconds: float | None
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    agent: str | None
    parent: int | None  # the step that it ran inside
    child: str | None  # the job that it started
    # These are known only of a job that Greenroom ran.
    key: str | None
    flow_step: str | None  # the key, within its flow, of the flow's step that it is
    gated: Decided | None
    ungated: bool  # a harness made the call by itself
    approval: str | None  # the id of what it put to a person
    answered: Answer | None
    answered_by: str | None
    pool: str | None = None  # of a wait for a node
    node: str | None = None  # the one that took the job


def step_details(job: Job, approvals: Iterable[Approval], wanted: range) -> list[StepDetail]:
    """The shape of those steps. `approvals` are newer than the steps until the job has gone on."""
    asked: dict[str | None, Approval] = {one.id: one for one in approvals}
    # An agent begins with a model call or its harness, and a flow has neither of its own.
    agents = {_scope(step) for step in job.steps if step.kind in _AGENTS}
    held_up = {
        step.parent
        for step in job.steps
        if step.kind in _ASKING
        and _state(step, job, _answer(step, asked.get(step.approval))) is StepState.WAITING
    }
    details = []
    for index in wanted:
        step = job.steps[index]
        is_in_flow = step.key is not None and _scope(step) not in agents
        detail = _detail(step, job, asked.get(step.approval), is_in_flow)
        if index in held_up and step.kind is StepKind.TOOL:
            detail.state = StepState.WAITING
        details.append(detail)
    return details


def _scope(step: Step) -> str:
    return (step.key or "").rpartition("/")[0]


def _answer(step: Step, asked: Approval | None) -> Answer | None:
    return asked.status if asked else step.answered


def _detail(step: Step, job: Job, asked: Approval | None, is_in_flow: bool) -> StepDetail:
    own_key, gated = (step.key or "").rpartition("/")[2], step.gated
    answered = _answer(step, asked)
    return StepDetail(
        kind=step.kind,
        name=step.name,
        state=_state(step, job, answered),
        failed=step.failed,
        unanswered=step.unanswered,
        started_at=time_or_none(step.started_at),
        ended_at=time_or_none(step.ended_at),
        offset=seconds_between(job.started_at, step.started_at),
        seconds=seconds_between(step.started_at, step.ended_at),
        input_tokens=step.input_tokens,
        output_tokens=step.output_tokens,
        cost=step.cost,
        agent=step.agent,
        parent=step.parent,
        child=step.child,
        key=step.key,
        flow_step=own_key if is_in_flow and own_key and ":" not in own_key else None,
        ungated=step.ungated,
        gated=None if gated is None else Decided(**asdict(gated)),
        approval=step.approval,
        answered=answered,
        answered_by=asked.answered_by if asked else None,
        pool=step.pool,
        node=step.node,
    )


def _state(step: Step, job: Job, answered: Answer | None) -> StepState:
    is_own = step.key is not None
    if answered is not None:
        return StepState.WAITING if answered is Answer.PENDING else StepState.DONE
    if step.unanswered and is_own and job.status in (Status.RUNNING, Status.WAITING):
        waits = job.status is Status.WAITING or step.kind is StepKind.WAIT
        return StepState.WAITING if waits else StepState.RUNNING
    if step.gated and not step.gated.ran:
        return StepState.REFUSED if step.gated.decision is Action.DENY else StepState.NOT_RUN
    if step.unanswered:
        return StepState.CUT_SHORT if is_own else StepState.UNANSWERED
    if not step.failed:
        return StepState.DONE
    if is_own and step.kind is StepKind.HOOK:
        return StepState.BLOCKED
    is_the_gates = is_own and step.kind is StepKind.TOOL and not step.ungated
    never_reached_the_gate = is_the_gates and step.gated is None
    return StepState.NOT_RUN if never_reached_the_gate else StepState.FAILED


def with_content(details: list[StepDetail], record: Record, first: int = 0) -> Iterator[StepDetail]:
    """`details` are those of the record's steps from `first` on."""
    content = record.content
    seen = 0  # messages are numbered in the order that models first met them
    for index in range(first + len(details)):
        inner = content.steps[index]
        if index >= first:
            yield _filled(details[index - first], inner, content, seen)
        if record.job.steps[index].kind is StepKind.MODEL:
            replied = 0 if inner.message is None else inner.message + 1
            seen = max(seen, replied, *(stop for _, stop in inner.sent))


def _filled(detail: StepDetail, inner: StepContent, content: Content, seen: int) -> StepDetail:
    detail.error, detail.call_id = inner.error, inner.call_id
    if detail.kind is not StepKind.MODEL:
        detail.input, detail.output = inner.input, content.output_of(inner)
        if detail.kind is StepKind.HARNESS and (handed := content.sent_by(inner)):
            detail.input = {"input": handed[-1].text, **(inner.input or {})}
        return detail
    new = chain.from_iterable(range(max(start, seen), stop) for start, stop in inner.sent)
    detail.input = [content.messages[index].as_chat() for index in new]
    if inner.message is not None:
        detail.output = content.messages[inner.message].as_chat()
    return detail
