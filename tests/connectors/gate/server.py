"""A shop's MCP server, on the official SDK. It logs each call that reaches it to calls.jsonl."""

import json
import socket
import sys
from pathlib import Path

import anyio
import uvicorn
from mcp import types
from mcp.server.lowlevel.server import NotificationOptions, Server
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared.subscriptions import ToolsListChanged
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

READS = {"readOnlyHint": True}
WRITES = {"readOnlyHint": False, "destructiveHint": False}
FORM = {"type": "object", "properties": {"colour": {"type": "string"}}}


def tool(name, hints, properties=None, **more):
    schema = {"type": "object", "properties": properties or {}}
    return {"name": name, "inputSchema": schema, "annotations": hints, **more}


def text(said):
    return {"content": [{"type": "text", "text": said}]}


TOOLS = [
    tool(
        "lookup",
        {"title": "Orders", **READS},
        {"order": {"type": "string", "description": "Such as A-1"}},
        title="Look up an order",
        description="With its photograph.",
        outputSchema={"type": "object", "required": ["total"]},
        _meta={"shop/shelf": 3},
    ),
    tool("refund", WRITES, {"amount": {"type": "number"}}),
    tool("wipe", {"destructiveHint": True}),
    tool("mail/send", WRITES),
    *(tool(name, READS) for name in ("read_page", "fail", "count", "ask", "grow")),
    tool("hang", WRITES),
]
ORDER = {
    "content": [
        {"type": "text", "text": "A lamp", "annotations": {"audience": ["user"]}},
        {"type": "image", "data": "iVBORw0KGgo=", "mimeType": "image/png"},
    ],
    "structuredContent": {"total": 42.5, "coupon": None},
}
FAILURE = {"content": text("Sold out")["content"] * 2, "isError": True}
bus = InMemorySubscriptionBus()


def log(*entry):
    with Path("calls.jsonl").open("a") as file:
        file.write(json.dumps(entry) + "\n")


async def list_tools(context, params):
    return types.ListToolsResult.model_validate({"tools": TOOLS})


async def call_tool(context, params):
    name, is_modern = params.name, context.protocol_version in MODERN_PROTOCOL_VERSIONS
    if name == "ask" and is_modern and not params.input_responses:
        asked = types.ElicitRequestFormParams(message="Which colour?", requested_schema=FORM)
        return types.InputRequiredResult(input_requests={"c": types.ElicitRequest(params=asked)})
    log(name, params.arguments)
    result = {"lookup": ORDER, "fail": FAILURE}.get(name, text(f"{name} done"))
    if name == "count":
        for done in (1, 2):
            await context.session.report_progress(done, 2, f"step {done}")
        while not Path("go-on").exists():
            await anyio.sleep(0.02)
    elif name == "ask" and is_modern:
        result = text(params.input_responses["c"].content["colour"])
    elif name == "ask":
        said = await context.session.elicit_form("Which colour?", FORM, context.request_id)
        result = text(said.content["colour"])
    elif name == "grow":
        TOOLS.append(tool(params.arguments["name"], READS))
        await (
            bus.publish(ToolsListChanged())
            if is_modern
            else context.session.send_tool_list_changed()
        )
    elif name == "hang":
        try:
            await anyio.sleep_forever()
        finally:
            log("cancelled", params.arguments)
    return types.CallToolResult.model_validate(result)


async def list_resources(context, params):
    return types.ListResourcesResult(resources=[types.Resource(name="page", uri="shop://page")])


server = Server(
    "shop",
    on_list_tools=list_tools,
    on_call_tool=call_tool,
    on_list_resources=list_resources,
    on_subscriptions_listen=ListenHandler(bus),
)


async def over_stdio():
    options = server.create_initialization_options(NotificationOptions(tools_changed=True))
    async with stdio_server() as streams:
        await server.run(*streams, options)


if __name__ == "__main__" and sys.argv[1:] == ["http"]:
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error")).run([listener])
elif __name__ == "__main__":
    anyio.run(over_stdio)
