"""What the gateway knows of one provider's API, and what the three have in common."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import msgspec

from greenroom.core.function import ToolSchema
from greenroom.core.message import Call, Json, Message
from greenroom.runtime.ports import Ending
from greenroom.traces.messages import messages_of, reply_items
from greenroom.traces.schemas import schemas_of
from greenroom.traces.values import list_of, object_of

Body: TypeAlias = dict[str, Json]
encode = msgspec.json.Encoder().encode

# Messages and tools are compared apart. The rest of these vary, or hold what is not to be kept.
_NO_SETTINGS = frozenset(
    """model messages input instructions system tools functions stream stream_options store user
    metadata include previous_response_id conversation prompt_cache_key prompt_cache_retention
    safety_identifier service_tier prediction prompt mcp_servers container cache_control
    diagnostics prompt_cache_options
    """.split()  # noqa: SIM905
)
_CREDENTIAL = re.compile(r"(?i)api.?key|secret|password|authoriz|headers|(?:^|_)token$")
_PIECE = re.compile(r".{1,24}", re.DOTALL)


class Usage(NamedTuple):
    input: int  # cached tokens among them
    output: int
    cache_read: int = 0
    cache_write: int = 0


@dataclass
class Spoken:
    """A recorded reply, and the request that it is to answer."""

    id: str
    request: Body
    text: str | None
    calls: Sequence[Call]
    usage: Usage | None  # spoken as no tokens, since programs count on there being one
    is_cut_off: bool
    ending: Ending | None = None


class Stream(ABC):
    """Puts a streamed reply together, as the body that it would have had unstreamed."""

    is_over = False  # its last event has come
    error: Body | None = None  # the event that ended it

    @abstractmethod
    def add(self, event: Body) -> None: ...

    @abstractmethod
    def body(self) -> Body: ...


class Api(ABC):
    name: Literal["openai-chat", "openai", "anthropic"]  # as an agent file names it
    provider: Literal["openai", "anthropic"]
    path: str
    last_line = b""  # of a stream

    @abstractmethod
    def messages(self, request: Body) -> list[Message]: ...

    @abstractmethod
    def stream(self) -> Stream: ...

    @abstractmethod
    def usage(self, body: Body) -> Usage | None: ...

    @abstractmethod
    def is_cut_off(self, body: Body) -> bool: ...

    @abstractmethod
    def ending(self, body: Body) -> Ending | None: ...

    @abstractmethod
    def whole(self, spoken: Spoken) -> Body: ...

    @abstractmethod
    def events(self, spoken: Spoken, *, to_the_end: bool) -> Iterator[Body]: ...

    def error(self, message: str) -> Body:
        """Each SDK reads it, as a body and as an event."""
        inner = {"type": "greenroom_error", "message": f"Greenroom: {message}"}
        return {"type": "error", "error": inner, "message": inner["message"]}

    def framed(self, event: Body) -> bytes:
        return b"event: %s\ndata: %s\n\n" % (str(event.get("type")).encode(), encode(event))


def conversation(api: Api, request: Body) -> list[Message]:
    """With the instructions that open it as one message."""
    messages = api.messages(request)
    count = next((n for n, one in enumerate(messages) if one.role != "system"), len(messages))
    if count < 2:
        return messages
    instructions = "\n\n".join(one.text for one in messages[:count] if one.text)
    return [Message("system", instructions), *messages[count:]]


def tools_in(request: Body) -> list[ToolSchema]:
    return schemas_of(request.get("tools") or request.get("functions"))


def settings_in(request: Body) -> dict[str, Json]:
    settings = {
        key: value
        for key, value in request.items()
        if key not in _NO_SETTINGS and value is not None and not _CREDENTIAL.search(key)
    }
    # These may hold a credential, so only their kinds are kept.
    unnamed = [object_of(tool) for tool in list_of(request.get("tools"))]
    if kinds := [t.get("type") for t in unnamed if t.keys().isdisjoint(("name", "function"))]:
        settings["provider_tools"] = kinds
    if prompt := object_of(request.get("prompt")):
        settings["prompt"] = {key: prompt.get(key) for key in ("id", "version")}
    return settings


def reply_in(body: Body) -> tuple[Message, tuple[Message, ...]]:
    """The reply as one message, and the results of the calls that the provider ran itself."""
    named = {"role": "assistant"} if "content" in body else {}  # a server may leave the role out
    messages = messages_of(reply_items(named | body), "assistant")
    said = [one for one in messages if one.role == "assistant"]
    calls = [
        Call(call.name, {} if call.arguments is None else call.arguments, call.id)
        for one in said
        for call in one.calls
    ]
    reply = Message(
        "assistant",
        "\n".join(one.text for one in said if one.text) or None,
        tuple(calls),
        reasoning="\n".join(one.reasoning for one in said if one.reasoning) or None,
    )
    return reply, tuple(one for one in messages if one.role == "tool")


def openai_usage(body: Body, read: str, written: str) -> Usage | None:
    """Its two APIs differ only in what they call the tokens."""
    usage = object_of(body.get("usage"))
    details = object_of(usage.get(f"{read}_details"))
    cached = (count(details.get(key)) for key in ("cached_tokens", "cache_write_tokens"))
    counted = Usage(count(usage.get(read)), count(usage.get(written)), *cached)
    return counted if counted.input else None


def count(value: Json) -> int:
    return value if type(value) is int else 0


def text(value: Json) -> str:
    return value if type(value) is str else ""


def arguments_text(call: Call) -> str:
    given = {} if call.arguments is None else call.arguments
    return given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)


def pieces(whole: str | None) -> list[str]:
    return _PIECE.findall(whole or "")
