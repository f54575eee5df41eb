"""Chat logs: a record with `messages` for each job. τ-bench results are one kind."""

from collections import OrderedDict
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from greenroom.core.message import Json, Message
from greenroom.traces.assembly.doubts import Cause, Doubt
from greenroom.traces.chat import Transcript, conversation_of, read_chat_record
from greenroom.traces.items import Item, WholeJob
from greenroom.traces.json_stream import Document, Envelopes
from greenroom.traces.unread_calls import sign_of_calls
from greenroom.traces.values import name_of

_REMEMBERED_CONVERSATIONS = 50_000


def is_message(value: Json) -> bool:
    return type(value) is dict and "role" in value and "messages" not in value


class _Logged(NamedTuple):
    id: str | None
    length: int
    fingerprint: int
    history: int


class ChatLog:
    name: ClassVar[str] = "chat logs (OpenAI chat, OpenAI Responses, Anthropic, τ-bench)"
    envelopes: ClassVar[Envelopes] = {}

    def __init__(self) -> None:
        self._latest: OrderedDict[tuple[str | None, str], _Logged] = OrderedDict()

    def holds(self, value: Json) -> bool:
        if type(value) is list:
            return bool(value) and is_message(value[0])
        if type(value) is not dict:
            return False
        if "messages" in value or "traj" in value or _request_in(value):
            return True
        items = value.get("input")
        if type(items) is list and items and type(items[0]) is dict:
            return "role" in items[0] or "call_id" in items[0]
        return type(items) is str and _is_list_of_items(value.get("output"))

    def read(self, document: Document) -> Iterator[Item]:
        raw = document.value
        if type(raw) is list:
            raw = {"messages": raw}
        elif request := _request_in(raw):
            raw = {**request, **raw}
        transcript = Transcript(raw)
        history = self._history_length(raw, transcript.messages)
        job = WholeJob(read_chat_record(raw, transcript, history), document.where)
        if sign := sign_of_calls(raw, transcript.messages):
            job.doubt = Doubt(Cause.UNREAD_MESSAGES, f"job {job.record.job.id[:60]} {sign}")
        yield job

    def _history_length(self, raw: dict[str, Json], messages: list[Message]) -> int:
        """A log of turns often repeats the conversation so far; its calls were made once."""
        conversation = conversation_of(raw)
        if conversation is None:
            return 0
        key = (name_of(raw.get("agent")), conversation)
        before = self._latest.pop(key, None)
        job_id = name_of(raw.get("id"))
        if before is None or _hash(messages[: before.length]) != before.fingerprint:
            history = 0
        elif before.length == len(messages) or (job_id and job_id == before.id):
            history = before.history  # the same job, logged again
        else:
            history = before.length
        self._latest[key] = _Logged(job_id, len(messages), _hash(messages), history)
        if len(self._latest) > _REMEMBERED_CONVERSATIONS:
            self._latest.popitem(last=False)
        return history


def _hash(messages: list[Message]) -> int:
    said = (m for m in messages if m.role != "system")  # instructions often hold the time
    return hash(tuple((m.role, m.text, *(call.name for call in m.calls)) for m in said))


def _request_in(raw: dict[str, Json]) -> dict[str, Json] | None:
    """The body of a logged API request."""
    request = raw.get("request")
    is_body = type(request) is dict and ("messages" in request or "input" in request)
    return request if is_body and "messages" not in raw else None


def _is_list_of_items(value: Json) -> bool:
    return type(value) is list and bool(value) and type(value[0]) is dict and "type" in value[0]
