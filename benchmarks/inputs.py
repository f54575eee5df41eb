"""Synthetic trace files, from a seeded generator."""

import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from greenroom.app.sample import sample_traces

END = datetime(2026, 1, 1, tzinfo=UTC)
_WORDS = (
    *("order", "refund", "customer", "policy", "please", "confirm", "the", "a", "of", "to", "and"),
    *("must", "before", "any", "change", "payment", "method", "cannot", "within", "hours", "only"),
    *("if", "ticket", "agent", "should", "details", "available", "total", "amount"),
)


def _prose(chance: random.Random, words: int) -> str:
    return " ".join(chance.choices(_WORDS, k=words))


def short_chats(count: int) -> Iterator[dict]:
    """The demo's jobs: two or three calls each."""
    return sample_traces(count, end=END)


def long_chats(count: int) -> Iterator[dict]:
    """Conversations of about 20 KB, as long as τ-bench's airline runs."""
    chance = random.Random(1)
    instructions = {"role": "system", "content": _prose(chance, 1000)}
    sample = sample_traces(4 * count, end=END)
    for number in range(count):
        parts = [next(sample) for _ in range(4)]
        said = [m for part in parts for m in part["messages"] if m["role"] != "system"]
        for message in said:
            if message["role"] == "tool" and message["content"].startswith("{"):
                rows = [
                    {"sku": chance.randrange(10**6), "note": _prose(chance, 6)} for _ in "1234567"
                ]
                message["content"] = json.dumps({**json.loads(message["content"]), "rows": rows})
            elif message["content"]:
                message["content"] += " " + _prose(chance, 20)
        yield {"id": f"long-{number}", "score": 1, "messages": [instructions, *said]}


def otlp_requests(count: int) -> Iterator[dict]:
    """The demo's jobs in the GenAI conventions, one trace a request."""
    for number, record in enumerate(sample_traces(count, end=END), 1):
        spans = [
            {
                "traceId": f"{number:032x}",
                "spanId": f"{index:016x}",
                "parentSpanId": f"{1:016x}" if index > 1 else "",
                "name": attributes["gen_ai.operation.name"],
                "kind": 1,
                "startTimeUnixNano": str(1_767_225_600 * 10**9 + number * 10**9 + index * 1000),
                "endTimeUnixNano": str(1_767_225_600 * 10**9 + number * 10**9 + index * 1000 + 999),
                "attributes": [{"key": k, "value": _value(v)} for k, v in attributes.items()],
            }
            for index, attributes in enumerate(_span_attributes(record), 1)
        ]
        yield {"resourceSpans": [{"resource": {}, "scopeSpans": [{"spans": spans}]}]}


def _value(value: object) -> dict:
    return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}


def _span_attributes(record: dict) -> Iterator[dict]:
    yield {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "support"}
    history: list[dict] = []
    asked = {}
    for message in record["messages"]:
        parts = [{"type": "text", "content": message["content"]}] if message["content"] else []
        for call in message.get("tool_calls") or ():
            asked[call["id"]] = call["function"]
            parts.append({"type": "tool_call", "id": call["id"], **call["function"]})
        if message["role"] == "tool":
            call_id, result = message["tool_call_id"], message["content"]
            parts = [{"type": "tool_call_response", "id": call_id, "response": result}]
            yield {
                "gen_ai.operation.name": "execute_tool",
                "gen_ai.tool.name": asked[call_id]["name"],
                "gen_ai.tool.call.id": call_id,
                "gen_ai.tool.call.arguments": asked[call_id]["arguments"],
                "gen_ai.tool.call.result": result,
            }
        said = {"role": message["role"], "parts": parts}
        if message["role"] == "assistant":
            yield {
                "gen_ai.operation.name": "chat",
                "gen_ai.provider.name": "scripted",
                "gen_ai.request.model": "scripted",
                "gen_ai.usage.input_tokens": 100,
                "gen_ai.usage.output_tokens": 20,
                "gen_ai.input.messages": json.dumps(history),
                "gen_ai.output.messages": json.dumps([said]),
            }
        history.append(said)


def tiny_chats(count: int) -> Iterator[dict]:
    """Small jobs over thousands of distinct paths. A third are turns of conversations."""
    chance = random.Random(2)
    reads = [f"get_{noun}" for noun in _WORDS[:9]]
    changes = ["stripe.refund", "orders.cancel", "credit.issue", "email.send", "helpdesk.escalate"]
    for number in range(count):
        names = chance.sample(reads, chance.randrange(4)) + chance.sample(
            changes, chance.randrange(3)
        )
        calls = [
            {"name": name, "arguments": {"amount": chance.randrange(500)} if "." in name else {}}
            for name in names
        ]
        yield {
            "id": f"tiny-{number}",
            "agent": "support",
            "started_at": 1_767_225_600 + number,
            "score": int(chance.random() > 0.1),
            "conversation": f"c{number // 9}" if number % 9 < 3 else None,
            "messages": [
                {"role": "user", "content": "Help with my order"},
                {"role": "assistant", "content": "Done.", "tool_calls": calls},
            ],
        }


def write_lines(file: Path, records: Iterator[dict]) -> Path:
    with file.open("w") as out:
        out.writelines(json.dumps(record) + "\n" for record in records)
    return file


def write_copies(file: Path, records: Iterator[dict], copies: int) -> Path:
    """Each copy of a record is another job. That is far quicker than generating more."""
    lines = [json.dumps(record) + "\n" for record in records]
    with file.open("w") as out:
        for copy in range(copies):
            for line in lines:
                if line.startswith('{"id": "'):
                    out.write(line.replace('{"id": "', f'{{"id": "{copy}-', 1))
                else:
                    out.write(line.replace('"traceId": "0000', f'"traceId": "{copy:04x}'))
    return file
