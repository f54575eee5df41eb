"""A job from a graph's final state, for an export that holds a run's root and none of its steps."""

from greenroom.core.errors import BadRecordError
from greenroom.core.job import Record
from greenroom.traces.chat import Transcript, read_chat_record
from greenroom.traces.dialects.reading import Reading
from greenroom.traces.values import first, list_of, object_of

_OUTPUTS = (
    *("trace.output", "langfuse.observation.output", "gen_ai.completion"),
    *("mlflow.spanOutputs", "output.value"),
)


def record_in_state(readings: list[Reading]) -> Record | None:
    """The turn that follows the user's last message; the state holds the earlier turns too."""
    for reading in readings:
        if reading.parent is not None:
            continue
        state = object_of(first(reading.span.attributes, *_OUTPUTS))
        raw = {"id": reading.span.id, "messages": list_of(state.get("messages"))}
        try:
            transcript = Transcript(raw)
            roles = [message.role for message in transcript.messages]
            start = max((at for at, role in enumerate(roles) if role == "user"), default=0)
            if "assistant" in roles[start:]:
                return read_chat_record(raw, transcript, start)
        except BadRecordError:
            continue
    return None
