"""A conversation as turns: each is what the user said, and all that the agent did in reply."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from greenroom.core.job import Content, Record, Step, StepContent, StepKind
from greenroom.core.message import RUNTIME, Call, Json, Message


class TurnCall(NamedTuple):
    """One tool step."""

    step: Step
    arguments: Json
    result: Json  # its output, or else its error
    call_id: str | None

    @property
    def name(self) -> str:
        return self.step.name

    @property
    def failed(self) -> bool:
        return self.step.failed

    @property
    def succeeded(self) -> bool:
        """A trace may lack a result. A job that Greenroom ran lacks one until the call ends."""
        return not self.step.failed and not (self.step.unanswered and self.step.key is not None)


class TurnStep(NamedTuple):
    record: Record
    step: Step
    detail: StepContent


class _Sent(NamedTuple):
    """What a model was sent, read from its end without copying a history for each call."""

    messages: Sequence[Message]
    runs: tuple[tuple[int, int], ...]

    @property
    def size(self) -> int:
        return sum(stop - start for start, stop in self.runs)

    def backwards(self) -> Iterator[tuple[int, int, Message]]:
        """Position, index and message, without system messages."""
        position = self.size
        for start, stop in reversed(self.runs):
            for index in range(stop - 1, start - 1, -1):
                position -= 1
                if self.messages[index].role != "system":
                    yield position, index, self.messages[index]

    def before(self, position: int) -> "_Sent":
        runs = []
        for start, stop in self.runs:
            if position > 0:
                runs.append((start, min(stop, start + position)))
            position -= stop - start
        return _Sent(self.messages, tuple(runs))

    def holds(self, index: int, position: int) -> bool:
        """Whether a message is here: itself, or an equal one where it stood before."""
        if any(start <= index < stop for start, stop in self.runs):
            return True
        runs = self.before(position + 1).runs
        return position < self.size and self.messages[runs[-1][1] - 1] == self.messages[index]


@dataclass(eq=False)
class Turn:
    number: int  # from 1
    input: str | None = None  # None without content, or where the agent acted unprompted
    calls: list[TurnCall] = field(default_factory=list)  # its sub-agents' too
    steps: list[TurnStep] = field(default_factory=list)  # of models and tools
    record: Record | None = field(default=None, repr=False)  # the last job that it is in
    answer: str | None = None
    attachments: tuple[Json, ...] = ()  # of the input
    _sent_before: _Sent = field(default=_Sent((), ()), repr=False)
    _previous: "Turn | None" = field(default=None, repr=False)

    @property
    def history(self) -> list[Message]:
        """The messages before the input, without system messages. Built on each use.

        Where the trace carries none, it is made from the earlier turns.
        """
        parts: list[list[Message]] = []
        turn = self
        while True:
            sent = [message for _, _, message in turn._sent_before.backwards()][::-1]
            parts.append(sent)
            if turn._previous is None or any(message.role != "user" for message in sent):
                break
            if sent and sent[-1].text == turn._previous.input:
                break
            turn = turn._previous
            parts.append(list(turn._exchange()))
        return [message for part in reversed(parts) for message in part]

    def _exchange(self) -> Iterator[Message]:
        if self.input is None and self.answer is None:
            return
        if self.input is not None:
            yield Message("user", self.input, attachments=self.attachments)
        for index, call in enumerate(self.calls, 1):
            if call.step.parent is None and not call.step.unanswered:
                call_id = call.call_id or f"call_{self.number}_{index}"
                result = text_of(call.result)
                yield Message("assistant", calls=(Call(call.name, call.arguments, call_id),))
                yield Message("tool", result, call_id=call_id, name=call.name, failed=call.failed)
        if self.answer is not None:
            yield Message("assistant", self.answer)


def text_of(value: Json) -> str:
    """A result or argument as text."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, default=str)


def turns(records: Sequence[Record]) -> list[Turn]:
    """The turns of one conversation's jobs, given in time order. Each call is in exactly one."""
    found: list[Turn] = []
    for record in records:
        _JobReader(record.content, found).read(record)
    return found


def _is_runtimes(message: Message) -> bool:
    return message.role == "user" and message.name == RUNTIME


def _is_users(message: Message) -> bool:
    return message.role == "user" and message.name != RUNTIME


class _JobReader:
    """Adds one job's turns to those of the conversation."""

    def __init__(self, content: Content, found: list[Turn]) -> None:
        self._content = content
        self._found = found
        self._earlier = len(found)
        self._turn: Turn | None = None
        self._input_at: tuple[int, int] | None = None  # the input's index, and its position as sent
        self._replies: set[str] = set()
        self._awaits_results = False
        self._spoke_first = False

    def read(self, record: Record) -> None:
        content = self._content
        for step, detail in zip(record.job.steps, content.steps, strict=True):
            if step.kind is StepKind.HARNESS and step.parent is None and detail.sent:
                sent = _Sent(content.messages, detail.sent)  # one turn, whatever it prompts with
                self._take_input(self._current(), sent, *next(sent.backwards()))
            elif step.kind is StepKind.TOOL:
                output = content.output_of(detail)
                result = detail.error if output is None else output
                self._current().calls.append(TurnCall(step, detail.input, result, detail.call_id))
                self._current().steps.append(TurnStep(record, step, detail))
                self._awaits_results = True
            elif step.kind is StepKind.MODEL and step.parent is None:
                self._model_call(detail)
                if self._turn is not None:
                    self._turn.steps.append(TurnStep(record, step, detail))
            elif step.kind is StepKind.MODEL and record.job.is_own(step):
                self._current().steps.append(TurnStep(record, step, detail))
        turn = self._current()
        for one in (turn, *self._found[self._earlier :]):
            one.record = record
        if self._input_at is None:
            turn.input = turn.input or content.request
        if len(self._found) <= self._earlier + 1 and content.answer is not None:
            turn.answer = content.answer

    def _current(self) -> Turn:
        return self._turn or self._begin()

    def _begin(self) -> Turn:
        previous = self._found[-1] if self._found else None
        self._turn = Turn(len(self._found) + 1, _previous=previous)
        self._found.append(self._turn)
        self._replies = set()
        return self._turn

    def _model_call(self, detail: StepContent) -> None:
        sent = _Sent(self._content.messages, detail.sent)
        if (latest := next(sent.backwards(), None)) and latest[0] <= 1 and _is_runtimes(latest[2]):
            return  # the runtime asks for a summary
        if self._input_at is None:
            self._open(sent)
        elif self._is_new_turn(sent, *self._input_at):
            self._take_input(self._begin(), sent, *next(sent.backwards()))
        reply = None if detail.message is None else self._content.messages[detail.message]
        self._awaits_results = bool(reply and reply.calls)
        if reply is None:
            return
        self._spoke_first = self._spoke_first or self._input_at is None
        if self._turn is not None:
            self._turn.answer = None if reply.calls else reply.text or self._turn.answer
            self._replies.add((reply.text or "").strip())

    def _open(self, sent: _Sent) -> None:
        """Take the job's first input, if this call was sent one."""
        if self._spoke_first and next(sent.backwards(), (0, 0, Message("tool")))[2].role != "user":
            return
        last = next((entry for entry in sent.backwards() if _is_users(entry[2])), None)
        if last is None:
            if self._turn is None and self._found and next(sent.backwards(), None):
                self._turn = self._found[-1]  # results alone: the provider holds the rest
            return
        position, index, message = last
        is_resumed = next(sent.backwards())[0] != position
        if is_resumed and self._resume(message):
            self._input_at = (index, position)
            return
        turn = self._begin() if self._spoke_first else self._current()
        self._take_input(turn, sent, position, index, message)
        # A framework may wrap the request in a prompt of its own before a model sees it.
        request = (self._content.request or "").strip()
        said = ((m.text or "").strip() for _, _, m in sent.backwards() if m.role == "user")
        if request and request not in said:
            turn.input = self._content.request

    def _resume(self, said: Message) -> bool:
        """Go on with the last job's turn, as after an approval, if it has the same input."""
        if self._earlier == 0 or self._found[self._earlier - 1].input != said.text:
            return False
        resumed = self._found[self._earlier - 1]
        if len(self._found) > self._earlier:
            begun = self._found.pop()
            resumed.calls += begun.calls
            resumed.steps += begun.steps
        self._turn = resumed
        return True

    def _take_input(
        self, turn: Turn, sent: _Sent, position: int, index: int, said: Message
    ) -> None:
        turn.input, turn.attachments = said.text, said.attachments
        turn._sent_before = sent.before(position)
        self._input_at = (index, position)

    def _is_new_turn(self, sent: _Sent, input_index: int, input_position: int) -> bool:
        """Whether this is the conversation so far, plus a user message that answers no calls."""
        messages = sent.backwards()
        last = next(messages, None)
        if last is None or not _is_users(last[2]):
            return False
        before = next((entry for entry in messages if entry[2].role != "user"), None)
        if before is None:
            return False
        position, _, message = before
        if message.role != "tool" and (self._awaits_results or message.calls):
            return False
        follows = position > input_position or (message.text or "").strip() in self._replies
        return follows and sent.before(position).holds(input_index, input_position)
