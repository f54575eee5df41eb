"""An MCP server on the official SDK that uses what 2026-07-28 added. It prints its address."""

import socket

import uvicorn
from mcp import types
from mcp.server.lowlevel.server import Server

REGION = {"region": {"type": "string", "x-mcp-header": "Region"}}
READS = {"inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
PAGES = {
    None: ([READS | {"name": "users", "outputSchema": {"type": "array"}}], ""),
    "": ([READS | {"name": "pay"}], "last"),
    "last": (
        [READS | {"name": "sql", "inputSchema": {"type": "object", "properties": REGION}}],
        None,
    ),
}


async def list_tools(context, params):
    tools, cursor = PAGES[params and params.cursor]
    return types.ListToolsResult.model_validate({"tools": tools, "nextCursor": cursor})


async def call_tool(context, params):
    if params.name == "users":
        return types.CallToolResult(content=[], structured_content=["ada"])
    if params.name == "pay" and not params.input_responses:
        asked = types.ElicitRequestURLParams(message="Pay here", url="https://pay.example.com/1")
        return types.InputRequiredResult(input_requests={"pay": types.ElicitRequest(params=asked)})
    return types.CallToolResult(content=[types.TextContent(text="done")])


if __name__ == "__main__":
    server = Server("newer", on_list_tools=list_tools, on_call_tool=call_tool)
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error")).run([listener])
