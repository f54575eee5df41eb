"""A small plugin to author flows in, and what a scripted model answers for it."""

import json

from greenroom.spec.yaml import emit

MODEL = "openai-chat:gpt-4o"
BRIEF = 'Get order A-17, then post "It has shipped" to #sales.'
TEXT = {"type": "string"}


def _operation(name, summary, parameters=(), body=None, required=(), gives=None):
    operation = {"operationId": name, "summary": summary, "parameters": list(parameters)}
    if body:
        schema = {"type": "object", "properties": body, "required": list(required)}
        operation["requestBody"] = {"content": {"application/json": {"schema": schema}}}
    result = {"type": "object", "properties": gives or {"id": TEXT}, "additionalProperties": False}
    content = {"application/json": {"schema": result}}
    return operation | {"responses": {"200": {"description": "Done", "content": content}}}


def _parameter(name, place, required=True, **schema):
    return {"name": name, "in": place, "required": required, "schema": schema or TEXT}


ORDER_ID = _parameter("order_id", "path")
PATHS = {
    "/orders": {
        "get": _operation(
            "list_orders",
            "List orders",
            [
                _parameter("cursor", "query", False),
                _parameter("status", "query", False, type="string", enum=["open", "shipped"]),
            ],
            gives={"orders": {"type": "array", "items": TEXT}, "next": TEXT},
        )
    },
    "/orders/{order_id}": {
        "get": _operation(
            "get_order", "Get an order", [ORDER_ID], gives={"id": TEXT, "total": {"type": "number"}}
        )
    },
    "/orders/{order_id}/refunds": {
        "post": _operation(
            "refund_order",
            "Refund an order",
            [ORDER_ID],
            {"amount": {"type": "number"}},
            ["amount"],
        )
    },
    "/messages": {
        "post": _operation(
            "post_message", "Post a message", [], {"channel": TEXT, "text": TEXT}, ["channel"]
        )
    },
    "/invoices": {
        "get": _operation("list_invoices", "List invoices", [_parameter("token", "query")])
    },
}
DOCUMENT = {"openapi": "3.0.3", "servers": [{"url": "https://shop.example.com"}], "paths": PATHS}
FILES = {
    "openapi/shop.json": json.dumps(DOCUMENT),
    "tools.yaml": "sources:\n  shop: {openapi: openapi/shop.json}\n",
}
LOOK = {"id": "look", "tool": "shop.get_order", "with": {"order_id": "A-17"}}
POST = {
    "id": "tell",
    "tool": "shop.post_message",
    "with": {"channel": "#sales", "text": "It has shipped"},
}


def reply(*steps, **more):
    return json.dumps({"steps": list(steps), **more})


def write_plugin(greenroom, folder=".", **limits):
    for file, text in FILES.items():
        greenroom.write(f"{folder}/{file}", text)
    if limits:
        greenroom.write(f"{folder}/plugin.yaml", emit.block({"limits": limits}))


def write_example(greenroom, folder, expected="pass", variants=()):
    write_plugin(greenroom, folder)
    greenroom.write(f"{folder}/brief.md", BRIEF)
    greenroom.write(
        f"{folder}/reference/flow.yaml", "# Read\n" + emit.block({"steps": [LOOK, POST]})
    )
    kind = "strict-positive" if expected == "pass" else "expected-negative"
    policy = {"seed_build": {"expected": expected, "class": kind, "reason": "For a test."}}
    greenroom.write(f"{folder}/reference/policy.json", json.dumps(policy))
    if variants:
        listed = {"provider_family": "shop", "variants": list(variants)}
        greenroom.write(f"{folder}/reference/authoring-variants.json", json.dumps(listed))
