"""The cassette of jobs that Greenroom ran, from their records."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import Literal

import msgspec

from greenroom.core.approval import Answer
from greenroom.core.codec import digest
from greenroom.core.function import PLATFORM
from greenroom.core.job import Record, Step, StepContent, StepKind
from greenroom.core.message import Json, Message
from greenroom.evals.cassettes.format import (
    FORMAT,
    Cassette,
    RecordedCall,
    Reply,
    Result,
    Said,
    Setup,
    as_lines,
)
from greenroom.evals.cassettes.matching import asked_in, heard_from_a_harness
from greenroom.evals.cassettes.staleness import instructions_in
from greenroom.runtime.harness.notes import notes_in

_SAID: dict[Answer | None, Literal["approve", "deny", "expire", "answer"]] = {
    Answer.APPROVED: "approve",
    Answer.DENIED: "deny",
    Answer.EXPIRED: "expire",
    Answer.ANSWERED: "answer",
}


def step_key(turn: int, key: str) -> str:
    """`turn` counts a case's turns from 1."""
    return key if turn == 1 else f"{turn}:{key}"


def heard_in(messages: Sequence[Message], *, is_first: bool) -> str:
    """A digest of what was added since the model last spoke; at first, of the whole history."""
    new = takewhile(lambda message: message.role in ("user", "tool"), reversed(messages))
    said = (message for message in messages if message.role != "system")
    return digest([message.text for message in (said if is_first else new)])[:8]


def value_in(text: Json) -> Json:
    """A result that is a JSON object or list, as one, so that the file is readable."""
    if isinstance(text, str) and text.startswith(("{", "[")):
        try:
            return msgspec.json.decode(text)
        except (ValueError, RecursionError):
            pass
    return text


def cassette_of(turns: Sequence[Record]) -> Cassette:
    """Not redacted, and with no `heard` but a harness's: replaying it fills those in."""
    cassette = Cassette(format=FORMAT, target=turns[0].job.agent)
    for number, record in enumerate(turns, 1):
        pairs = list(zip(record.job.steps, record.content.steps, strict=True))
        unhooked: dict[str, Json] = {}  # what the first hook after a call was given
        for step, inner in pairs:
            call, after, _ = (step.key or "").rpartition(":after")
            if after and step.kind is StepKind.HOOK:
                unhooked.setdefault(call, inner.input)
        for step, inner in pairs:
            key = step_key(number, step.key or "")
            is_platforms = step.name.startswith(f"{PLATFORM}.")
            if step.kind is StepKind.MODEL:
                cassette.replies.append(_reply(key, step, inner, record, cassette.setups))
            elif step.gated and not is_platforms and not step.unanswered:
                raw = unhooked.get(step.key or "")
                cassette.results.append(_result(key, step, inner, record, raw))
            elif step.answered in _SAID and not _is_about_an_outcome(step, inner):
                cassette.answers.append(_said(key, step, inner))
    keep_asked_where_needed(cassette.replies)
    return cassette


def keep_asked_where_needed(replies: Sequence[Reply]) -> None:
    """Only requests that go on from the same reply, or from none, can be taken for each other."""
    places = [(reply.step.rpartition("turn")[0], reply.after) for reply in replies]
    rivals = Counter(place for place, reply in zip(places, replies, strict=True) if not reply.fault)
    for place, reply in zip(places, replies, strict=True):
        reply.asked = reply.asked if rivals[place] > 1 else None


def _is_in_a_session(step: Step, record: Record) -> bool:
    return step.parent is not None and record.job.steps[step.parent].kind is StepKind.HARNESS


def _reply(key: str, step: Step, inner: StepContent, record: Record, setups: list[Setup]) -> Reply:
    content = record.content
    notes = notes_in(inner) if _is_in_a_session(step, record) else None
    sent = content.sent_by(inner) if notes else [content.messages[inner.sent[0][0]]]
    setup = Setup(
        step.agent or record.job.agent,
        step.name,
        as_lines(instructions_in(sent)),
        [one for one in content.tools if inner.offered is None or one.name in inner.offered],
    )
    if notes:
        setup.settings, setup.tools = notes.settings, notes.tools or setup.tools
    if setup not in setups:
        setups.append(setup)
    said = Message("assistant") if inner.message is None else content.messages[inner.message]
    reply = Reply(
        key,
        setups.index(setup),
        text=None if said.text is None else as_lines(said.text),
        calls=[RecordedCall(call.name, call.arguments) for call in said.calls],
        input_tokens=step.input_tokens,
        output_tokens=step.output_tokens,
        cost=step.cost,
        error=inner.error,
    )
    if notes:
        reply.after, reply.is_cut_off, reply.fault = notes.after, notes.is_cut_off, notes.fault
        reply.ending = notes.ending
        reply.error = None if notes.fault else reply.error
        reply.heard, reply.asked = heard_from_a_harness(sent, notes.after), as_lines(asked_in(sent))
        for number in notes.by_provider:
            reply.calls[number].by_provider = True
    return reply


def _result(key: str, step: Step, inner: StepContent, record: Record, raw: Json) -> Result:
    """A call that was refused or denied has that as its error, for a policy that lets it run."""
    if raw is not None:
        value = raw["result"]
    elif inner.message is None or _is_in_a_session(step, record):
        value = inner.output
    else:
        value = None if step.failed else value_in(record.content.output_of(inner))
    return Result(
        step.name,
        inner.input,
        key,
        value,
        inner.error,
        step.may_retry,
        bool(step.gated and step.gated.ran),
    )


def _is_about_an_outcome(step: Step, inner: StepContent) -> bool:
    """Whether to repeat a call. The recording holds what came of the call in the end."""
    return ":approval" in (step.key or "") and inner.input is not None


def _said(key: str, step: Step, inner: StepContent) -> Said:
    if step.kind is StepKind.QUESTION:
        return Said(step.name, key, _SAID[step.answered], answer=inner.output)
    return Said(step.name, key, _SAID[step.answered], note=(inner.output or {}).get("note"))
