"""OpenAI's Responses API."""

from collections.abc import Iterator

from greenroom.connectors.gateway.api import (
    Api,
    Body,
    Spoken,
    Stream,
    Usage,
    arguments_text,
    count,
    openai_usage,
    pieces,
    text,
)
from greenroom.core.message import Call, Message
from greenroom.runtime.ports import Ending
from greenroom.traces.messages import messages_of, system_messages
from greenroom.traces.values import list_of, object_of

_LAST = ("response.completed", "response.incomplete", "response.failed")
_DELTAS = ("response.output_text.delta", "response.function_call_arguments.delta")
_CREATED = 1_700_000_000  # a recording holds no time


class _Events(Stream):
    def __init__(self) -> None:
        self._response: Body = {}
        self._items: dict[int, Body] = {}
        self._deltas: dict[int, list[str]] = {}  # of the items that are not done

    def add(self, event: Body) -> None:
        kind, index = event.get("type"), count(event.get("output_index"))
        if kind in _DELTAS:
            self._deltas.setdefault(index, []).append(text(event.get("delta")))
        elif kind in ("response.output_item.added", "response.output_item.done"):
            self._items[index] = object_of(event.get("item"))
            self._deltas.pop(index, None)
        elif kind == "response.created":
            self._response = {"id": object_of(event.get("response")).get("id")}
        elif kind in _LAST:
            self._response, self.is_over = object_of(event.get("response")), True
        if kind in ("error", "response.failed") or event.get("error"):
            self.error, self.is_over = event, True

    def body(self) -> Body:
        for index, deltas in self._deltas.items():
            item = self._items.setdefault(index, {"type": "message", "role": "assistant"})
            item["content" if item.get("type") == "message" else "arguments"] = "".join(deltas)
        items = [self._items[index] for index in sorted(self._items)]
        return self._response | {"output": self._response.get("output") or items}


class Responses(Api):
    name, provider, path = "openai", "openai", "/v1/responses"

    def messages(self, request: Body) -> list[Message]:
        given = request.get("input")
        items = [given] if isinstance(given, str) else list_of(given)
        return [*system_messages(request.get("instructions")), *messages_of(items, "user")]

    def stream(self) -> Stream:
        return _Events()

    def usage(self, body: Body) -> Usage | None:
        return openai_usage(body, "input_tokens", "output_tokens")

    def is_cut_off(self, body: Body) -> bool:
        return body.get("status") == "incomplete"

    def ending(self, body: Body) -> Ending | None:
        if object_of(body.get("incomplete_details")).get("reason") == "content_filter":
            return "filtered"
        contents = (object_of(item).get("content") for item in list_of(body.get("output")))
        parts = (part for content in contents if isinstance(content, list) for part in content)
        return "refused" if any(object_of(one).get("type") == "refusal" for one in parts) else None

    def whole(self, spoken: Spoken) -> Body:
        request, is_filtered = spoken.request, spoken.ending == "filtered"
        is_cut_off = spoken.is_cut_off or is_filtered
        reason = "content_filter" if is_filtered else "max_output_tokens"
        return {
            "id": response_id(spoken.id),
            "object": "response",
            "created_at": _CREATED,
            "model": request["model"],
            "status": "incomplete" if is_cut_off else "completed",
            "error": None,
            "incomplete_details": {"reason": reason} if is_cut_off else None,
            "output": list(_items(spoken)),
            "parallel_tool_calls": request.get("parallel_tool_calls") is not False,
            "tool_choice": request.get("tool_choice") or "auto",
            "tools": request.get("tools") or [],
            "text": request.get("text") or {"format": {"type": "text"}},
            "usage": _usage(spoken.usage or Usage(0, 0)),
        }

    def events(self, spoken: Spoken, *, to_the_end: bool) -> Iterator[Body]:
        for number, (kind, event) in enumerate(_events(self.whole(spoken), to_the_end)):
            yield {"type": f"response.{kind}", "sequence_number": number, **event}


def response_id(reply_id: str) -> str:
    return f"resp_{reply_id}"


def _items(spoken: Spoken) -> Iterator[Body]:
    if spoken.text is not None:
        part = {"type": "output_text", "text": spoken.text, "annotations": [], "logprobs": []}
        if spoken.ending == "refused":
            part = {"type": "refusal", "refusal": spoken.text}
        item = {"type": "message", "id": f"msg_{spoken.id}", "role": "assistant"}
        yield item | {"status": "completed", "content": [part]}
    for number, call in enumerate(spoken.calls):
        item = {"id": f"fc_{spoken.id}_{number}", "status": "completed"}
        yield item | _as_offered(call, spoken.request)


def _as_offered(call: Call, request: Body) -> Body:
    """A recording has only a call's name. The request's tools say of which kind it is."""
    item = {"call_id": call.id, "name": call.name}
    for outer in map(object_of, list_of(request.get("tools"))):
        is_group = outer.get("type") == "namespace"
        tools = map(object_of, list_of(outer.get("tools"))) if is_group else [outer]
        if tool := next((one for one in tools if one.get("name") == call.name), None):
            item |= {"namespace": outer.get("name")} if is_group else {}
            if tool.get("type") == "custom":
                return item | {"type": "custom_tool_call", "input": arguments_text(call)}
            break
    return item | {"type": "function_call", "arguments": arguments_text(call)}


def _usage(usage: Usage) -> Body:
    return {
        "input_tokens": usage.input,
        "output_tokens": usage.output,
        "total_tokens": usage.input + usage.output,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    }


def _events(whole: Body, to_the_end: bool) -> Iterator[tuple[str, Body]]:
    begun: Body = whole | {"status": "in_progress", "output": [], "usage": None}
    yield "created", {"response": begun}
    yield "in_progress", {"response": begun}
    for index, item in enumerate(whole["output"]):
        is_text, at = item["type"] == "message", {"output_index": index}
        empty: Body = {"content": []} if is_text else {_key_of_arguments(item): ""}
        yield "output_item.added", at | {"item": item | empty | {"status": "in_progress"}}
        is_whole = to_the_end or item is not whole["output"][-1]
        inner = _of_text if is_text else _of_a_call
        for kind, event in inner(item):
            if is_whole or not kind.endswith(".done"):
                yield kind, at | {"item_id": item["id"]} | event
        if is_whole:
            yield "output_item.done", at | {"item": item}
    if to_the_end:
        yield whole["status"], {"response": whole}


def _of_text(item: Body) -> Iterator[tuple[str, Body]]:
    part = item["content"][0]
    at: Body = {"content_index": 0}
    kind, key = part["type"], "refusal" if "refusal" in part else "text"
    more: Body = {"logprobs": []} if key == "text" else {}
    yield "content_part.added", at | {"part": part | {key: ""}}
    for piece in pieces(part[key]):
        yield f"{kind}.delta", at | {"delta": piece} | more
    yield f"{kind}.done", at | {key: part[key]} | more
    yield "content_part.done", at | {"part": part}


def _of_a_call(item: Body) -> Iterator[tuple[str, Body]]:
    key = _key_of_arguments(item)
    for piece in pieces(item[key]):
        yield f"{item['type']}_{key}.delta", {"delta": piece}
    yield f"{item['type']}_{key}.done", {"name": item["name"], key: item[key]}


def _key_of_arguments(item: Body) -> str:
    return "input" if item["type"] == "custom_tool_call" else "arguments"
