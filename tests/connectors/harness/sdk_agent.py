"""A tool loop on each real SDK, as a harness: `sdk_agent.py API [stream]`."""

import json
import sys
from pathlib import Path

INSTRUCTIONS = "You help customers with orders. Be brief."
ABOUT = {"name": "lookup_order", "description": "Finds an order."}
SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}}


def lookup_order(order_id):
    with Path("own.log").open("a") as log:
        print(order_id, file=log)
    return json.dumps({"order": order_id, "status": "shipped"})


def chat(said, is_streamed, **client):
    from openai import OpenAI

    api = OpenAI(**client).chat.completions
    messages = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": said}]
    tools = [{"type": "function", "function": ABOUT | {"parameters": SCHEMA}}]
    while True:
        asked = {"model": "gpt-4o", "messages": messages, "tools": tools, "temperature": 0}
        if is_streamed:
            with api.stream(**asked, stream_options={"include_usage": True}) as stream:
                reply = stream.get_final_completion().choices[0].message
        else:
            reply = api.create(**asked).choices[0].message
        if not reply.tool_calls:
            return reply.content
        messages.append(reply)
        for call in reply.tool_calls:
            result = lookup_order(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def responses(said, is_streamed, **client):
    from openai import OpenAI

    api, items = OpenAI(**client).responses, [{"role": "user", "content": said}]
    tools = [ABOUT | {"type": "function", "parameters": SCHEMA}]
    while True:
        asked = {"model": "gpt-4o", "instructions": INSTRUCTIONS, "input": items, "tools": tools}
        if is_streamed:
            with api.stream(**asked) as stream:
                reply = stream.get_final_response()
        else:
            reply = api.create(**asked)
        calls = [item for item in reply.output if item.type == "function_call"]
        if not calls:
            return reply.output_text
        items += reply.output
        for call in calls:
            result = lookup_order(**json.loads(call.arguments))
            items.append(
                {"type": "function_call_output", "call_id": call.call_id, "output": result}
            )


def messages(said, is_streamed, **client):
    from anthropic import Anthropic

    api, sent = Anthropic(**client).messages, [{"role": "user", "content": said}]
    asked = {"model": "claude-sonnet-5-5", "system": INSTRUCTIONS, "max_tokens": 500}
    asked |= {"messages": sent, "tools": [ABOUT | {"input_schema": SCHEMA}]}
    while True:
        if is_streamed:
            with api.stream(**asked) as stream:
                reply = stream.get_final_message()
        else:
            reply = api.create(**asked)
        uses = [block for block in reply.content if block.type == "tool_use"]
        if not uses:
            return reply.content[-1].text
        results = [
            {"type": "tool_result", "tool_use_id": use.id, "content": lookup_order(**use.input)}
            for use in uses
        ]
        sent += [
            {"role": "assistant", "content": reply.content},
            {"role": "user", "content": results},
        ]


if __name__ == "__main__":
    loop = {"chat": chat, "responses": responses, "messages": messages}[sys.argv[1]]
    print(loop(sys.stdin.read(), "stream" in sys.argv))
