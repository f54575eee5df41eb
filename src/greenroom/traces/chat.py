"""One record of a chat log as a job."""

from greenroom.core.codec import digest
from greenroom.core.errors import BadRecordError
from greenroom.core.job import Content, Job, Record, Status, Step, StepContent, StepKind
from greenroom.core.message import Call, Json, Message
from greenroom.traces.calls import PSEUDO_TOOLS, OpenCalls, answer_in, total
from greenroom.traces.messages import MessageReader, reply_items, system_messages
from greenroom.traces.schemas import schemas_of
from greenroom.traces.times import time_of
from greenroom.traces.values import (
    count_of,
    first,
    loaded,
    name_of,
    number_of,
    object_of,
    require_list,
    text_of,
)

_STATUSES = {
    **dict.fromkeys(("failed", "failure", "error", "errored"), Status.FAILED),
    **dict.fromkeys(("cancelled", "canceled"), Status.CANCELLED),
}
_CACHED_INPUT = ("cache_read_input_tokens", "cache_creation_input_tokens")
_NO_SCORE = frozenset({"", "nan", "n/a", "na", "none", "null"})


class Transcript:
    """A record's messages, with what the source says beside each: usage, cost, time."""

    def __init__(self, raw: dict[str, Json]) -> None:
        reader = MessageReader(system_messages(first(raw, "system", "instructions")))
        self.beside: dict[int, dict[str, Json]] = {}
        for number, item in enumerate(_items(raw), 1):
            before = len(reader.messages)
            try:
                reader.add(item, "user" if type(item) is str else None)
            except BadRecordError as error:
                raise BadRecordError(f"message {number}: {error}") from None
            if type(item) is dict and ("usage" in item or "timestamp" in item or "model" in item):
                self.beside[before] = item
        self.messages = reader.finish()


def read_chat_record(
    raw: dict[str, Json], transcript: Transcript | None = None, history: int = 0
) -> Record:
    """The job in a record. Its first `history` messages belong to earlier jobs."""
    transcript = transcript or Transcript(raw)
    messages = transcript.messages
    error = _error(raw)
    if error is None and all(message.role == "system" for message in messages):
        raise BadRecordError("it has no messages")
    steps, contents = _steps(transcript, history, name_of(raw.get("model")) or "model")
    own = messages[history:]
    replies = (answer_in(message) for message in reversed(own) if message.role == "assistant")
    content = Content(
        contents,
        messages,
        request=next((m.text for m in own if m.role == "user" and m.text), None),
        answer=next(filter(None, replies), None),
        error=error,
        subject=name_of(raw.get("subject")),
        tools=tuple(schemas_of(first(raw, "tools", "functions"))),
    )
    return Record(_job(raw, steps, failed=error is not None), content)


def conversation_of(raw: dict[str, Json]) -> str | None:
    named = first(raw, "conversation", "conversation_id", "session_id", "thread_id")
    return name_of(named.get("id") if type(named) is dict else named)


def _error(raw: dict[str, Json]) -> str | None:
    for holder in (raw, object_of(raw.get("info")), object_of(raw.get("response"))):
        if (error := holder.get("error")) and type(error) is not float:
            return text_of(error)
    return None


def _items(raw: dict[str, Json]) -> list[Json]:
    key = next((key for key in ("messages", "traj", "input") if key in raw), "messages")
    sent = raw.get(key)
    items = [sent] if key == "input" and type(sent) is str else require_list(loaded(sent), key)
    response = raw.get("response")
    replied = reply_items(response if type(response) is dict else raw)
    return items + replied if replied and items[-len(replied) :] != replied else items


def _steps(
    transcript: Transcript, history: int, model: str
) -> tuple[list[Step], list[StepContent]]:
    steps: list[Step] = []
    contents: list[StepContent] = []
    waiting: OpenCalls[int] = OpenCalls()
    clock: int | None = None
    for index in range(history, len(transcript.messages)):
        message = transcript.messages[index]
        beside = transcript.beside.get(index)
        stamped = None
        if beside and "timestamp" in beside:
            stamped = time_of(beside["timestamp"], "timestamp")
        if message.role == "assistant":
            steps.append(_model_step(model, beside, clock, stamped))
            contents.append(StepContent(sent=((0, index),), message=index))
            if message.calls:
                waiting.add(_add_calls(message, stamped, steps, contents))
        elif message.role == "tool":
            answered = waiting.answer(message)
            if answered is not None and answered >= 0:
                step = steps[answered]
                step.unanswered, step.failed, step.ended_at = False, message.failed, stamped
                contents[answered].message = index
        clock = stamped
    return steps, contents


def _add_calls(
    message: Message, at: int | None, steps: list[Step], contents: list[StepContent]
) -> list[tuple[Call, int]]:
    """Each call with the index of its new step, or -1 for a pseudo-tool, which gets none."""
    added = []
    for call in message.calls:
        if call.name in PSEUDO_TOOLS:
            added.append((call, -1))
            continue
        added.append((call, len(steps)))
        steps.append(Step(StepKind.TOOL, call.name, unanswered=True, started_at=at))
        contents.append(StepContent(call.arguments, call_id=call.id))
    return added


def _model_step(
    model: str, beside: dict[str, Json] | None, started_at: int | None, ended_at: int | None
) -> Step:
    step = Step(StepKind.MODEL, model, started_at=started_at, ended_at=ended_at)
    if beside:
        step.name = name_of(beside.get("model")) or model
        step.input_tokens, step.output_tokens, step.cost = _usage(beside)
    return step


def _usage(holder: dict[str, Json]) -> tuple[int | None, int | None, float | None]:
    usage = object_of(holder.get("usage"))
    if not usage:
        return None, None, number_of(holder.get("cost"))
    inputs = count_of(usage.get("input_tokens"))
    if inputs is None:
        inputs = count_of(usage.get("prompt_tokens"))
    else:  # Anthropic counts cached input apart; the others include it
        inputs += sum(count_of(usage.get(key)) or 0 for key in _CACHED_INPUT)
    outputs = count_of(first(usage, "output_tokens", "completion_tokens"))
    return inputs, outputs, number_of(holder.get("cost", usage.get("cost")))


def _job(raw: dict[str, Json], steps: list[Step], *, failed: bool) -> Job:
    stated = _STATUSES.get(str(raw.get("status")).strip().lower(), Status.COMPLETED)
    job = Job(
        name_of(raw.get("id")) or digest(raw)[:16],
        steps,
        agent=name_of(raw.get("agent")),
        status=Status.FAILED if failed else stated,
        source="tau-bench" if "traj" in raw else "chat",
        score=_score(first(raw, "score", "reward")),
        case=name_of(first(raw, "case", "task_id")),
        trial=name_of(first(raw, "trial", "epoch")),
        conversation=conversation_of(raw),
    )
    started = first(raw, "started_at", "start_time", "timestamp", "created_at", "created")
    job.started_at = time_of(started, "started_at")
    job.ended_at = time_of(first(raw, "ended_at", "end_time"), "ended_at")
    times = [time for step in steps for time in (step.started_at, step.ended_at) if time]
    if times:
        job.started_at, job.ended_at = job.started_at or min(times), job.ended_at or max(times)
    response = raw.get("response")
    inputs, outputs, cost = _usage(response if type(response) is dict else raw)
    job.input_tokens = total(s.input_tokens for s in steps) if inputs is None else inputs
    job.output_tokens = total(s.output_tokens for s in steps) if outputs is None else outputs
    job.cost = total(step.cost for step in steps) if cost is None else cost
    return job


def _score(value: Json) -> float | None:
    if value is None or str(value).strip().lower() in _NO_SCORE:
        return None
    score = float(value) if type(value) is bool else number_of(value)
    if score is None:
        raise BadRecordError(f"`score` is {str(value)[:40]!r}; write a number from 0 to 1")
    return score
