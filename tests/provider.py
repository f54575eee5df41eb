"""A scripted model provider on loopback, which the real SDKs talk to.

    with Provider([calls(("orders__lookup", {"id": "A-1"})), "It has shipped."]) as provider:
        models = LiveModels(provider.environment)

It speaks OpenAI's chat completions (`openai-chat:`) and Responses (`openai:`), and Anthropic's
messages (`anthropic:`). Give it answers in order, or a function from a `Request` to an answer.
"""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-scripted-provider-0123456789"
MODELS = ["openai-chat:gpt-4o", "openai:gpt-4o", "anthropic:claude-sonnet-5-5"]


@dataclass
class Use:
    """A call. Arguments that are text go out as they are; an id of None is made up."""

    name: str
    arguments: dict | str = field(default_factory=dict)
    id: str | None = None

    @property
    def text(self):
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


@dataclass
class Reply:
    text: str | None = None
    calls: list[Use] = field(default_factory=list)
    reasoning: str | None = None
    signature: str = "signed-by-the-provider"
    tokens: tuple[int, int] | None = (100, 20)
    is_cut_off: bool = False


@dataclass
class Status:
    code: int
    message: str = "scripted failure"
    headers: dict = field(default_factory=dict)
    kind: str = "api_error"


@dataclass
class Garbage:
    body: bytes = b"<html>It works!</html>"
    content_type: str = "application/json"


class Hang:
    """No answer until the provider closes."""


class Drop:
    """The connection closes with no answer."""


def calls(*uses, **reply):
    """A reply of calls, each given as (name, arguments) or (name, arguments, id)."""
    return Reply(calls=[Use(*use) for use in uses], **reply)


@dataclass
class Request:
    number: int  # from 1
    api: str  # chat, responses or messages
    headers: dict
    body: dict

    @property
    def tools(self):
        """The schemas that were offered, by name."""
        tools = [tool.get("function", tool) for tool in self.body.get("tools", [])]
        return {tool["name"]: tool.get("parameters", tool.get("input_schema")) for tool in tools}

    @property
    def messages(self):
        return self.body["input" if self.api == "responses" else "messages"]

    @property
    def calls(self):
        """The history's calls, as (id, name, arguments)."""
        if self.api == "messages":
            return [(use["id"], use["name"], use["input"]) for use in self._blocks("tool_use")]
        if self.api == "responses":
            uses = [(m["call_id"], m) for m in self.messages if m.get("type") == "function_call"]
        else:
            uses = [
                (c["id"], c["function"]) for m in self.messages for c in m.get("tool_calls", [])
            ]
        return [(call_id, use["name"], json.loads(use["arguments"])) for call_id, use in uses]

    @property
    def results(self):
        """The history's tool results, as (call id, text)."""
        if self.api == "messages":
            return [(r["tool_use_id"], _text(r["content"])) for r in self._blocks("tool_result")]
        if self.api == "responses":
            return [(m["call_id"], m["output"]) for m in self.messages if "output" in m]
        return [(m["tool_call_id"], m["content"]) for m in self.messages if m["role"] == "tool"]

    @property
    def said(self):
        """The user's messages."""
        texts = [_text(m["content"]) for m in self.messages if m.get("role") == "user"]
        return [text for text in texts if text]

    def _blocks(self, kind):
        lists = [m["content"] for m in self.messages if isinstance(m["content"], list)]
        return [block for blocks in lists for block in blocks if block["type"] == kind]


def _text(content):
    return content if isinstance(content, str) else "".join(b.get("text", "") for b in content)


def _identified(reply, request):
    for index, use in enumerate(reply.calls):
        yield f"call_{request.number}_{index}" if use.id is None else use.id, use


def _chat(reply, request):
    message = {"role": "assistant", "content": reply.text}
    if reply.reasoning:
        message["reasoning_content"] = reply.reasoning
    if reply.calls:
        message["tool_calls"] = [
            {"id": id_, "type": "function", "function": {"name": use.name, "arguments": use.text}}
            for id_, use in _identified(reply, request)
        ]
    finish = "length" if reply.is_cut_off else "tool_calls" if reply.calls else "stop"
    body = {
        "id": f"chatcmpl-{request.number}",
        "object": "chat.completion",
        "created": 1_760_000_000,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
    }
    if reply.tokens:
        names = ("prompt_tokens", "completion_tokens", "total_tokens")
        body["usage"] = dict(zip(names, (*reply.tokens, sum(reply.tokens)), strict=True))
    return body


def _responses(reply, request):
    output = []
    if reply.reasoning:
        summary = [{"type": "summary_text", "text": reply.reasoning}]
        item = {"type": "reasoning", "id": f"rs_{request.number}", "summary": summary}
        output.append(item | {"encrypted_content": reply.signature})
    if reply.text is not None:
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        item = {"type": "message", "id": f"msg_{request.number}", "role": "assistant"}
        output.append(item | {"status": "completed", "content": content})
    for call_id, use in _identified(reply, request):
        item = {"type": "function_call", "id": f"fc_{request.number}_{len(output)}"}
        output.append(item | {"call_id": call_id, "name": use.name, "arguments": use.text})
    body = {
        "id": f"resp_{request.number}",
        "object": "response",
        "created_at": 1_760_000_000,
        "status": "incomplete" if reply.is_cut_off else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if reply.is_cut_off else None,
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
    }
    if reply.tokens:
        names = ("input_tokens", "output_tokens", "total_tokens")
        body["usage"] = dict(zip(names, (*reply.tokens, sum(reply.tokens)), strict=True)) | {
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        }
    return body


def _messages(reply, request):
    content = []
    if reply.reasoning:
        thought = {"thinking": reply.reasoning, "signature": reply.signature}
        content.append({"type": "thinking", **thought})
    if reply.text is not None:
        content.append({"type": "text", "text": reply.text})
    for call_id, use in _identified(reply, request):
        content.append(
            {"type": "tool_use", "id": call_id, "name": use.name, "input": use.arguments}
        )
    tokens = reply.tokens or (0, 0)
    stop = "max_tokens" if reply.is_cut_off else "tool_use" if reply.calls else "end_turn"
    return {
        "id": f"msg_{request.number}",
        "type": "message",
        "role": "assistant",
        "content": content,
        "stop_reason": stop,
        "stop_sequence": None,
        "usage": {"input_tokens": tokens[0], "output_tokens": tokens[1]},
    }


_APIS = {"/v1/chat/completions": "chat", "/v1/responses": "responses", "/v1/messages": "messages"}
_BODIES = {"chat": _chat, "responses": _responses, "messages": _messages}


def whole_reply(reply, request):
    return _BODIES[request.api](reply, request) | {"model": request.body["model"]}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1  # so that the head and the body leave together

    def do_POST(self):
        provider = self.server.provider
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api = _APIS.get(self.path.partition("?")[0])
        if api is None:
            self._fail(Status(404, "no such route"))
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        request, answer = provider.answer(api, headers, body)
        if isinstance(answer, Hang | Drop):
            if isinstance(answer, Hang):
                provider.closing.wait()
            self.close_connection = True
        elif isinstance(answer, Status):
            self._fail(answer)
        elif isinstance(answer, Garbage):
            self._send(200, answer.body, {"Content-Type": answer.content_type})
        else:
            reply = Reply(answer) if isinstance(answer, str) else answer
            self._send(200, json.dumps(whole_reply(reply, request)).encode())

    def _fail(self, status):
        body = {"type": "error", "error": {"type": status.kind, "message": status.message}}
        self._send(status.code, json.dumps(body).encode(), status.headers)

    def _send(self, code, body, headers=()):
        self.send_response(code)
        usual = {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in (usual | dict(headers)).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def handle(self):
        try:
            super().handle()
        except ConnectionError:  # a client that timed out, or was killed
            self.close_connection = True

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class Provider:
    """An answer is text, a `Reply`, a `Status`, `Garbage()`, `Hang()` or `Drop()`."""

    def __init__(self, answers=()):
        self.answers = answers if callable(answers) else list(answers)
        self.requests = []
        self.closing = threading.Event()
        self._lock = threading.Lock()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def environment(self):
        return {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": KEY,
        }

    def answer(self, api, headers, body):
        with self._lock:
            request = Request(len(self.requests) + 1, api, headers, body)
            self.requests.append(request)
            if not callable(self.answers):
                ended = Status(400, "the scripted provider has no more answers")
                return request, self.answers.pop(0) if self.answers else ended
        return request, self.answers(request)
