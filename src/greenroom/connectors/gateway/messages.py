"""Anthropic's messages."""

from collections.abc import Iterator

from greenroom.connectors.gateway.api import (
    Api,
    Body,
    Spoken,
    Stream,
    Usage,
    arguments_text,
    count,
    pieces,
    text,
)
from greenroom.core.message import Call, Message
from greenroom.runtime.ports import Ending
from greenroom.traces.messages import messages_of, system_messages
from greenroom.traces.values import list_of, object_of

_FILLED = {"text": "text", "thinking": "thinking", "partial_json": "input"}  # a delta's, a block's
_ENDINGS: dict[str, Ending] = {"refusal": "filtered", "pause_turn": "paused"}


class _Events(Stream):
    def __init__(self) -> None:
        self._message: Body = {"role": "assistant"}
        self._usage: Body = {}
        self._blocks: dict[int, Body] = {}
        self._deltas: dict[tuple[int, str], list[str]] = {}

    def add(self, event: Body) -> None:
        kind, index = event.get("type"), count(event.get("index"))
        delta = object_of(event.get("delta"))
        if kind == "content_block_delta":
            for key in _FILLED.keys() & delta.keys():
                self._deltas.setdefault((index, _FILLED[key]), []).append(text(delta[key]))
        elif kind == "content_block_start":
            self._blocks[index] = object_of(event.get("content_block"))
        elif kind == "message_start":
            self._usage = object_of(object_of(event.get("message")).get("usage"))
        elif kind == "message_delta":
            self._message["stop_reason"] = delta.get("stop_reason")
            self._usage |= {k: v for k, v in object_of(event.get("usage")).items() if v is not None}
        elif kind in ("message_stop", "error"):
            self.error, self.is_over = event if kind == "error" else None, True

    def body(self) -> Body:
        blocks = {index: dict(block) for index, block in sorted(self._blocks.items())}
        for (index, key), deltas in self._deltas.items():
            if index in blocks and any(deltas):
                blocks[index][key] = text(blocks[index].get(key)) + "".join(deltas)
        return self._message | {"content": list(blocks.values()), "usage": self._usage}


class Messages(Api):
    name, provider, path = "anthropic", "anthropic", "/v1/messages"

    def messages(self, request: Body) -> list[Message]:
        said = messages_of(list_of(request.get("messages")))
        return [*system_messages(request.get("system")), *said]

    def stream(self) -> Stream:
        return _Events()

    def usage(self, body: Body) -> Usage | None:
        usage = object_of(body.get("usage"))
        cached = [count(usage.get(f"cache_{way}_input_tokens")) for way in ("read", "creation")]
        read = count(usage.get("input_tokens")) + sum(cached)
        return Usage(read, count(usage.get("output_tokens")), *cached) if read else None

    def is_cut_off(self, body: Body) -> bool:
        return body.get("stop_reason") in ("max_tokens", "model_context_window_exceeded")

    def ending(self, body: Body) -> Ending | None:
        return _ENDINGS.get(text(body.get("stop_reason")))

    def whole(self, spoken: Spoken) -> Body:
        said = [] if spoken.text is None else [{"type": "text", "text": spoken.text}]
        calls = () if spoken.ending == "paused" else spoken.calls  # then the provider runs them
        usage = spoken.usage or Usage(0, 0)
        return {
            "id": f"msg_{spoken.id}",
            "type": "message",
            "role": "assistant",
            "model": spoken.request["model"],
            "content": [*said, *map(_use, calls)],
            "stop_reason": _stop_reason(spoken),
            "stop_sequence": None,
            "usage": {"input_tokens": usage.input, "output_tokens": usage.output},
        }

    def events(self, spoken: Spoken, *, to_the_end: bool) -> Iterator[Body]:
        whole = self.whole(spoken)
        usage, blocks = whole["usage"], whole["content"]
        begun = {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 0}}
        yield {"type": "message_start", "message": whole | begun}
        calls = iter(spoken.calls)
        for index, block in enumerate(blocks):
            empty: Body = {"text": ""}
            kind, key, said = "text_delta", "text", spoken.text
            if block["type"] == "tool_use":
                call, empty = next(calls), {"input": {}}
                is_broken_off = not to_the_end or spoken.is_cut_off
                said = arguments_text(call) if is_broken_off or block["input"] else ""
                kind, key = "input_json_delta", "partial_json"
            yield {"type": "content_block_start", "index": index, "content_block": block | empty}
            for piece in pieces(said):
                delta = {"type": kind, key: piece}
                yield {"type": "content_block_delta", "index": index, "delta": delta}
            if to_the_end or index < len(blocks) - 1:
                yield {"type": "content_block_stop", "index": index}
        if to_the_end:
            stop = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
            yield {"type": "message_delta", "delta": stop, "usage": usage}
            yield {"type": "message_stop"}


def _stop_reason(spoken: Spoken) -> str:
    if spoken.ending:
        return "pause_turn" if spoken.ending == "paused" else "refusal"
    return "max_tokens" if spoken.is_cut_off else "tool_use" if spoken.calls else "end_turn"


def _use(call: Call) -> Body:
    arguments = call.arguments if isinstance(call.arguments, dict) else {}
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments}
