"""OpenAI's chat completions."""

from collections.abc import Iterator

from greenroom.connectors.gateway.api import (
    Api,
    Body,
    Spoken,
    Stream,
    Usage,
    arguments_text,
    encode,
    openai_usage,
    pieces,
    text,
)
from greenroom.core.message import Json, Message
from greenroom.runtime.ports import Ending
from greenroom.traces.messages import messages_of
from greenroom.traces.values import list_of, object_of

_TEXTS = ("content", "refusal", "reasoning_content", "reasoning")
_CREATED = 1_700_000_000  # a recording holds no time


class _Chunks(Stream):
    def __init__(self) -> None:
        self._texts: dict[str, list[str]] = {key: [] for key in _TEXTS}
        self._calls: list[Body] = []
        self._by_index: dict[str, Body] = {}
        self._usage: Json = None
        self._finish: Json = None

    def add(self, event: Body) -> None:
        if event.get("error"):
            self.error, self.is_over = event, True
        self._usage = event.get("usage") or self._usage
        for choice in map(object_of, list_of(event.get("choices"))):
            if not choice.get("index"):
                self._finish = choice.get("finish_reason") or self._finish
                delta = object_of(choice.get("delta"))
                for key in _TEXTS:
                    self._texts[key].append(text(delta.get(key)))
                for part in list_of(delta.get("tool_calls")):
                    self._add_to_a_call(object_of(part))

    def _add_to_a_call(self, part: Body) -> None:
        """Some servers number no call, or each of them 0."""
        index, function = str(part.get("index")), object_of(part.get("function"))
        call = self._by_index.get(index)
        if call is None or (function.get("name") and _is_of_another(part, call)):
            call = self._by_index[index] = {"id": part.get("id"), "name": "", "arguments": []}
            self._calls.append(call)
        call["name"] = call["name"] or text(function.get("name"))
        given = function.get("arguments")
        call["arguments"].append(encode(given).decode() if type(given) is dict else text(given))

    def body(self) -> Body:
        message: Body = {key: "".join(parts) or None for key, parts in self._texts.items()}
        message["tool_calls"] = [
            call | {"arguments": "".join(call["arguments"])} for call in self._calls if call["name"]
        ]
        choice = {"message": message, "finish_reason": self._finish}
        return {"choices": [choice], "usage": self._usage}


def _is_of_another(part: Body, call: Body) -> bool:
    """Of a part that names a function. Some servers name it in each part of a call."""
    return bool(part["id"] != call["id"]) if part.get("id") else part.get("index") is None


class Chat(Api):
    name, provider, path = "openai-chat", "openai", "/v1/chat/completions"
    last_line = b"data: [DONE]\n\n"

    def messages(self, request: Body) -> list[Message]:
        return messages_of(list_of(request.get("messages")))

    def stream(self) -> Stream:
        return _Chunks()

    def usage(self, body: Body) -> Usage | None:
        return openai_usage(body, "prompt_tokens", "completion_tokens")

    def is_cut_off(self, body: Body) -> bool:
        return _choice_in(body).get("finish_reason") == "length"

    def ending(self, body: Body) -> Ending | None:
        choice = _choice_in(body)
        if object_of(choice.get("message")).get("refusal"):
            return "refused"
        return "filtered" if choice.get("finish_reason") == "content_filter" else None

    def whole(self, spoken: Spoken) -> Body:
        message: Body = {"role": "assistant", "content": None, "refusal": None}
        message[_key_of_text(spoken)] = spoken.text
        if spoken.calls:
            message["tool_calls"] = [
                _call(call.id, call.name, arguments_text(call)) for call in spoken.calls
            ]
        choice = {"index": 0, "message": message, "finish_reason": _finish(spoken)}
        return _head(spoken, "chat.completion") | {"choices": [choice], "usage": _usage(spoken)}

    def events(self, spoken: Spoken, *, to_the_end: bool) -> Iterator[Body]:
        head = _head(spoken, "chat.completion.chunk")

        def chunk(delta: Body, finish: str | None = None) -> Body:
            return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

        key = _key_of_text(spoken)
        yield chunk({"role": "assistant", key: None if spoken.text is None else ""})
        yield from (chunk({key: piece}) for piece in pieces(spoken.text))
        for index, call in enumerate(spoken.calls):
            yield chunk({"tool_calls": [{"index": index, **_call(call.id, call.name, "")}]})
            for piece in pieces(arguments_text(call)):
                yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
        if to_the_end:
            yield chunk({}, _finish(spoken))
            options = object_of(spoken.request.get("stream_options"))
            if options.get("include_usage"):
                yield head | {"choices": [], "usage": _usage(spoken)}

    def framed(self, event: Body) -> bytes:
        return b"data: %s\n\n" % encode(event)


def _choice_in(body: Body) -> Body:
    return object_of(next(iter(list_of(body.get("choices"))), None))


def _key_of_text(spoken: Spoken) -> str:
    return "refusal" if spoken.ending == "refused" else "content"


def _head(spoken: Spoken, kind: str) -> Body:
    model = spoken.request["model"]
    return {"id": f"chatcmpl-{spoken.id}", "object": kind, "created": _CREATED, "model": model}


def _call(call_id: str | None, name: str, arguments: str) -> Body:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def _finish(spoken: Spoken) -> str:
    if spoken.ending == "filtered":
        return "content_filter"
    return "length" if spoken.is_cut_off else "tool_calls" if spoken.calls else "stop"


def _usage(spoken: Spoken) -> Body:
    read, written = (spoken.usage or Usage(0, 0))[:2]
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
