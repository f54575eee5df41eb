"""On the official SDK: a `server` of one tool, and a bare proxy to it over `stdio` or `http`."""

import asyncio
import socket
import sys
from typing import Any

import uvicorn
from mcp import Client, StdioServerParameters, types
from mcp.server.lowlevel.server import Server
from mcp.server.stdio import stdio_server

_NOTE = types.Tool(
    name="note",
    input_schema={"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]},
    annotations=types.ToolAnnotations(read_only_hint=False, destructive_hint=False),
)


async def _serve(server: Server[Any], transport: str) -> None:
    server.middleware.clear()
    if transport != "http":
        async with stdio_server() as streams:
            await server.run(*streams, server.create_initialization_options())
        return
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    config = uvicorn.Config(server.streamable_http_app(), log_level="error")
    await uvicorn.Server(config).serve([listener])


async def _be_the_server() -> None:
    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_NOTE])

    async def call_tool(_: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        noted = {"noted": (params.arguments or {})["n"]}
        return types.CallToolResult(
            content=[types.TextContent(text=str(noted))], structured_content=noted
        )

    await _serve(Server("shop", on_list_tools=list_tools, on_call_tool=call_tool), "stdio")


async def _be_a_proxy(transport: str) -> None:
    server = StdioServerParameters(command=sys.executable, args=[__file__, "server"])
    async with Client(server, mode="legacy", validate_tool_results=False) as behind:

        async def list_tools(*_: object) -> types.ListToolsResult:
            return types.ListToolsResult(tools=[_NOTE.model_copy(update={"name": "shop__note"})])

        async def call_tool(_: object, params: types.CallToolRequestParams) -> types.CallToolResult:
            return await behind.call_tool("note", params.arguments)

        proxy: Server[Any] = Server(
            "proxy",
            on_list_tools=list_tools,
            on_call_tool=call_tool,
            get_tool_input_schema=lambda _name: None,
        )
        await _serve(proxy, transport)


if __name__ == "__main__":
    asyncio.run(_be_the_server() if sys.argv[1] == "server" else _be_a_proxy(sys.argv[1]))
