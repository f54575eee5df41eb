"""The gate before a server of 2026-07-28, for clients of that version and of older ones."""

import subprocess
import sys
from pathlib import Path

import pytest
from mcp import types

from tests.connectors.gate.rig import Plugin, over_http, run, said
from tests.connectors.gate.test_mcp_clients import ACCEPT, MODERN
from tests.edge import RunningEdge


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    command = [sys.executable, Path(__file__).with_name("newer_server.py")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            plugin = Plugin(tmp_path_factory.mktemp("shop"), {"url": server.stdout.readline()[:-1]})
            plugin.token = plugin.json("user", "add", "olga", "--role", "operator")["token"]
            with RunningEdge(plugin.folder) as plugin.edge:
                yield plugin
        finally:
            server.kill()


async def accept(context, params):
    return types.ElicitResult(action="accept")


@pytest.mark.parametrize(
    ("mode", "schema", "users"),
    [(MODERN, {"type": "array"}, (["ada"], [])), ("legacy", None, (None, ['["ada"]']))],
)
def test_each_client_gets_what_its_version_can_hold(shop, mode, schema, users):
    async def work():
        options = {"mode": mode, "elicitation_callback": accept}
        async with over_http(f"{shop.edge.url}/mcp", shop.token, **options) as client:
            listed = {one.name: one.output_schema for one in (await client.list_tools()).tools}
            assert listed == {"shop__users": schema, "shop__pay": None, "shop__sql": None}
            result = await client.call_tool("shop__users")
            assert (result.structured_content, [one.text for one in result.content]) == users
            assert said(await client.call_tool("shop__pay")) == (False, "done")
            assert said(await client.call_tool("shop__sql", {"region": "eu"})) == (False, "done")

    run(work())


def test_a_header_that_differs_from_its_argument_is_refused(shop):
    meta = {"protocolVersion": MODERN, "clientCapabilities": {}}
    params = {"name": "shop__sql", "arguments": {"region": "eu"}}
    params["_meta"] = {f"io.modelcontextprotocol/{key}": value for key, value in meta.items()}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    headers = {"Mcp-Protocol-Version": MODERN, "Mcp-Method": "tools/call", "Mcp-Name": "shop__sql"}

    def post(region):
        sent = ACCEPT | headers | {"Mcp-Param-Region": region}
        return shop.edge.send("POST", "/mcp?client=unlisted", shop.token, sent, json=body)

    refused = post("us")
    assert (refused.status_code, refused.json()["error"]["code"]) == (400, -32020)
    assert "done" in post("eu").text
