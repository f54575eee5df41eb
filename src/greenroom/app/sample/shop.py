"""The imaginary shop: what it sells, and what its agent is told and offered."""

from typing import Any

INSTRUCTIONS = (
    "You are the support agent of an online homeware shop. Look an order up before you act on it. "
    "Ask before you refund, cancel or change anything, unless the customer asked for exactly that. "
    "Pass disputes to the support team. Help only with orders, deliveries and products."
)

PRICES = {
    "ceramic teapot": 42.5,
    "desk lamp": 64.0,
    "linen duvet cover": 98.0,
    "cast-iron pan": 55.0,
    "set of wine glasses": 36.0,
    "wool blanket": 120.0,
    "coffee grinder": 79.9,
    "wall mirror": 149.0,
}

ADDRESSES = (
    "12 Example Street, Exampleton",
    "480 Sample Avenue, Testville",
    "7 Placeholder Lane, Mockford",
)


def _tool(name: str, description: str, **types: str) -> dict[str, Any]:
    parameters = {
        "type": "object",
        "properties": {argument: {"type": kind} for argument, kind in types.items()},
        "required": list(types),
        "additionalProperties": False,
    }
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


def tool_schemas() -> list[dict[str, Any]]:
    text, number = "string", "number"
    return [
        _tool("orders.lookup", "Get an order by its id.", order_id=text),
        _tool("orders.search", "List a customer's recent orders.", email=text),
        _tool("orders.update_address", "Redirect an unsent order.", order_id=text, address=text),
        _tool("orders.cancel", "Cancel an unsent order.", order_id=text),
        _tool("inventory.check", "Say how many of an item are in stock.", item=text),
        _tool("help.search", "Search the help centre.", query=text),
        _tool("shippo.track", "Say where an order's parcel is.", order_id=text),
        _tool("shippo.create_label", "Ship a replacement.", order_id=text, item=text),
        _tool("stripe.refund", "Refund to the original card.", order_id=text, amount=number),
        _tool("credit.issue", "Give store credit.", customer_id=text, amount=number),
        _tool("email.send", "E-mail a document.", to=text, template=text, order_id=text),
        _tool("helpdesk.escalate", "Hand over to the support team.", order_id=text, summary=text),
    ]
