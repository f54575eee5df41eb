"""Messages of any provider (OpenAI chat and Responses, Anthropic, Gemini, Bedrock, Vercel,
LangChain, OpenTelemetry's parts), told apart one by one, since logs mix them."""

from greenroom.core.errors import BadRecordError
from greenroom.core.message import Call, Json, Message, Role
from greenroom.traces.parts import CALL_KEYS, Parts, calls_of, result_of, text_in
from greenroom.traces.values import arguments_of, first, name_of, object_of, require_object, text_of

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "agent", "bot", "tool-call"), "assistant"),
    **dict.fromkeys(("tool", "function", "tool-response", "toolresult", "ipython"), "tool"),
}
_BOOKKEEPING_ITEMS = frozenset(
    {"item_reference", "compaction", "mcp_list_tools"}
    | {"mcp_approval_request", "mcp_approval_response"}
)
_CALLS_RUN_BY_THE_PROVIDER = frozenset(
    {"mcp_call", "web_search_call", "file_search_call", "code_interpreter_call"}
    | {"image_generation_call"}
)


class MessageReader:
    """Collects a source's messages, of which one may give several here, or a part of one."""

    def __init__(self, messages: list[Message]) -> None:
        self.messages = messages
        self._listed_calls: dict[int, list[Call]] = {}  # by the index of their reply

    def add(self, raw: Json, role: Role | None = None) -> None:
        """`role` is for a message that names none."""
        if type(raw) is not dict:
            raw = _as_object(raw, role)
        named = raw.get("role")
        if type(named) is str and named in _ROLES and "type" not in raw:
            _add_with_role(self.messages, raw, _ROLES[named])
            return
        if named is None:
            raw = _without_langchain_wrapper(raw)
            kind = raw.get("type")
            if type(kind) is str and kind not in _ROLES and kind != "message":
                self._add_responses_item(raw, kind)
                return
            named = role if kind in (None, "message") else kind
        known = _ROLES.get(named.strip().lower()) if type(named) is str else None
        if known is None:
            problem = "no `role`" if named is None else f"the unknown role {str(named)[:40]!r}"
            raise BadRecordError(f"it has {problem} (roles are system, user, assistant and tool)")
        is_continued = known == "assistant" and raw.get("type") == "message" and self._is_thinking()
        reasoning = self.messages.pop().reasoning if is_continued else None
        at = len(self.messages)
        _add_with_role(self.messages, raw, known)
        if reasoning:
            self.messages[at].reasoning = reasoning

    def finish(self) -> list[Message]:
        for index, calls in self._listed_calls.items():
            self.messages[index].calls += tuple(calls)
        return self.messages

    def add_readable(self, raws: list[Json], role: Role | None) -> None:
        for raw in raws:
            try:
                self.add(raw, role)
            except BadRecordError:
                continue

    @property
    def is_settled(self) -> bool:
        """Whether more items would leave the messages so far as they are."""
        return not self._listed_calls and not any(m.role == "assistant" for m in self.messages[-1:])

    def _is_thinking(self) -> bool:
        """Whether the last message is the reasoning that opens a reply."""
        if not self.messages or len(self.messages) - 1 in self._listed_calls:
            return False
        last = self.messages[-1]
        return last.role == "assistant" and not last.text and not last.calls

    def _add_responses_item(self, raw: dict[str, Json], kind: str) -> None:
        if kind.endswith(("_call_output", "_call_result")) or kind == "tool_search_output":
            self.messages.append(result_of(raw, first(raw, "output", "tools")))
        elif kind.endswith("_call"):
            name = name_of(raw.get("name")) or kind.removesuffix("_call")
            if name == "function":
                raise BadRecordError("a tool call has no name")
            arguments = first(raw, "arguments", "input", "action", "operation", "queries", "code")
            call_id = name_of(first(raw, "call_id", "callId", "id"))
            calls = self._listed_calls.setdefault(self._reply_in_progress(), [])
            calls.append(Call(name, arguments_of(arguments), call_id))
            if kind in _CALLS_RUN_BY_THE_PROVIDER:
                result = result_of(raw, first(raw, "output", "outputs", "results", "error"))
                result.failed = result.failed or raw.get("status") == "failed"
                self.messages.append(result)
        elif kind == "reasoning":
            summary = "\n".join(Parts(raw.get("summary")).texts)
            self.messages[self._reply_in_progress()].reasoning = summary or None
        elif kind not in _BOOKKEEPING_ITEMS:
            raise BadRecordError(f"it has no `role`, and its type {kind[:40]!r} is not known")

    def _reply_in_progress(self) -> int:
        """The Responses API lists one reply as several items."""
        if not self.messages or self.messages[-1].role != "assistant":
            self.messages.append(Message("assistant"))
        return len(self.messages) - 1


def messages_of(raws: list[Json], role: Role | None = None) -> list[Message]:
    """The messages that can be read. A span's others are often cut off by a size limit."""
    if not raws:
        return []
    reader = MessageReader([])
    reader.add_readable(raws, role)
    return reader.finish()


class History:
    """Reads the inputs of one trace's model calls. Each repeats the one before, and adds to it."""

    def __init__(self) -> None:
        self._raws: list[Json] = []
        self._role: Role | None = None
        self._messages: list[Message] = []

    def read(self, raws: list[Json], role: Role | None = None) -> list[Message]:
        """The same as `messages_of`, but a repeated message is shared: change none."""
        if not raws:
            return []
        known = len(self._raws)
        if role != self._role or raws[:known] != self._raws:
            known = 0
        reader = MessageReader(self._messages.copy() if known else [])
        reader.add_readable(raws[known:], role)
        if reader.is_settled:
            self._raws, self._role, self._messages = raws, role, reader.messages.copy()
        return reader.finish()


def _as_object(raw: Json, role: Role | None) -> dict[str, Json]:
    if type(raw) is list and len(raw) == 2 and type(raw[0]) is str:
        return {"role": raw[0], "content": raw[1]}
    if type(raw) is str and role is not None:
        return {"content": raw}
    return require_object(raw, "it")


def _without_langchain_wrapper(raw: dict[str, Json]) -> dict[str, Json]:
    if type(raw.get("kwargs")) is dict and type(raw.get("id")) is list and raw["id"]:
        return {**raw["kwargs"], "type": _role_of_class(raw["id"][-1])}
    if type(raw.get("data")) is dict and "content" in raw["data"]:
        raw = {**raw["data"], "type": raw.get("type")}
    if type(kind := raw.get("type")) is str and kind.endswith(("Message", "MessageChunk")):
        role = _role_of_class(kind)  # a streamed reply has its class for a type
        return {**raw, "type": role} if role in _ROLES else raw
    return raw


def _role_of_class(name: Json) -> str:
    return str(name).removesuffix("Chunk").removesuffix("Message").lower()


def _add_with_role(messages: list[Message], raw: dict[str, Json], role: Role) -> None:
    content = first(raw, "parts", "content", "refusal", "text")
    if type(invoked := raw.get("toolInvocations")) is list and not raw.get("parts"):
        said = content if type(content) is list else [content]
        content = [*({"type": "tool-invocation", "toolInvocation": one} for one in invoked), *said]
    if type(content) is list and len(content) == 1 and role != "tool":
        content = text_in(content[0]) or content
    if content is None or type(content) is str:
        if role == "tool":
            messages.append(result_of(raw, content))
            return
        message = Message(role, content or None)
        results: list[Message] = []
    else:
        parts = Parts(content)
        results = parts.results
        if role == "tool":
            messages.extend(results or [result_of(raw, content)])
            return
        message = _message_of(role, parts)
    if role != "assistant":
        messages.extend(results)
        if message.text or message.attachments or not results:
            messages.append(message)
        return
    if not CALL_KEYS.isdisjoint(raw) and (calls := calls_of(raw)):
        message.calls = tuple(calls)  # where parts hold calls too, they are the same ones
    if reasoning := raw.get("reasoning_content") or raw.get("reasoning"):
        message.reasoning = text_of(reasoning)
    if not message.calls and (message.text is None or "additional_kwargs" in raw):
        extras = raw.get("additional_kwargs")  # LangChain's
        holder = extras if type(extras) is dict else raw
        message.text = message.text or text_of(holder.get("refusal")) or None
        message.calls = tuple(calls_of(holder))
    messages.append(message)
    messages.extend(results)


def _message_of(role: Role, parts: Parts) -> Message:
    return Message(
        role,
        "\n".join(parts.texts) or None,
        tuple(parts.calls),
        reasoning="\n".join(parts.reasoning) or None,
        attachments=tuple(parts.attachments),
    )


def system_messages(instructions: Json) -> list[Message]:
    """Instructions that are given beside the messages, as text or as parts."""
    if not instructions:
        return []
    if type(instructions) is dict and "parts" in instructions:
        instructions = instructions["parts"]
    text = "\n".join(Parts(instructions).texts)
    return [Message("system", text)] if text else []


def reply_items(response: dict[str, Json]) -> list[Json]:
    """The message or items in the body of a provider's response."""
    choices = response.get("choices")
    if type(choices) is list and choices:
        return [object_of(choices[0]).get("message")]
    generations = response.get("generations")  # LangChain's, for a batch of one
    if type(generations) is list and generations and type(generations[0]) is list:
        return [object_of(choice).get("message") for choice in generations[0][:1]]
    if type(response.get("output")) is list:
        return list(response["output"])
    return [response] if response.get("role") == "assistant" else []
