"""One synthetic conversation, written down as a chat-log record while a scene plays."""

import json
from datetime import datetime
from random import Random
from typing import Any

from greenroom.app.sample.shop import ADDRESSES, INSTRUCTIONS, PRICES, tool_schemas

_SCHEMA_TOKENS = 620
_CHARACTERS_PER_TOKEN = 4
_SHARE_SCORED = 0.85


class Chat:
    """`user` and `agent` pick one of their wordings and fill in `{order}`, `{item}` and so on."""

    def __init__(self, random: Random, order_id: str) -> None:
        self.random = random
        self.order = order_id
        self.customer = f"cus_{random.randrange(1000, 10000)}"
        self.email = f"{self.customer}@example.com"
        self.item, self.price = random.choice(list(PRICES.items()))
        self.address = random.choice(ADDRESSES)
        self.day = random.choice(("Monday", "Tuesday", "Wednesday", "Thursday", "Friday"))
        self.score = round(random.uniform(0.75, 1), 2) if self.chance(_SHARE_SCORED) else None
        self.error: str | None = None
        self._messages: list[dict[str, Any]] = [{"role": "system", "content": INSTRUCTIONS}]

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def user(self, *wordings: str) -> str:
        said = self._worded(wordings)
        self._messages.append({"role": "user", "content": said})
        return said

    def agent(self, *wordings: str) -> None:
        self._reply({"content": self._worded(wordings)})

    def call(self, name: str, arguments: dict[str, Any], result: object) -> None:
        call_id = f"call_{len(self._messages)}"
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"id": call_id, "type": "function", "function": function}
        self._reply({"content": None, "tool_calls": [call]})
        text = result if isinstance(result, str) else json.dumps(result)
        self._messages.append({"role": "tool", "tool_call_id": call_id, "content": text})

    def score_low(self) -> None:
        self.score = round(self.random.uniform(0.05, 0.35), 2)

    def record(self, job_id: str, started_at: datetime) -> dict[str, Any]:
        record: dict[str, Any] = {
            "id": job_id,
            "agent": "support",
            "model": "scripted",
            "started_at": started_at.isoformat(timespec="seconds"),
            "subject": self.customer,
        }
        if self.error:
            record |= {"status": "failed", "error": self.error}
        elif self.score is not None:
            record["score"] = self.score
        return record | {"messages": self._messages, "tools": tool_schemas()}

    def _worded(self, wordings: tuple[str, ...]) -> str:
        return self.random.choice(wordings).format(
            order=self.order,
            item=self.item,
            price=f"${self.price:.2f}",
            email=self.email,
            address=self.address,
            day=self.day,
        )

    def _reply(self, message: dict[str, Any]) -> None:
        usage = {
            "prompt_tokens": _SCHEMA_TOKENS + _tokens(self._messages),
            "completion_tokens": _tokens(message),
        }
        self._messages.append({"role": "assistant", **message, "usage": usage})


def _tokens(value: object) -> int:
    return len(json.dumps(value)) // _CHARACTERS_PER_TOKEN
