"""A trace's replies for a harness, which asks its model as often as the traced agent did."""

from dataclasses import replace as with_fields

from msgspec.structs import replace

from greenroom.core.job import StepKind
from greenroom.core.turns import Turn, TurnStep
from greenroom.evals.cassettes.format import Cassette, RecordedCall, Reply, Setup, as_lines
from greenroom.evals.cassettes.from_trace import setup_in
from greenroom.evals.cassettes.matching import asked_in
from greenroom.evals.cassettes.recording import keep_asked_where_needed
from greenroom.traces.calls import ANSWER_TOOLS


def call_by_call(turn: Turn, cassette: Cassette) -> Cassette | None:
    """The turn's cassette with one reply for each model call. None if the trace lacks some."""
    asked = [one for one in _model_steps(turn) if not one.step.failed]
    if not asked or any(one.detail.message is None for one in asked):
        return None
    replies: list[Reply] = []
    setups: list[Setup] = []
    made_by: dict[str | None, int] = {}
    for number, one in enumerate(asked, 1):
        content, step = one.record.content, one.step
        said, sent = content.messages[one.detail.message or 0], content.sent_by(one.detail)
        setup = setup_in(with_fields(turn, steps=[one]))
        setup.has_more_tools |= any(tool.name in ANSWER_TOOLS for tool in content.tools)
        setup.has_more_tools |= any(call.name in ANSWER_TOOLS for call in said.calls)
        setups += [] if setup in setups else [setup]
        last = next((message for message in reversed(sent) if message.role != "user"), None)
        replies.append(
            Reply(
                f"turn{number}",
                setups.index(setup),
                text=None if said.text is None else as_lines(said.text),
                calls=[RecordedCall(call.name, call.arguments) for call in said.calls],
                input_tokens=step.input_tokens,
                output_tokens=step.output_tokens,
                cost=step.cost,
                after=made_by.get(last.call_id) if last and last.role == "tool" else None,
                asked=as_lines(asked_in(sent)),
            )
        )
        made_by.update((call.id, number) for call in said.calls)
    if sum(len(reply.calls) for reply in replies) < len(turn.calls):
        return None
    keep_asked_where_needed(replies)
    return replace(cassette, replies=replies, setups=setups)


def _model_steps(turn: Turn) -> list[TurnStep]:
    """With those of its sub-agents, which are the harness's own too."""
    found = []
    for record in {id(one.record): one.record for one in turn.steps}.values():
        taken = {id(one.step) for one in turn.steps}
        for step, detail in zip(record.job.steps, record.content.steps, strict=True):
            is_inside = step.parent is not None and id(record.job.steps[step.parent]) in taken
            if step.kind is StepKind.MODEL and (id(step) in taken or is_inside):
                found.append(TurnStep(record, step, detail))
    return found
