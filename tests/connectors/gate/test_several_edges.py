"""An MCP client whose requests reach an edge that did not serve its earlier ones."""

import asyncio
from urllib.parse import urlsplit

from tests.connectors.gate.rig import Plugin, over_http, run, said, until
from tests.connectors.gate.test_mcp_clients import MODERN
from tests.edge import RunningEdge


def test_a_client_with_no_session_keeps_what_it_read_on_another_edge(tmp_path):
    shop = Plugin(tmp_path)
    token = shop.json("user", "add", "olga", "--role", "operator")["token"]

    async def work(first, second):
        async with (
            over_http(f"{first.url}/mcp", token, mode=MODERN) as here,
            over_http(f"{second.url}/mcp", token, mode=MODERN) as there,
            over_http(f"{second.url}/mcp?client=other", token, mode=MODERN) as other,
        ):
            (send,) = [one.name for one in (await there.list_tools()).tools if "mail" in one.name]
            await here.call_tool("shop__read_page")
            is_error, why = said(await there.call_tool(send))
            assert is_error and "another edge" in why
            first.process.terminate()
            await until(lambda: shop.jobs("mcp")[0]["status"] == "completed")

            sending = asyncio.create_task(there.call_tool(send))
            (approval,) = await until(shop.pending)
            assert approval["rule"] == "rule-taint-default"
            shop("approval", "deny", approval["id"])
            assert said(await sending)[0]
            assert said(await other.call_tool(send)) == (False, "mail/send done")

    with RunningEdge(shop.folder) as first, RunningEdge(shop.folder) as second:
        run(work(first, second))
    assert [name for name, _ in shop.reached()] == ["read_page", "mail/send"]
    assert shop.json("coverage")["jobs"] == 2
    assert shop.json("policy", "backtest")["self_check"] == 1


def test_a_stdio_client_is_told_when_its_edge_has_forgotten_it(tmp_path):
    shop = Plugin(tmp_path)
    token = shop.json("user", "add", "olga", "--role", "operator")["token"]

    async def work(edge):
        async with shop.stdio(env={"GREENROOM_URL": edge.url, "GREENROOM_TOKEN": token}) as client:
            await client.list_tools()
            edge.process.kill()
            edge.process.wait()
            with RunningEdge(shop.folder, "--port", str(urlsplit(edge.url).port)):
                return said(await client.call_tool("shop__refund", {"amount": 5}))

    with RunningEdge(shop.folder) as edge:
        is_error, why = run(work(edge))
    assert is_error and why.startswith("the call did not run: the edge has forgotten this client")
    assert shop.reached() == []
