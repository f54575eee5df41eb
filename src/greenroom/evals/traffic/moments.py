"""The moments of a recorded job at which its model chose what to do."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from greenroom.core.function import ToolSchema
from greenroom.core.job import Record, Step, StepContent, StepKind
from greenroom.core.message import Call, Message
from greenroom.core.turns import text_of, turns
from greenroom.evals.cassettes.from_trace import arguments_of, as_listed
from greenroom.evals.traffic.history import coherent

_UNNAMED = "model"  # a step's name where the trace does not give its model's
_SAME_OPENING = 60  # characters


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
    asked = [(record, *one) for record in records for one in _model_calls(record)]
    found = [moment for one in asked if (moment := _recorded(*one))]
    return found if found and len(found) == len(asked) else list(_rebuilt(records)) or found


def why_not_retraced(records: Sequence[Record], moments: Sequence[Moment]) -> str | None:
    """Any draft would seem to act alike on such a job."""
    if any(record.job.is_flow for record in records):
        return "it is a flow's, whose steps no model chose"
    if not moments:
        return "its trace does not hold what a model was asked, and what it did"
    if any(record.job.path for record in records) and not any(m.reply.calls for m in moments):
        return "its calls were made by code or by a sub-agent, and not asked for by its model"
    return None


def under_prompt(moments: Sequence[Moment], instructions: str) -> list[Moment]:
    """One trace may hold several prompts, such as a router's and a reviewer's. These are the
    moments under the one that `instructions` is a version of, or else under the first."""
    prompts = dict.fromkeys(moment.instructions or "" for moment in moments)
    nearest = max(prompts, key=lambda prompt: _overlap(prompt, instructions))
    replaced = nearest if _is_version(nearest, instructions) else next(iter(prompts))
    alike = {prompt for prompt in prompts if _is_version(prompt, replaced)}
    return [moment for moment in moments if (moment.instructions or "") in alike]


def _is_version(one: str, other: str) -> bool:
    """A prompt may hold the time, or what was retrieved for a turn."""
    return one[:_SAME_OPENING] == other[:_SAME_OPENING] or _overlap(one, other) >= 0.5


def _overlap(one: str, other: str) -> float:
    words, others = set(one.split()), set(other.split())
    return len(words & others) / max(1, len(words | others))


def _model_calls(record: Record) -> list[tuple[Step, StepContent]]:
    """Where a wrapper hands all the work to one agent, that agent's."""
    asked = [
        (step, inner)
        for step, inner in zip(record.job.steps, record.content.steps, strict=True)
        if step.kind is StepKind.MODEL and record.job.is_own(step) and not step.failed
        if not (step.key or "").endswith(":summary")
    ]
    agents = [step.agent for step, _ in asked]
    return [one for one in asked if one[0].agent == (None if None in agents else agents[0])]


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
    history = coherent(sent[lead:])
    is_ours = record.job.revision is not None and step.parent is None
    if not is_ours and "claude" not in step.name:
        # Only Anthropic's API flags a failure. For others it would go out in a wrapper.
        history = [replace(one, failed=False) if one.failed else one for one in history]
    return Moment(record.job.id, instructions, history, tools, model, reply, _has_all_tools(record))


def _has_all_tools(record: Record) -> bool:
    """A trace that describes a function which the job never called lists what was offered."""
    tools = record.content.tools
    names, is_described = (
        {tool.name for tool in tools},
        all(t.parameters is not None for t in tools),
    )
    return record.job.revision is not None or (is_described and not names <= {*record.job.path})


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
