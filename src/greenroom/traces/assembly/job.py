"""The job that a trace describes."""

from greenroom.core.function import ToolSchema
from greenroom.core.job import Content, Job, Record, Status, StepKind
from greenroom.core.message import Json, Message
from greenroom.traces.assembly.doubts import Doubt, doubt_about
from greenroom.traces.assembly.exchanges import Exchange, read_exchanges
from greenroom.traces.assembly.final_state import record_in_state
from greenroom.traces.assembly.matching import adopt_sub_agents, match_runs
from greenroom.traces.assembly.pool import MessagePool
from greenroom.traces.assembly.steps import Placed, place_steps
from greenroom.traces.assembly.tree import began, read_tree
from greenroom.traces.calls import ANSWER_TOOLS, answer_in, delivered_answer, total
from greenroom.traces.dialects.mlflow import restore_tool_names
from greenroom.traces.dialects.reading import Kind, Reading
from greenroom.traces.span import TRACE_START, WHOLE_TRACE, Fragment
from greenroom.traces.times import time_of
from greenroom.traces.values import name_of, number_of


def assemble(fragment: Fragment) -> Record | None:
    """None for a trace with no agent, model or tool in it. Spans may come in any order."""
    return _record(fragment, read_tree(fragment))


def assemble_with_doubt(fragment: Fragment) -> tuple[Record | None, Doubt | None]:
    """The job, and any sign that the trace holds calls which are not on its path."""
    readings = read_tree(fragment)
    record = _record(fragment, readings)
    return record, doubt_about(fragment.trace_id, readings, record)


def _record(fragment: Fragment, readings: list[Reading]) -> Record | None:
    if not any(r.kind in (Kind.MODEL, Kind.TOOL) for r in readings):
        if told := record_in_state(readings):
            return _labelled(told, fragment, _Trace(readings))
        if not any(r.kind is Kind.AGENT for r in readings):
            return None
    restore_tool_names(readings)
    in_time = sorted(readings, key=began)
    pool = MessagePool()
    exchanges = read_exchanges([r for r in in_time if r.kind is Kind.MODEL], pool)
    unasked = match_runs([asked for one in exchanges for asked in one.asked], in_time)
    adopt_sub_agents(exchanges, readings)
    has_tool_spans = any(r.kind in (Kind.TOOL, Kind.HANDOFF) for r in readings)
    placed = place_steps(exchanges, unasked, pool.messages, has_tool_spans=has_tool_spans)

    trace = _Trace(readings)
    own = [one for one in exchanges if trace.tool_around[one.model] is None] or exchanges
    content = Content(
        [one.content for one in placed],
        pool.messages,
        request=_request(trace, own, pool.messages),
        answer=_answer(trace, own, pool.messages),
        tools=_tools(readings, placed),
    )
    _nest(trace, placed)
    record = Record(Job(fragment.trace_id, [one.step for one in placed]), content)
    return _labelled(record, fragment, trace, own[-1].model if own else None)


class _Trace:
    """Facts about a trace as a whole. Where spans disagree, the outermost is right."""

    def __init__(self, readings: list[Reading]) -> None:
        self.readings = readings
        self.tool_around: dict[Reading, Reading | None] = {}
        self.agent_of: dict[Reading, str | None] = {}
        for reading in readings:
            outer = reading.inside
            self.tool_around[reading] = outer and (
                outer if outer.kind is Kind.TOOL else self.tool_around[outer]
            )
            self.agent_of[reading] = reading.agent or (self.agent_of[outer] if outer else None)
        self.runs = [
            reading
            for reading in readings
            if reading.kind not in (Kind.MODEL, Kind.TOOL) and self.tool_around[reading] is None
        ]

    def attribute(self, key: str) -> Json:
        found = (r.span.attributes[key] for r in self.readings if key in r.span.attributes)
        return next(found, None)

    def agent(self) -> str | None:
        named = (r.agent for r in self.readings if r.agent and self.tool_around[r] is None)
        services = (r.span.service for r in self.readings if r.kind not in (None, Kind.OTHER))
        known = (name for name in services if name and not name.startswith("unknown_service"))
        return name_of(self.attribute("greenroom.agent")) or next(named, None) or next(known, None)

    def failure(self, last_model: Reading | None) -> Reading | None:
        """What ended the job in failure, if anything did. A tool's failure is not the job's."""
        roots = [r for r in self.readings if r.span.parent_id is None and r.kind is not Kind.TOOL]
        agents = [r for r in self.runs if r.kind is Kind.AGENT and r.inside is None]
        suspects = [*agents[-1:], *roots]
        # Frameworks often mark only the innermost agent, or only the model call.
        if last_model and self.tool_around[last_model] is None:
            agent = last_model.inside
            while agent:
                suspects.append(agent)
                agent = agent.inside
            outermost = self.runs[: 2 if self.readings[0].span.id == WHOLE_TRACE else 1]
            if not any(reply.text for run in outermost for reply in run.replied):
                suspects.append(last_model)
        return next((suspect for suspect in suspects if suspect.failed), None)


def _request(trace: _Trace, exchanges: list[Exchange], messages: list[Message]) -> str | None:
    """The last thing that the user said before the job began: what precedes it is history."""
    inputs = [run.sent for run in trace.runs if run.sent][:1]
    inputs += [[messages[index] for index in exchange.sent] for exchange in exchanges[:3]]
    said = (m.text for sent in inputs for m in reversed(sent) if m.role == "user" and m.text)
    request = next(said, None)
    return request and request.removeprefix("New task:\n")  # smolagents' wrapping


def _answer(trace: _Trace, exchanges: list[Exchange], messages: list[Message]) -> str | None:
    for reading in reversed(trace.readings):
        is_own = reading.kind is Kind.TOOL and trace.tool_around[reading] is None
        if is_own and reading.name in ANSWER_TOOLS and reading.arguments is not None:
            return delivered_answer(reading.arguments)
    replies = [messages[one.reply] for one in exchanges if one.reply is not None]
    outputs = [message for run in trace.runs for message in run.replied[:1]]
    last_is_final = bool(replies) and not replies[-1].calls
    candidates = [*reversed(replies), *outputs] if last_is_final else [*outputs, *reversed(replies)]
    return next(filter(None, map(answer_in, candidates)), None)


def _tools(readings: list[Reading], placed: list[Placed]) -> tuple[ToolSchema, ...]:
    tools: dict[str, ToolSchema] = {}
    for reading in readings:
        for tool in reading.tools:
            if tool.name not in tools or tools[tool.name].parameters is None:
                tools[tool.name] = tool
    names = tuple(tools)
    for one in placed:
        if not one.content.offered or one.content.offered == names:
            one.content.offered = None
    return tuple(tools.values())


def _nest(trace: _Trace, placed: list[Placed]) -> None:
    """Says of each step which call it ran in and, if not the job's own, which agent ran it."""
    agent = trace.agent()
    position = {one.reading: index for index, one in enumerate(placed) if one.has_span}
    for one in placed:
        tool = trace.tool_around[one.reading]
        one.step.parent = position.get(tool) if tool else None
        if trace.agent_of[one.reading] != agent:
            one.step.agent = trace.agent_of[one.reading]


def _labelled(
    record: Record, fragment: Fragment, trace: _Trace, last_model: Reading | None = None
) -> Record:
    """The record, with all that is said of the trace as a whole."""
    job, content = record.job, record.content
    spans = [reading.span for reading in trace.readings]
    scores = [reading.score for reading in trace.readings if reading.score is not None]
    stated_score = number_of(trace.attribute("greenroom.score"))
    job.id, job.source = fragment.trace_id, fragment.source
    job.agent = fragment.agent or trace.agent()
    job.started_at = min((span.started_at for span in spans if span.started_at), default=None)
    job.started_at = job.started_at or time_of(trace.attribute(TRACE_START), "timestamp")
    job.ended_at = max((span.ended_at for span in spans if span.ended_at), default=None)
    job.score = min(scores, default=None) if stated_score is None else stated_score
    job.case = name_of(trace.attribute("greenroom.case"))
    job.conversation = next((r.conversation for r in trace.readings if r.conversation), None)
    content.subject = name_of(trace.attribute("greenroom.subject"))
    if failure := trace.failure(last_model):
        job.status = Status.FAILED
        content.error = failure.error or f"the span {failure.span.name!r} failed"
    # Outer spans repeat their model calls' totals, so they count only where those have none.
    models = [step for step in job.steps if step.kind is StepKind.MODEL]
    agents = [run for run in trace.runs if run.kind is Kind.AGENT and run.inside is None]
    outer = agents or [run for run in trace.runs if run.parent is None]
    for figure in ("input_tokens", "output_tokens", "cost"):
        measured = total(getattr(step, figure) for step in models)
        stated = total(getattr(run, figure) for run in outer)
        setattr(job, figure, stated if measured is None else measured)
    return record
