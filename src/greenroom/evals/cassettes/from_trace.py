"""The cassette of one turn of an imported job.

Greenroom's loop ends at the first answer with no call, and a trace's may not. So the replies are
made from the calls that the turn did make, and what the model said in between joins the next one.
"""

from collections.abc import Sequence

from greenroom.core.function import ToolSchema
from greenroom.core.job import Record, Status, StepKind
from greenroom.core.message import Json, Message
from greenroom.core.turns import Turn, TurnStep, text_of
from greenroom.evals.cassettes.format import (
    FORMAT,
    Cassette,
    RecordedCall,
    Reply,
    Result,
    Setup,
    as_lines,
)
from greenroom.evals.cassettes.recording import value_in
from greenroom.runtime.record import total
from greenroom.traces.calls import ANSWER_TOOLS, answer_in

_NO_ANSWER = "(The trace holds no final answer.)"
_GEMINIS_TYPES = ("OBJECT", "ARRAY", "STRING", "INTEGER", "NUMBER", "BOOLEAN", "NULL")
_UNNAMED = "model"  # a step's name where the trace does not give its model's


def cassette_from_trace(turn: Turn, cut_short: Record | None) -> tuple[Cassette, list[str]] | None:
    """Not redacted; and remarks on what was made up. `cut_short` is the job, if it ended in this
    turn without completing. None when the trace lacks the content."""
    has_failed = cut_short is not None and cut_short.job.status is Status.FAILED
    said = (turn.answer, *map(_reply_in, turn.steps), *(call.arguments for call in turn.calls))
    if turn.input is None or not (has_failed or any(one is not None for one in said)):
        return None
    target = turn.record.job.agent if turn.record else None
    cassette = Cassette(format=FORMAT, target=target, setups=[setup_in(turn)])
    unspent = _add_calls(cassette, turn.steps)
    answer = _answer(turn, unspent)
    last = _reply(cassette, unspent, answer or _NO_ANSWER)
    remarks = []
    if cut_short and has_failed:
        last.error = cut_short.content.error or "the job failed"
    elif answer is None:
        remarks.append("the trace has no final answer, so the recording ends with one that says so")
    if any(call.step.parent is not None for call in turn.calls):
        remarks.append("sub-agents' calls are recorded as the agent's own")
    return cassette, remarks


def setup_in(turn: Turn) -> Setup:
    """What the turn's model was first sent, as far as the trace says."""
    asked = [one for one in turn.steps if one.step.kind is StepKind.MODEL]
    if turn.record is None:
        return Setup()
    content = (asked[0].record if asked else turn.record).content
    sent = content.sent_by(asked[0].detail) if asked else []
    system = "\n\n".join(m.text for m in sent if m.role == "system" and m.text)
    instructions = system or content.instructions
    offered = asked[0].detail.offered if asked else None
    tools = [
        as_listed(one)
        for one in content.tools
        if one.name not in ANSWER_TOOLS and (offered is None or one.name in offered)
    ]
    known = [one for one in tools if one.parameters is not None]
    names = {one.name for one in known}
    # Some frameworks describe a function only in the span of its call.
    is_whole = (
        len(known) == len(tools)
        and not names.issubset(turn.record.job.path)
        and all(call.name in names or call.failed for call in turn.calls)
    )
    return Setup(
        model=next((one.step.name for one in asked if one.step.name != _UNNAMED), None),
        instructions=None if instructions is None else as_lines(instructions),
        tools=known or None,
        has_more_tools=bool(known) and not is_whole,
    )


def as_listed(tool: ToolSchema) -> ToolSchema:
    return ToolSchema(tool.name, tool.description, _as_json_schema(tool.parameters))


def _as_json_schema(schema: Json) -> Json:
    """Gemini writes types in capitals, and `nullable` for a type of its own."""
    if isinstance(schema, list):
        return list(map(_as_json_schema, schema))
    if not isinstance(schema, dict):
        return schema
    plain = {key: _as_json_schema(part) for key, part in schema.items()}
    if (kind := str(plain.get("type"))) in _GEMINIS_TYPES:
        plain["type"] = [kind.lower(), "null"] if plain.pop("nullable", False) else kind.lower()
    return plain


def arguments_of(given: Json, *, failed: bool) -> Json:
    """A framework may give a function's one argument bare."""
    if given is None:
        return {}
    return given if isinstance(given, dict) or failed else {"input": given}


def _add_calls(cassette: Cassette, steps: Sequence[TurnStep]) -> list[TurnStep]:
    """Returns the model's steps after the last call."""
    unspent: list[TurnStep] = []
    room = 0  # how many more calls the model asked for at once
    for one in steps:
        record, step, detail = one
        if step.kind is StepKind.MODEL:
            unspent.append(one)
            continue
        if unspent or room <= 0 or step.parent is not None:
            said = list(filter(None, map(_reply_in, unspent)))
            _reply(cassette, unspent, "\n\n".join(m.text for m in said if m.text) or None)
            unspent, room = [], sum(len(message.calls) for message in said)
        room -= 1
        reply, args = cassette.replies[-1], arguments_of(detail.input, failed=step.failed)
        result = Result(step.name, args, f"{reply.step}.{len(reply.calls)}")
        output = record.content.output_of(detail)
        if step.failed:  # the runtime puts the word back
            error = text_of(output) or detail.error or "the call failed"
            result.error = error.removeprefix("Error: ")
        else:
            result.result = value_in(output)
        reply.calls.append(RecordedCall(step.name, args))
        cassette.results.append(result)
    return unspent


def _reply(cassette: Cassette, asked: Sequence[TurnStep], text: str | None) -> Reply:
    steps = [one.step for one in asked if not one.step.failed]
    reply = Reply(
        f"turn{len(cassette.replies) + 1}",
        text=None if text is None else as_lines(text),
        input_tokens=total(step.input_tokens for step in steps),
        output_tokens=total(step.output_tokens for step in steps),
        cost=total(step.cost for step in steps),
    )
    cassette.replies.append(reply)
    return reply


def _reply_in(one: TurnStep) -> Message | None:
    is_reply = one.step.kind is StepKind.MODEL and one.detail.message is not None
    return one.record.content.messages[one.detail.message or 0] if is_reply else None


def _answer(turn: Turn, last_steps: Sequence[TurnStep]) -> str | None:
    """A framework may take the answer as the arguments of a pseudo-tool."""
    said = filter(None, map(_reply_in, reversed(last_steps)))
    return turn.answer or next(filter(None, map(answer_in, said)), None)
