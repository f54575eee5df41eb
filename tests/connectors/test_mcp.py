import asyncio
import sys
from urllib.parse import urlsplit

import pytest

from greenroom.core.limits import Limits
from greenroom.runtime.ports import SetupError, SourceError, ToolResult, UnknownOutcomeError
from greenroom.spec.listing import from_stored, stored_listing
from tests.connectors.live import closed_port, is_alive, live, until, written
from tests.connectors.mcp_server import COMMAND, over_http

pytestmark = pytest.mark.anyio
TOKEN = "tok-4f9a/77+secret"

# A server as early SDKs made them, which die of a method that they do not know.
EARLY = r"""
import json, sys
print("Server started", flush=True)
for line in sys.stdin:
    asked = json.loads(line)
    about = {"name": "early", "version": "1"}
    result = {
        "initialize": {"protocolVersion": "2024-11-05", "capabilities": {}, "serverInfo": about},
        "notifications/initialized": None,
        "tools/call": {"content": [
            {"type": "text", "text": "cut \ud83d"},
            {"type": "image", "data": "AA==", "mimeType": "image/png"},
        ]},
    }[asked["method"]]
    if result:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}), flush=True)
"""


def shop(root, server, **options):
    return live(root, {"shop": {"mcp": server}}, **options)


@pytest.fixture(scope="module")
def url():
    with over_http(SHOP_TOKEN=TOKEN) as (url, _):
        yield url


@pytest.mark.slow
@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_tools_are_listed_and_called_over_one_connection(tmp_path, url, transport):
    server = {"command": COMMAND, "env": ["SHOP_TOKEN"]}
    if transport == "http":
        server = {"url": "SHOP_URL", "credentials": {"bearer": "SHOP_TOKEN"}}
    environment = {"SHOP_TOKEN": TOKEN, "SHOP_URL": url, "OTHER": "private"}
    limits = Limits(record_bytes=40_000)
    async with shop(tmp_path, server, environment=environment, limits=limits) as tools:
        cancelled, *calls = (asyncio.create_task(tools.use("shop.pid")) for _ in range(9))
        await asyncio.sleep(0.05)
        cancelled.cancel()
        (pid,) = {one.value for one in await asyncio.gather(*calls)}

        listed = {one.name: one for one in await tools.functions("shop")}
        assert len(listed) == 10
        assert [(one.stated, one.idempotent) for one in listed.values()][:3] == [
            (("read", "annotations"), False),
            (("destructive", "mcp-defaults"), False),
            (("write", "annotations"), True),
        ]
        assert listed["shop.refund"].description == "Pays money back."
        assert listed["shop.refund"].inputs().schema["required"] == ["order", "amount"]
        (stored,) = from_stored("shop", stored_listing([listed["shop.tag"]]))
        assert (stored.name, stored.stated[0], stored.idempotent) == ("shop.tag", "write", True)

        assert await tools.use("shop.lookup", order="A\ud83d", note=None) == ToolResult(
            {"order": "A\ufffd", "total": 42.5, "note": None}
        )
        refunded = await tools.use("shop.refund", order="A", amount=2)
        assert refunded == ToolResult("refunded 2.0 for A")
        assert await tools.use("shop.fail", text=f"bad {TOKEN}") == ToolResult(
            error="Error executing tool fail: bad [redacted:SHOP_TOKEN]"
        )
        assert "Unknown tool" in (await tools.use("shop.nothing")).error
        assert (await tools.use("shop.variable", name="OTHER")).value == "unset"
        echoed = await tools.use("shop.variable", name="SHOP_TOKEN")
        assert echoed == ToolResult("[redacted:SHOP_TOKEN]")
        assert (await tools.use("shop.text", length=20_000)).error.startswith("the call did run")

        hanging = asyncio.create_task(tools.use("shop.hang"))
        assert (await tools.use("shop.pid")).value == pid
        hanging.cancel()
        assert (await tools.use("shop.pid")).value == pid
        with pytest.raises(UnknownOutcomeError, match=r"40,000 bytes \(GREENROOM_MAX_RECORD_BYTES"):
            await tools.use("shop.text", length=400_000)


@pytest.mark.slow
async def test_a_stdio_server_is_started_again_and_leaves_no_process(tmp_path):
    server = {"command": COMMAND, "env": "SHOP_TOKEN"}
    async with shop(tmp_path, server, environment={"SHOP_TOKEN": TOKEN}) as tools:
        orphan = (await tools.use("shop.child")).value
        with pytest.raises(UnknownOutcomeError) as raised:
            await tools.use("shop.die")
        assert str(raised.value) == (
            "the MCP server 'shop' exited with code 9; it last wrote:\n"
            "out of memory [redacted:SHOP_TOKEN]"
        )
        hung = (await tools.use("shop.pid")).value
        with pytest.raises(UnknownOutcomeError, match=r"did not answer within 0\.05 s"):
            await tools.use("shop.hang", 0.05)
        await until(lambda: not is_alive(hung) and not is_alive(orphan))
        last, child = (await tools.use("shop.pid")).value, (await tools.use("shop.child")).value
        running = asyncio.create_task(tools.use("shop.hang"))
        await tools.use("shop.pid")
    assert not is_alive(last)
    await until(lambda: not is_alive(child))
    with pytest.raises(UnknownOutcomeError):
        await running


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (["no-such-server"], "the MCP server 'shop': the program 'no-such-server' was not found; "),
        (
            [sys.executable, "-c", "exit('give me a key')"],
            "the MCP server 'shop' exited with code 1; it last wrote:\ngive me a key\n"
            "not set in the environment: KEY",
        ),
    ],
)
async def test_a_server_that_does_not_start_says_why(tmp_path, command, said):
    async with shop(tmp_path, {"command": command, "env": ["KEY"]}) as tools:
        with pytest.raises(SourceError) as raised:
            await tools.functions("shop")
        assert str(raised.value).startswith(said)
        assert await tools.use("shop.pid") == ToolResult(error=str(raised.value), may_pass=True)


async def test_closing_ends_a_server_that_never_answers(tmp_path):
    command = ["sh", "-c", "echo $$ > pid; exec sleep 60"]
    async with shop(tmp_path, {"command": command}) as tools:
        waiting = asyncio.create_task(tools.use("shop.pid"))
        pid = (await written(tmp_path / "pid")).strip()
    assert not is_alive(pid)
    assert (await waiting).error == "the MCP server 'shop' was closed"


async def test_an_early_server_with_a_banner_and_broken_text_is_understood(tmp_path):
    async with shop(tmp_path, {"command": [sys.executable, "-c", EARLY]}) as tools:
        said = "cut \ufffd\n[image/png is not text, and was left out]"
        assert await tools.use("shop.any") == ToolResult(said)


async def test_a_server_that_refuses_the_older_handshake_gets_the_newer(tmp_path):
    code = """if True:
        import json
        asked = json.loads(input())
        print(asked["method"], file=open("asked", "a"), flush=True)
        refusal = {"code": -32601, "message": "Method not found"}
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "error": refusal}), flush=True)
        input()
    """
    async with shop(tmp_path, {"command": [sys.executable, "-c", code]}) as tools:
        assert (await tools.use("shop.any")).error
    assert (tmp_path / "asked").read_text().split() == ["initialize", "server/discover"]


@pytest.mark.slow
async def test_a_missing_or_wrong_credential_is_named(tmp_path, url):
    server = {"url": url, "headers": {"Authorization": "SHOP_AUTH"}}
    async with shop(tmp_path, server) as tools:
        with pytest.raises(SetupError, match="needs the environment variable SHOP_AUTH"):
            await tools.use("shop.pid")
        with pytest.raises(SourceError, match="needs the environment variable SHOP_AUTH"):
            await tools.functions("shop")
    async with shop(tmp_path, server, environment={"SHOP_AUTH": "Bearer wrong"}) as tools:
        refused = await tools.use("shop.pid")
        assert "answered HTTP 401 Unauthorized" in refused.error and not refused.may_pass
    async with shop(tmp_path, server, environment={"SHOP_AUTH": f"Bearer {TOKEN}\n"}) as tools:
        echoed = await tools.use("shop.variable", name="SHOP_TOKEN")
        assert echoed == ToolResult("[redacted:SHOP_AUTH]")
        with pytest.raises(UnknownOutcomeError, match="did not answer within"):
            await tools.use("shop.hang", 0.05)


async def test_an_http_server_that_was_never_reached_may_pass(tmp_path):
    with closed_port() as port:
        async with shop(tmp_path, {"url": f"http://127.0.0.1:{port}/s3cret-path"}) as tools:
            result = await tools.use("shop.pid")
    assert result.error.startswith(f"the MCP server 'shop' at 127.0.0.1:{port} cannot be reached")
    assert result.may_pass and "s3cret" not in result.error


@pytest.mark.slow
async def test_a_forgotten_session_is_renewed_and_a_lost_call_is_unknown(tmp_path):
    with over_http("--legacy") as (url, first):
        async with shop(tmp_path, {"url": url}) as tools, shop(tmp_path, {"url": url}) as others:
            for each in (tools, others):
                assert await each.use("shop.pid") == ToolResult(str(first.pid))
            first.kill()
            await asyncio.to_thread(first.wait)
            await asyncio.sleep(0.05)
            unreached = await others.use("shop.pid")
            assert "cannot be reached" in unreached.error and unreached.may_pass
            with over_http("--legacy", str(urlsplit(url).port)) as (_, second):
                assert await tools.use("shop.pid") == ToolResult(str(second.pid))
                with pytest.raises(UnknownOutcomeError):
                    await tools.use("shop.die")
