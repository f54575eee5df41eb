"""A shop's MCP server, on the official SDK.

    python mcp_server.py                 over stdio
    python mcp_server.py --http [PORT]   over HTTP on loopback; its first line is its URL

`--legacy` refuses the newer handshake, so that HTTP has sessions. With SHOP_TOKEN set, HTTP wants
it as a bearer token. Each refund is a line of the file SHOP_LEDGER, if that is set.
"""

import asyncio
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

COMMAND = [sys.executable, __file__]
PAGE = 3


@contextmanager
def over_http(*options, **environment):
    """Runs the server, and gives its URL and its process."""
    command, environment = [*COMMAND, "--http", *options], os.environ | environment
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield process.stdout.readline().strip(), process
        finally:
            process.kill()


def lookup(order: str, note: str | None = "none given") -> dict[str, object]:
    """Finds an order."""
    return {"order": order, "total": 42.5, "note": note}


def refund(order: str, amount: float) -> str:
    """Pays money back."""
    if ledger := os.environ.get("SHOP_LEDGER"):
        with Path(ledger).open("a") as lines:
            print(order, amount, file=lines)
    return f"refunded {amount} for {order}"


def tag(order: str) -> str:
    return "tagged"


def fail(text: str = "no such order") -> str:
    from mcp.server.mcpserver.exceptions import ToolError

    raise ToolError(text)


async def hang() -> str:
    await asyncio.sleep(60)
    return "late"


def die() -> str:
    print("out of memory", os.environ.get("SHOP_TOKEN", ""), file=sys.stderr, flush=True)
    os._exit(9)


def pid() -> str:
    return str(os.getpid())


def child() -> str:
    return str(subprocess.Popen(["sleep", "60"]).pid)


def variable(name: str) -> str:
    return os.environ.get(name, "unset")


def text(length: int) -> str:
    return "x" * length


def shop():
    from mcp.server.mcpserver import MCPServer
    from mcp.types import ToolAnnotations

    class Paged(MCPServer):
        async def _handle_list_tools(self, ctx, params):
            page = await super()._handle_list_tools(ctx, params)
            start = int(params.cursor) if params and params.cursor else 0
            page.next_cursor = str(start + PAGE) if start + PAGE < len(page.tools) else None
            page.tools = page.tools[start : start + PAGE]
            return page

    server = Paged("shop", log_level="CRITICAL")
    reads = ToolAnnotations(read_only_hint=True)
    server.add_tool(lookup, annotations=reads)
    server.add_tool(refund, structured_output=False)
    server.add_tool(tag, annotations=ToolAnnotations(destructive_hint=False, idempotent_hint=True))
    for tool in (hang, die):
        server.add_tool(tool, annotations=ToolAnnotations(destructive_hint=False))
    for tool in (fail, pid, child, variable, text):
        server.add_tool(tool, annotations=reads, structured_output=False)
    return server


def serve_http(port, is_legacy):
    import uvicorn
    from starlette.responses import PlainTextResponse

    app, token = shop().streamable_http_app(), os.environ.get("SHOP_TOKEN")

    async def guarded(scope, receive, send):
        headers, answer = dict(scope.get("headers", ())), app
        if headers and token and headers.get(b"authorization") != f"Bearer {token}".encode():
            answer = PlainTextResponse("who are you?", 401)
        elif is_legacy and headers.get(b"mcp-method") == b"server/discover":
            answer = PlainTextResponse("no session", 400)
        await answer(scope, receive, send)

    listener = socket.create_server(("127.0.0.1", port))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    uvicorn.Server(uvicorn.Config(guarded, log_level="critical")).run([listener])


if __name__ == "__main__":
    os.environ["OTEL_SDK_DISABLED"] = "true"
    if "--http" in sys.argv:
        serve_http(int(next(filter(str.isdigit, sys.argv), 0)), "--legacy" in sys.argv)
    else:
        shop().run()
