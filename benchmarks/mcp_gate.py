"""What the MCP gate adds to a call, beside a proxy that decides and records nothing."""

import asyncio
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from benchmarks.edge import serving
from benchmarks.measuring import (
    GREENROOM,
    MILLISECONDS,
    Figure,
    Size,
)

CALLS, CALLS_A_ROUND = 300, 50
MOST_ADDED_MS = 5
_PEER = (sys.executable, str(Path(__file__).with_name("mcp_peers.py")))
_POLICY = "rules: [{match: shop.note, action: ask, when: args.n > 1000000}]"


def gating(folder: Path, size: Size) -> Iterator[Figure]:
    calls = CALLS * size.times
    sources = {"shop": {"mcp": {"command": [*_PEER, "server"]}}}
    (folder / "tools.yaml").write_text(json.dumps({"sources": sources}))
    (folder / "policy.yaml").write_text(_POLICY)
    applying = (*GREENROOM, "policy", "apply", "-f", "policy.yaml")
    subprocess.run(applying, cwd=folder, check=True, capture_output=True)

    commands = ((*GREENROOM, "mcp", "--plugin", str(folder)), (*_PEER, "stdio"))
    servers = [StdioServerParameters(command=one[0], args=list(one[1:])) for one in commands]
    work = f"One of {calls:,} changing calls through the MCP gate, over stdio"
    yield _figure(work, *asyncio.run(_medians([Client(server) for server in servers], calls)))

    with (
        serving(folder) as edge,
        subprocess.Popen((*_PEER, "http"), stdout=subprocess.PIPE, text=True) as proxy,
    ):
        try:
            assert proxy.stdout is not None
            urls = (f"{edge.url}/mcp", proxy.stdout.readline().strip())
            yield _figure("… over HTTP", *asyncio.run(_over_http(urls, edge.token, calls)))
        finally:
            proxy.terminate()


async def _over_http(urls: Sequence[str], token: str, calls: int) -> list[float]:
    headers = {"Authorization": f"Bearer {token}"}
    async with httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http:
        clients = [Client(streamable_http_client(url, http_client=http)) for url in urls]
        return await _medians(clients, calls)


async def _medians(clients: Sequence[Client], calls: int) -> list[float]:
    """In milliseconds. They take turns, so that both meet the same load."""
    times: list[list[float]] = [[] for _ in clients]
    async with AsyncExitStack() as stack:
        for client in clients:
            await (await stack.enter_async_context(client)).list_tools()
        for _ in range(calls // CALLS_A_ROUND):
            for client, own in zip(clients, times, strict=True):
                for number in range(CALLS_A_ROUND):
                    started = time.perf_counter()
                    result = await client.call_tool("shop__note", {"n": number})
                    own.append((time.perf_counter() - started) * 1000)
                    if result.structured_content != {"noted": number}:
                        raise SystemExit(f"a call gave {result}")
    return [statistics.median(own) for own in times]


def _figure(work: str, gated: float, bare: float) -> Figure:
    target, is_met = f"{MOST_ADDED_MS} ms more", gated - bare <= MOST_ADDED_MS
    return Figure(work, "a bare proxy", MILLISECONDS, gated, bare, target, is_met)
