"""What a harness is handed."""

from dataclasses import dataclass, field

from greenroom.connectors.gateway.api import arguments_text
from greenroom.core.message import Json, Message
from greenroom.core.own_call import SESSION_TOKEN, SESSION_URL


@dataclass
class Handed:
    input: Json
    history: list[Json]
    thread_id: str
    url: str  # of its gateway and its gate
    token: str = field(repr=False)

    def variables(self) -> dict[str, str]:
        return {
            **dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), f"{self.url}/v1"),
            **dict.fromkeys(("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL"), self.url),
            **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", SESSION_TOKEN), self.token),
            SESSION_URL: self.url,
            "GREENROOM_THREAD_ID": self.thread_id,
            "OPENAI_AGENTS_DISABLE_TRACING": "1",  # it would upload traces, with the token as key
        }

    def as_request(self) -> dict[str, Json]:
        return {
            "input": self.input,
            "history": self.history,
            "thread_id": self.thread_id,
            "openai_base_url": f"{self.url}/v1",
            "anthropic_base_url": self.url,
            "session_url": self.url,
            "token": self.token,
        }


def as_sent(message: Message) -> dict[str, Json]:
    """As chat completions take it, which most frameworks do too."""
    sent: dict[str, Json] = {"role": message.role, "content": message.text}
    if message.role == "tool":
        sent["tool_call_id"] = message.call_id
    if not message.calls:
        return sent | {"content": message.text or ""}
    sent["tool_calls"] = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name.replace(".", "__"), "arguments": arguments_text(call)},
        }
        for call in message.calls
    ]
    return sent
