"""A tool loop on the OpenAI SDK. It reads the request on standard input, and prints the answer."""

import json
import sys

from openai import OpenAI

INSTRUCTIONS = "You help customers with orders. Look an order up, and refund it if it is broken."


def get_order(order_id: str) -> dict[str, object]:
    return {"id": order_id, "item": "teapot", "total": 42.5}


def refund(order_id: str, amount: float) -> dict[str, object]:
    return {"order": order_id, "refunded": amount}


def described(name: str, description: str, **types: str) -> dict[str, object]:
    properties = {argument: {"type": kind} for argument, kind in types.items()}
    parameters = {"type": "object", "properties": properties, "required": list(types)}
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


FUNCTIONS = {"get_order": get_order, "refund": refund}
TOOLS = [
    described("get_order", "Look up an order.", order_id="string"),
    described("refund", "Pay money back for an order.", order_id="string", amount="number"),
]


def answer(request: str) -> str:
    client = OpenAI()
    messages = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": request}]
    while True:
        completion = client.chat.completions.create(model="gpt-4o", messages=messages, tools=TOOLS)
        reply = completion.choices[0].message
        if not reply.tool_calls:
            return reply.content or ""
        messages.append(reply)
        for call in reply.tool_calls:
            result = FUNCTIONS[call.function.name](**json.loads(call.function.arguments))
            messages.append(
                {"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)}
            )


if __name__ == "__main__":
    print(answer(sys.stdin.read()))
