"""The plugin that a sample is made from, its traces, and its scripted model."""

import json

from tests.provider import calls
from tests.server.otlp import request, span
from tests.support import chat, jsonl

MODEL = "openai-chat:gpt-4o"
ODD = "Zoë's order \U0001f4e6, with a back\\slash and a \0"
TRACE = f"{7:032x}"

_TOOLS = '''def lookup(order: str) -> dict:
    """Find an order."""
    return {"order": order, "total": 120.5}


def refund(order: str, amount: float) -> dict:
    """Refund an order."""
    with open("ledger", "a") as ledger:
        print(order, amount, file=ledger)
    return {"refunded": amount}
'''
_FLOW = """input: {type: object, required: [order], properties: {order: {type: string}}}
steps:
  - {id: order, tool: shop.lookup, with: {order: "${input.order}"}}
  - {id: review, approval: "Refund ${steps.order.total} dollars?", deadline: 24h}
  - {id: paid, tool: shop.refund, with: {order: "${input.order}", amount: 20}}
result: ${steps.paid}
"""
_CASES = """- id: look
  agent: support
  input: Where is A-1?
  checks:
    - {calls: shop.lookup, with: {order: A-1}, times: 1}
    - never_calls: shop.refund
    - contains: "120.5"
- id: refund
  agent: support
  turns: ["Where is A-1?", Please refund it]
  checks:
    - calls_in_order: [shop.lookup, shop.refund]
    - no_other_changes: true
    - cel: job.calls.all(c, !c.failed)
- id: amends
  flow: amends
  input: {order: A-2}
  checks:
    - equals: {refunded: 20}
"""
_MAP = """capabilities:
  - name: Refunds
    tools: [shop.refund]
    risk: high
    money: {tool: shop.refund, field: amount}
failures:
  custom: [{name: threat, user_says: lawyer}]
"""
_POLICY = """rules:
  - {id: small, match: shop.refund, action: allow, when: args.amount <= 100}
  - id: large
    match: shop.refund
    action: ask
    confirm: amount
    deadline: 8h
    reason: large refunds need a person
  - {id: watch, match: shop.lookup, action: ask, mode: shadow}
  - {id: no-mail, match: mail.*, action: refuse, expires: "%s"}
"""
PLUGIN = {
    "plugin.yaml": "name: shop\nrelease: {quality_coverage: 10}\n",
    "tools.yaml": "sources: {shop: {python: shop.py}}\n"
    "functions:\n  shop.lookup: {class: read}\n  shop.refund: {class: destructive}\n",
    "shop.py": _TOOLS,
    "map.yaml": _MAP,
    "agents/support.yaml": f"model: {MODEL}\ninstructions: Help with orders.\ntools: [shop.*]\n",
    "flows/amends.yaml": _FLOW,
    "evals/cases/written.yaml": _CASES,
}


def files(now, next_week):
    """What lies beside the plugin."""
    look = ("shop.lookup", {"order": "A-3"}, '{"total": 150}')
    offered = [{"type": "function", "function": {"name": "mail.send", "parameters": {}}}]
    usual = {"agent": "support", "started_at": now}
    paid = ("shop.refund", {"order": "A-3", "amount": 150})
    chats = [
        chat(look, id="looked", conversation="c-1", tools=offered, score=1, **usual),
        chat(look, paid, id="paid", conversation="c-1", request=ODD, subject="s-1", **usual),
        chat(("mail.send", {}, "Error: down"), id="angry", request="My lawyer", score=0, **usual),
        chat(look, id="kept", request="Where is A-3?", **usual),
        chat(id="erased", **usual),
    ]
    root = span(7, 1, **{"gen_ai.operation.name": "invoke_agent", "greenroom.subject": "s-2"})
    return {
        "chats.jsonl": jsonl(*chats),
        "spans.json": json.dumps(request(root, span(7, 2, "shop.lookup"))),
        "late-span.json": json.dumps(request(span(7, 3, "shop.refund"))),
        "policy.yaml": _POLICY % next_week,
    }


def model(request):
    """Looks the order up, refunds it when asked to, and then says what it was told."""
    if not request.tools:  # it is asked for a flow
        ticket = {"subject": "${input.subject}", "priority": "normal"}
        takes = {"type": "object", "properties": {"subject": {"type": "string"}}}
        step = {"id": "ticket", "tool": "desk.create_ticket", "with": ticket}
        return json.dumps({"input": takes | {"required": ["subject"]}, "steps": [step]})
    if not request.calls:
        return calls(("shop__lookup", {"order": "A-1"}))
    if "refund" in request.said[-1] and len(request.calls) == 1:
        return calls(("shop__refund", {"order": "A-1", "amount": 120.5}))
    return f"It is {request.results[-1][1]}"
