"""The moments of a recorded job at which its model chose what to do."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from greenroom.core.function import ToolSchema
from greenroom.core.job import Record, Step, StepContent, StepKind
from greenroom.core.message import Call, Message
from greenroom.core.turns import text_of, turns
from greenroom.evals.cassettes.from_trace import arguments_of, as_listed

_UNNAMED = "model"  # a step's name where the trace does not give its model's


class Moment(NamedTuple):
    job: str
    instructions: str | None
    history: Sequence[Message]  # all else that the model was sent
    tools: Sequence[ToolSchema]  # as far as the trace says
    model: str | None
    reply: Message
    has_all_tools: bool = False


def moments_of(records: Sequence[Record]) -> list[Moment]:
    """Of one conversation's own agent: a sub-agent has other instructions."""
    asked = [
        (record, step, inner)
        for record in records
        for step, inner in zip(record.job.steps, record.content.steps, strict=True)
        if step.kind is StepKind.MODEL and _is_the_agents(record, step) and not step.failed
    ]
    found = [moment for one in asked if (moment := _recorded(*one))]
    return found if found and len(found) == len(asked) else list(_rebuilt(records)) or found


def _is_the_agents(record: Record, step: Step) -> bool:
    is_summary = (step.key or "").endswith(":summary")
    return step.agent is None and not is_summary and record.job.is_own(step)


def _recorded(record: Record, step: Step, inner: StepContent) -> Moment | None:
    content = record.content
    sent = content.sent_by(inner)
    # Later system messages are part of the conversation, as a reminder is.
    lead = next((place for place, one in enumerate(sent) if one.role != "system"), len(sent))
    if inner.message is None or lead == len(sent):
        return None
    instructions = "\n\n".join(one.text for one in sent[:lead] if one.text) or content.instructions
    offered = (t for t in content.tools if inner.offered is None or t.name in inner.offered)
    model = None if step.name == _UNNAMED else step.name
    reply = content.messages[inner.message]
    tools = list(map(as_listed, offered))
    history = _coherent(sent[lead:])
    return Moment(record.job.id, instructions, history, tools, model, reply, _has_all_tools(record))


def _has_all_tools(record: Record) -> bool:
    """A trace that describes a function which the job never called lists what was offered."""
    tools = record.content.tools
    names, is_described = (
        {tool.name for tool in tools},
        all(t.parameters is not None for t in tools),
    )
    return record.job.revision is not None or (is_described and not names <= {*record.job.path})


def _coherent(history: Sequence[Message]) -> list[Message]:
    """Providers refuse a result whose call the trace has lost, so it is told as plain text."""
    asked: set[str | None] = set()
    mended = []
    for message in history:
        asked.update(call.id or None for call in message.calls)
        if message.role == "tool" and (message.call_id or None) not in asked:
            said = f"Result of {message.name or 'a call'}: {message.text or ''}"
            mended.append(Message("user", said))
        else:
            mended.append(message)
    return mended


def _rebuilt(records: Sequence[Record]) -> Iterator[Moment]:
    """For a trace with the request and the calls, but not with what its model was sent."""
    for turn in turns(records):
        record = turn.record
        if record is None or turn.input is None:
            continue
        models = (one.step.name for one in turn.steps if one.step.kind is StepKind.MODEL)
        history = [*turn.history, Message("user", turn.input, attachments=turn.attachments)]
        first = Moment(
            record.job.id,
            record.content.instructions,
            history,
            list(map(as_listed, record.content.tools)),
            next((name for name in models if name != _UNNAMED), None),
            Message("assistant", turn.answer),
            _has_all_tools(record),
        )
        for number, made in enumerate(turn.calls):
            if made.step.agent or made.step.parent is not None:
                continue
            if made.arguments is None and made.result is None:
                return  # its content was not captured
            call = Call(made.name, arguments_of(made.arguments, failed=made.failed))
            call = replace(call, id=made.call_id or f"call_{turn.number}_{number}")
            reply = Message("assistant", calls=(call,))
            yield first._replace(history=history, reply=reply)
            result = Message("tool", text_of(made.result), call_id=call.id, name=call.name)
            history = [*history, reply, replace(result, failed=made.failed)]
        if turn.answer is not None:
            yield first._replace(history=history)
