"""A shop's production jobs, and a scripted model that acts as they did unless told otherwise."""

from tests.provider import calls
from tests.support import chat

MODEL = "openai-chat:gpt-4o"
OLD = "Help with orders."
MAP = """
capabilities:
  - {name: Refunds, tools: [refund], risk: high, money: {tool: refund, field: amount}}
"""


def job(number, *, refunds, **fields):
    order = f"A-{number}"
    made = [("get_order", {"id": order})]
    made += [("refund", {"id": order, "amount": 40, "note": "It broke on the way."})] * refunds
    request = f"{'Refund' if refunds else 'Find'} {order}"
    record = chat(*made, request=request, id=f"job-{number}", **fields)
    record["messages"].insert(0, {"role": "system", "content": OLD})
    return record


def load_shop(greenroom, **fields):
    """Three refunds and five look-ups."""
    greenroom.write("map.yaml", MAP)
    greenroom.load(*(job(number, refunds=number < 3, **fields) for number in range(8)))


def told(request):
    return request.messages[0]["content"]


def clerk(request):
    verb, order = request.said[0].split()
    prefix = "shop__" if "shop__refund" in request.tools else ""
    if not request.calls:
        name = "search_orders" if "Search" in told(request) and verb == "Find" else "get_order"
        return calls((prefix + name, {"id": order}))
    if verb == "Refund" and len(request.calls) == 1 and "Never refund" not in told(request):
        amount = 20 if "half" in told(request) or request.body["model"] == "gpt-4o-mini" else 40.0
        return calls(
            (f"{prefix}refund", {"id": order, "amount": amount, "note": "Sorry, it broke."})
        )
    return "All done, in other words."
