"""A journal as the one record of a job, and of each of its child jobs."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from greenroom.core.function import ToolSchema
from greenroom.core.job import Content, Job, Record, Status, Step, StepContent, StepKind
from greenroom.core.message import Call, Json, Message
from greenroom.runtime.journal import Entry, Start

N = TypeVar("N", int, float)


class Standing(NamedTuple):
    status: Status
    answer: Json = None
    error: str | None = None
    ended_at: int | None = None


def as_text(value: Json) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def records_of(start: Start, entries: Iterable[Entry], standing: Standing) -> Iterator[Record]:
    """The job's own first. A parent's record holds its children's steps too."""
    inside: dict[str | None, list[Entry]] = {}
    children = []
    for entry in sorted(entries, key=lambda entry: entry.place):
        inside.setdefault(entry.inside, []).append(entry)
        children += [entry] if entry.step.kind is StepKind.CHILD else []
    job = Job(
        start.job,
        [],
        start.name,
        origin=start.origin,
        started_at=start.started_at,
        conversation=start.conversation,
        plugin=start.plugin,
        starter=start.starter,
        revision=start.revision,
        is_flow=start.kind == "flow",
    )
    yield _Builder(inside, job, start.subject).build(None, start.given, standing)
    ids = {child.key: child.step.child or "" for child in children}
    for child in children:
        step = child.step
        own = replace(
            job,
            id=ids[child.key],
            agent=step.name,
            started_at=step.started_at,
            conversation=None,
            parent=ids.get(child.key.rpartition("/")[0], start.job),
            is_flow=child.is_flow,
        )
        ended = Status.FAILED if step.failed else Status.COMPLETED
        done = Standing(ended, child.output, child.error, step.ended_at)
        so_far = Standing(standing.status, ended_at=standing.ended_at)
        builder = _Builder(inside, own, start.subject)
        yield builder.build(child.key, child.input, done if child.state == "done" else so_far)


class _Builder:
    def __init__(self, inside: dict[str | None, list[Entry]], job: Job, subject: str | None):
        self._inside, self._job, self._subject = inside, job, subject
        self._steps: list[Step] = []
        self._contents: list[StepContent] = []
        self._messages: list[Message] = []
        self._tools: dict[str, ToolSchema] = {}
        # By job of the tree:
        self._runs: dict[str, list[tuple[int, int]]] = {}
        self._offered: dict[str, tuple[str, ...]] = {}
        self._calls: dict[tuple[str, str | None], StepContent] = {}
        # A harness words a gated call's result its own way, and a replay needs the result itself.
        self._kept: set[tuple[str, str | None]] = set()

    def build(self, root: str | None, given: Json, standing: Standing) -> Record:
        self._add_inside(root, None)
        for inner in self._contents:
            if inner.offered is not None and len(inner.offered) == len(self._tools):
                inner.offered = None
        models = [s for s in self._steps if s.kind is StepKind.MODEL and not s.failed]
        job = replace(
            self._job,
            steps=self._steps,
            status=standing.status,
            ended_at=standing.ended_at,
            input_tokens=total(step.input_tokens for step in models),
            output_tokens=total(step.output_tokens for step in models),
            cost=total(step.cost for step in models),
        )
        answer = standing.answer
        content = Content(
            self._contents,
            self._messages,
            request=as_text(given),
            answer=None if answer is None else as_text(answer),
            error=standing.error,
            subject=self._subject,
            tools=tuple(self._tools.values()),
            given=None if isinstance(given, str) else given,
            result=None if isinstance(answer, str) else answer,
        )
        return Record(job, content)

    def _add_inside(self, key: str | None, parent: int | None) -> None:
        for entry in self._inside.get(key, ()):
            index, scope = len(self._steps), entry.key.rpartition("/")[0]
            agent = None if entry.step.agent == self._job.agent else entry.step.agent
            is_open = entry.state != "done"
            step = replace(entry.step, parent=parent, agent=agent, key=entry.key)
            step.unanswered, step.may_retry = is_open, entry.may_retry
            self._steps.append(step)
            inner = StepContent(entry.input, entry.output, entry.error, entry.call_id)
            self._contents.append(inner)
            if entry.step.kind is StepKind.MODEL:
                self._add_exchange(entry, inner, scope)
            elif entry.step.kind is StepKind.HARNESS:
                self._runs[scope] = []
                for message in entry.sent:
                    self._add_message(message, scope)
                inner.sent = tuple(self._runs[scope])
            elif entry.call_id is not None:
                self._calls[scope, entry.call_id] = inner
                if (
                    step.gated
                    and parent is not None
                    and self._steps[parent].kind is StepKind.HARNESS
                ):
                    self._kept.add((scope, entry.call_id))
            self._add_inside(entry.key, index)

    def _add_exchange(self, entry: Entry, inner: StepContent, scope: str) -> None:
        if entry.is_anew:
            self._runs[scope] = []
        if entry.tools is not None:
            self._tools.update((tool.name, tool) for tool in entry.tools)
            self._offered[scope] = tuple(tool.name for tool in entry.tools)
        for message in entry.sent:
            number = self._add_message(message, scope)
            if message.role == "tool" and (call := self._calls.pop((scope, message.call_id), None)):
                is_kept = (scope, message.call_id) in self._kept
                call.message, call.output = number, call.output if is_kept else None
        inner.sent, inner.offered = tuple(self._runs[scope]), self._offered.get(scope)
        if entry.reply:
            inner.message = self._add_message(entry.reply, scope)

    def _add_message(self, message: Message, scope: str) -> int:
        number, runs = len(self._messages), self._runs[scope]
        self._messages.append(message)
        start = runs.pop()[0] if runs and runs[-1][1] == number else number
        runs.append((start, number + 1))
        return number


def total(figures: Iterable[N | None]) -> N | None:
    """Unknown when any part is, or when there is none."""
    listed = list(figures)
    known = [figure for figure in listed if figure is not None]
    return sum(known) if known and len(known) == len(listed) else None


def history_after(turns: Sequence[Record]) -> tuple[Message, ...]:
    """All that the last model call had been told, and its reply.

    A turn that was cut short is kept too, so that the model knows which of its calls ran.
    """
    for turn in reversed(turns):
        first = next((n for n, step in enumerate(turn.job.steps) if step.pool is None), None)
        if first is not None and turn.job.steps[first].kind is StepKind.HARNESS:
            return tuple(_after_a_session(turn, first))
        pairs = zip(turn.job.steps, turn.content.steps, strict=True)
        own = [(step, inner) for step, inner in pairs if step.parent is None]
        asked = [inner for step, inner in own if step.kind is StepKind.MODEL]
        if asked:
            messages = [m for m in turn.content.sent_by(asked[-1]) if m.role != "system"]
            if asked[-1].message is not None:
                reply = turn.content.messages[asked[-1].message]
                steps = {inner.call_id: step for step, inner in own}
                messages += [reply, *(_fate(call, steps.get(call.id)) for call in reply.calls)]
            return tuple(messages)
    return ()


def _after_a_session(turn: Record, session: int) -> Iterator[Message]:
    """Its prompts are the harness's own business: it is handed what was asked, done and said."""
    content = turn.content
    yield from content.sent_by(content.steps[session])
    for number, (step, inner) in enumerate(turn.calls()):
        call = Call(step.name, inner.input, inner.call_id or f"call_{turn.job.id[-16:]}_{number}")
        yield Message("assistant", calls=(call,))
        if inner.message is not None:
            yield replace(content.messages[inner.message], call_id=call.id, name=call.name)
        else:
            yield _fate(call, step)
    if content.answer is not None:
        yield Message("assistant", content.answer)


def _fate(call: Call, step: Step | None) -> Message:
    """Not its result, which may not have passed the hooks."""
    said = "The call did not run."
    if step and (step.ungated or (step.gated and step.gated.ran)):
        is_known = not (step.unanswered or step.failed)
        said = "The call ran." if is_known else "The call may or may not have taken effect."
    return Message("tool", f"The turn ended early. {said}", call_id=call.id, name=call.name)
