"""Chat completions with the standard library alone, for harnesses that must start quickly."""

import json
import os
import sys
import urllib.request

said = sys.stdin.read() if sys.argv[0].endswith("agent.py") else None


def ask(*messages, tools=(), **more):
    """A message may be given as the user's text. Returns the reply."""
    listed = [{"role": "user", "content": m} if isinstance(m, str) else m for m in messages]
    offered = [{"type": "function", "function": {"name": name}} for name in tools]
    body = {"model": "gpt-4o", "messages": listed, **({"tools": offered} if tools else {}), **more}
    request = urllib.request.Request(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        json.dumps(body).encode(),
        {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]},
    )
    with urllib.request.urlopen(request) as response:
        return json.load(response)["choices"][0]["message"]


def loop(*messages, **tools):
    """Calls are made from the last to the first, as if they had finished so."""
    messages = list(messages)
    while (reply := ask(*messages, tools=tools)).get("tool_calls"):
        messages.append(reply)
        for call in reversed(reply["tool_calls"]):
            try:
                result = tools[call["function"]["name"]](
                    **json.loads(call["function"]["arguments"])
                )
            except Exception as error:
                result = f"Error: {error}"
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": str(result)})
    return reply["content"]
