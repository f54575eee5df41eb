"""The scripted provider of tests/provider.py, which also streams when a request asks for it.

    with StreamingProvider([calls(("lookup", {"id": "A-1"})), "It has shipped."]) as provider:
        os.environ.update(provider.environment)

Text and arguments go out three characters at a time. `Broken` ends a stream half-way.
"""

import json
import threading
from dataclasses import dataclass, field

from tests import provider as plain
from tests.provider import Reply

_FAILURE = {"type": "error", "error": {"type": "overloaded_error", "message": "scripted overload"}}


@dataclass
class Broken:
    """All of the text is sent. Then comes an error event, a lost connection, or nothing more."""

    text: str
    how: str = "error"  # error, drop or hang


@dataclass
class Held:
    """The stream waits after its first piece of text, until `release` is set."""

    text: str
    release: threading.Event = field(default_factory=threading.Event)


@dataclass
class WithHeaders:
    answer: object
    headers: dict


def _pieces(text):
    return [text[at : at + 3] for at in range(0, len(text or ""), 3)]


# Each gives the events up to the last piece, and then those that end the stream.
def _chat(whole, request):
    head = {key: whole[key] for key in ("id", "created", "model")}
    choice = whole["choices"][0]

    def chunk(delta, finish=None):
        choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
        return head | {"object": "chat.completion.chunk", "choices": choices}

    events = [chunk({"role": "assistant"})]
    events += [chunk({"content": piece}) for piece in _pieces(choice["message"]["content"])]
    for index, call in enumerate(choice["message"].get("tool_calls", [])):
        opening = call | {"index": index, "function": call["function"] | {"arguments": ""}}
        events.append(chunk({"tool_calls": [opening]}))
        for piece in _pieces(call["function"]["arguments"]):
            part = {"index": index, "function": {"arguments": piece}}
            events.append(chunk({"tool_calls": [part]}))
    ending = [chunk({}, choice["finish_reason"])]
    if request.body.get("stream_options", {}).get("include_usage"):
        ending.append(chunk({}) | {"choices": [], "usage": whole.get("usage")})
    return events, [*ending, "[DONE]"]


def _responses(whole, _request):
    events, closing = [("created", {"response": whole | {"output": [], "usage": None}})], []
    for index, item in enumerate(whole["output"]):
        events += closing
        at = {"output_index": index, "item_id": item["id"]}
        closing = [("output_item.done", at | {"item": item})]
        if item["type"] == "message":
            part, at = item["content"][0], at | {"content_index": 0, "logprobs": []}
            events.append(("output_item.added", at | {"item": item | {"content": []}}))
            events.append(("content_part.added", at | {"part": part | {"text": ""}}))
            events += [("output_text.delta", at | {"delta": one}) for one in _pieces(part["text"])]
            closing.insert(0, ("output_text.done", at | {"text": part["text"]}))
        elif item["type"] == "function_call":
            events.append(("output_item.added", at | {"item": item | {"arguments": ""}}))
            for piece in _pieces(item["arguments"]):
                events.append(("function_call_arguments.delta", at | {"delta": piece}))
        else:
            events.append(("output_item.added", at | {"item": item}))
    listed = [*events, *closing, (whole["status"], {"response": whole})]
    typed = [
        {"type": f"response.{kind}", "sequence_number": number, **event}
        for number, (kind, event) in enumerate(listed)
    ]
    return typed[: len(events)], typed[len(events) :]


def _messages(whole, _request):
    begun = {"content": [], "stop_reason": None, "usage": whole["usage"] | {"output_tokens": 1}}
    events, closing = [{"type": "message_start", "message": whole | begun}, {"type": "ping"}], []
    for index, block in enumerate(whole["content"]):
        events += closing
        closing = [{"type": "content_block_stop", "index": index}]
        if block["type"] == "tool_use":
            empty, kind, key = {"input": {}}, "input_json_delta", "partial_json"
            said = json.dumps(block["input"])
        else:
            key = block["type"]
            empty, kind, said = {key: ""}, f"{key}_delta", block[key]
        opening = {"index": index, "content_block": block | empty}
        events.append({"type": "content_block_start", **opening})
        for piece in _pieces(said):
            delta = {"type": kind, key: piece}
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
    stop = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
    usage = {"output_tokens": whole["usage"]["output_tokens"]}
    ending = {"type": "message_delta", "delta": stop, "usage": usage}
    return events, [*closing, ending, {"type": "message_stop"}]


_EVENTS = {"chat": _chat, "responses": _responses, "messages": _messages}
_BEFORE_THE_FIRST_PIECE = {"chat": 1, "responses": 3, "messages": 3}


class _Handler(plain._Handler):
    def do_POST(self):  # noqa: N802
        provider = self.server.provider
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        api = plain._APIS.get(self.path.partition("?")[0])
        if api is None:
            self._fail(plain.Status(404, "no such route"))
            return
        provider.bodies.append(raw)
        provider.connections.add(self.client_address)
        headers = {name.lower(): value for name, value in self.headers.items()}
        request, answer = provider.answer(api, headers, json.loads(raw))
        more = answer.headers if isinstance(answer, WithHeaders) else {}
        answer = answer.answer if isinstance(answer, WithHeaders) else answer
        if isinstance(answer, plain.Hang | plain.Drop):
            self._end(is_hanging=isinstance(answer, plain.Hang))
        elif isinstance(answer, plain.Status):
            self._fail(answer)
        elif isinstance(answer, plain.Garbage):
            self._send(200, answer.body, {"Content-Type": answer.content_type})
        else:
            reply = answer if isinstance(answer, Reply) else Reply(getattr(answer, "text", answer))
            whole = plain._BODIES[api](reply, request) | {"model": request.body["model"]}
            if request.body.get("stream"):
                self._stream(request, answer, whole, more)
            else:
                self._send(200, json.dumps(whole).encode(), more)

    def _stream(self, request, answer, whole, headers):
        self.send_response(200)
        usual = {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"}
        for name, value in (usual | headers).items():
            self.send_header(name, value)
        self.end_headers()
        events, ending = _EVENTS[request.api](whole, request)
        for number, event in enumerate(events):
            self._event(event, request.api)
            if isinstance(answer, Held) and number == _BEFORE_THE_FIRST_PIECE[request.api]:
                answer.release.wait(60)
        if isinstance(answer, Broken) and answer.how != "error":
            self._end(is_hanging=answer.how == "hang")
            return
        for event in [_FAILURE] if isinstance(answer, Broken) else ending:
            self._event(event, request.api)
        self.wfile.write(b"0\r\n\r\n")

    def _event(self, event, api):
        name = "" if api == "chat" else f"event: {event['type']}\n"
        data = f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.wfile.flush()

    def _end(self, *, is_hanging):
        if is_hanging:
            self.server.provider.closing.wait()
        self.close_connection = True


class StreamingProvider(plain.Provider):
    """An answer may also be `Broken`, `Held` or `WithHeaders`."""

    def __enter__(self):
        self.bodies, self.connections = [], set()
        super().__enter__()
        self._server.RequestHandlerClass = _Handler
        return self
