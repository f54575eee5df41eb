"""Cases of a two-tool agent with no model latency, as a whole process."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import (
    GREENROOM,
    SECONDS,
    Figure,
    Size,
    best,
    run,
    write_files,
)

_TOOLS = '''
def lookup(order: str) -> dict:
    """Finds an order."""
    return {"order": order, "total": 42.5}

def refund(order: str, amount: float) -> dict:
    """Pays money back."""
    return {"refunded": amount}
'''
_ORDER = {"order": "${order}"}
_AGENT = {
    "model": "scripted",
    "instructions": "You help customers with orders. Look an order up before you refund it.",
    "tools": ["shop.*"],
    "script": [
        {
            "match": "(?P<order>A-[0-9]+)",
            "turns": [
                {"call": "shop.lookup", "with": _ORDER},
                {"call": "shop.refund", "with": _ORDER | {"amount": 42.5}},
                {"say": "I have refunded the order."},
            ],
        }
    ],
}
_CASE = """- id: refund-{0}
  input: My order A-{0} arrived broken
  checks:
    - calls: shop.refund
      with: {{order: A-{0}, amount: 42.5}}
    - calls_in_order: [shop.lookup, shop.refund]
    - contains: refunded
"""
# The same agent, cases and checks.
_PEER = f"""
import sys
from dataclasses import dataclass
from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import Evaluator
from shop import lookup, refund

async def model(messages, info):
    order = dict(order=messages[0].parts[-1].content.split()[2])
    parts = [
        ToolCallPart("lookup", order),
        ToolCallPart("refund", dict(order, amount=42.5)),
        TextPart("I have refunded the order."),
    ]
    return ModelResponse([parts[len(messages) // 2]])

agent = Agent(FunctionModel(model), instructions={_AGENT["instructions"]!r}, tools=[lookup, refund])

async def task(text):
    result = await agent.run(text)
    parts = [part for message in result.all_messages() for part in message.parts]
    return result.output, [(p.tool_name, p.args) for p in parts if isinstance(p, ToolCallPart)]

@dataclass
class Refunds(Evaluator):
    def evaluate(self, context):
        answer, calls = context.output
        names = [name for name, _ in calls]
        is_refunded = names == ["lookup", "refund"] and calls[1][1]["amount"] == 42.5
        return is_refunded and "refunded" in answer

cases = [Case(inputs=f"My order A-{{n}} arrived broken") for n in range(int(sys.argv[1]))]
dataset = Dataset(name="refunds", cases=cases, evaluators=[Refunds()])
assert dataset.evaluate_sync(task, progress=False).averages().assertions == 1
"""


def replaying(folder: Path, size: Size) -> Iterator[Figure]:
    cases = 500 * size.times
    files = {
        "shop.py": _TOOLS,
        "peer.py": _PEER,
        "tools.yaml": "sources: {shop: {python: shop.py}}",
        "agents/support.yaml": json.dumps(_AGENT),
        "evals/cases/refunds.yaml": "".join(map(_CASE.format, range(cases))),
    }
    write_files(folder, files)
    run(*GREENROOM, "test", "--record", "--plugin", folder)
    ours = best(size.repeats + 2, *GREENROOM, "test", "--plugin", folder).seconds
    peer = run(sys.executable, folder / "peer.py", cases).seconds
    work = f"Replay {cases:,} cases of a two-tool agent"
    yield Figure(work, "pydantic-evals", SECONDS, ours, peer, "1.5 s", ours <= 1.5 * size.times)
