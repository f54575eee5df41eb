"""A trace's steps: in the order they began, and parallel calls in the order the model gave."""

from dataclasses import dataclass

from greenroom.core.job import Step, StepContent, StepKind
from greenroom.core.message import Message
from greenroom.traces.assembly.exchanges import Asked, Exchange
from greenroom.traces.assembly.pool import runs
from greenroom.traces.calls import PSEUDO_TOOLS
from greenroom.traces.dialects.reading import Kind, Reading


@dataclass(slots=True)
class Placed:
    at: int
    reading: Reading  # its own span, or that of the model that asked for it
    step: Step
    content: StepContent
    has_span: bool = True


def place_steps(
    exchanges: list[Exchange],
    unasked: list[Reading],
    messages: list[Message],
    *,
    has_tool_spans: bool,
) -> list[Placed]:
    """A model step is unanswered when it stopped to call tools that the trace does not name."""
    placed: list[Placed] = []
    for exchange in exchanges:
        placed.append(_model_step(exchange))
        hides_calls = exchange.model.stopped_for_tools and not exchange.asked
        placed[-1].step.unanswered = hides_calls and not has_tool_spans
        placed += _tool_steps(exchange, messages)
    placed += [_run_step(run) for run in unasked if run.name not in PSEUDO_TOOLS]
    placed.sort(key=lambda one: one.at)
    return placed


def _model_step(exchange: Exchange) -> Placed:
    model = exchange.model
    step = Step(
        StepKind.MODEL,
        model.name or "model",
        failed=model.failed,
        started_at=model.span.started_at,
        ended_at=model.span.ended_at,
        input_tokens=model.input_tokens,
        output_tokens=model.output_tokens,
        cost=model.cost,
    )
    content = StepContent(
        error=model.error if model.failed else None,
        sent=runs(exchange.sent),
        message=exchange.reply,
        offered=tuple(tool.name for tool in model.tools),
    )
    return Placed(model.span.started_at or 0, model, step, content)


def _tool_steps(exchange: Exchange, messages: list[Message]) -> list[Placed]:
    """Parallel calls start in any order, so their start times are dealt out in the model's."""
    calls = [one for one in exchange.asked if _is_function_call(one)]
    starts = iter(sorted(one.run.span.started_at or 0 for one in calls if one.run))
    at = exchange.model.span.started_at or 0
    placed = []
    for one in calls:
        if one.run:
            at = max(at, next(starts))
        step = _asked_step(one, messages)
        step.at = at
        placed.append(step)
    return placed


def _is_function_call(asked: Asked) -> bool:
    is_handoff = asked.run is not None and asked.run.kind is Kind.HANDOFF
    return not is_handoff and asked.call.name not in PSEUDO_TOOLS


def _asked_step(asked: Asked, messages: list[Message]) -> Placed:
    call = asked.call
    result = None if asked.result is None else messages[asked.result]
    if asked.run is None:
        failed = result is not None and result.failed
        step = Step(StepKind.TOOL, call.name, failed=failed, unanswered=result is None)
        content = StepContent(call.arguments, call_id=call.id, message=asked.result)
        return Placed(0, asked.by, step, content, has_span=False)
    placed = _run_step(asked.run)
    content = placed.content
    content.call_id = call.id or content.call_id
    if type(call.arguments) is dict or content.input is None:
        content.input = call.arguments
    if result is not None and asked.run.result in (None, result.text):
        content.output, content.message = None, asked.result
        placed.step.unanswered = False
    return placed


def _run_step(run: Reading) -> Placed:
    step = Step(
        StepKind.TOOL,
        run.name or "",
        failed=run.failed,
        unanswered=run.result is None and not run.failed,
        started_at=run.span.started_at,
        ended_at=run.span.ended_at,
    )
    error = run.error if run.failed else None
    output = error if run.result is None else run.result
    content = StepContent(run.arguments, output, error, run.call_id)
    return Placed(run.span.started_at or 0, run, step, content)
