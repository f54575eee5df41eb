"""The official client through the gate: over both transports, with and without the handshake."""

import asyncio
import json
import subprocess
from contextlib import AsyncExitStack
from itertools import count

import pytest
from mcp import types
from mcp.shared.exceptions import MCPError

from tests.connectors.gate import server
from tests.connectors.gate.rig import (
    SERVER,
    Plugin,
    as_sent,
    choose_teal,
    over_http,
    run,
    said,
    until,
)
from tests.edge import RunningEdge

NUMBERS = count()
MODERN = "2026-07-28"
HELLO = {
    "jsonrpc": "2.0",
    "id": 0,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-03-26",
        "capabilities": {},
        "clientInfo": {"name": "by-hand", "version": "1"},
    },
}
ACCEPT = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    plugin = Plugin(tmp_path_factory.mktemp("shop"))
    plugin.tokens = {
        name: plugin.json("user", "add", name, "--role", role)["token"]
        for name, role in (("olga", "operator"), ("omar", "operator"), ("vera", "viewer"))
    }
    with RunningEdge(plugin.folder) as plugin.edge:
        yield plugin


def connect(shop, transport, agent, **options):
    token = shop.tokens["olga"]
    if transport == "stdio":
        return shop.stdio("--agent", agent, **options)
    if transport == "stdio to the edge":
        remote = {"GREENROOM_URL": shop.edge.url, "GREENROOM_TOKEN": token}
        return shop.stdio("--agent", agent, env=remote, **options)
    return over_http(f"{shop.edge.url}/mcp?agent={agent}", token, **options)


async def hold_everything_is_passed_on(shop, client):
    tools = {one.name: as_sent(one) for one in (await client.list_tools()).tools}
    assert tools["shop__lookup"] == server.TOOLS[0] | {"name": "shop__lookup"}
    assert "shop__wipe" not in tools
    assert as_sent(await client.call_tool("shop__lookup", {"order": "A-1"})) == server.ORDER
    assert as_sent(await client.call_tool("shop__fail")) == server.FAILURE
    assert said(await client.call_tool("shop__refund", {"amount": 5000})) == (
        True,
        "the tool policy refused the call (huge): too much",
    )
    assert said(await client.call_tool("shop__wipe"))[0]
    assert shop.reached() == [("lookup", {"order": "A-1"}), ("fail", {})]


async def hold_everything_is_relayed(shop, client, heard):
    progress = []

    async def note(*step):
        progress.append(step)
        if len(progress) == 2:
            shop.write("go-on", "")

    await client.call_tool("shop__count", progress_callback=note)
    (shop.folder / "go-on").unlink()
    assert progress == [(1, 2, "step 1"), (2, 2, "step 2")]
    assert said(await client.call_tool("shop__ask")) == (False, "teal")

    assert [name for name, _ in shop.reached()] == ["count", "ask"]
    hanging = asyncio.create_task(client.call_tool("shop__hang"))
    assert await until(shop.reached) == [("hang", {})]
    hanging.cancel()
    assert await until(shop.reached) == [("cancelled", {})]

    name = f"new{next(NUMBERS)}"
    async with AsyncExitStack() as stack:
        if client.protocol_version == MODERN:
            await stack.enter_async_context(client.listen(tools_list_changed=True))
        heard.clear()
        await client.call_tool("shop__grow", {"name": name})
        await until(lambda: any(isinstance(m, types.ToolListChangedNotification) for m in heard))
    assert f"shop__{name}" in [one.name for one in (await client.list_tools()).tools]
    assert said(await client.call_tool(f"shop__{name}")) == (False, f"{name} done")
    shop.reached()


async def hold_an_approval_outlasts_the_client(shop, client):
    async def time_out(amount):
        waiting = asyncio.create_task(client.call_tool("shop__refund", {"amount": amount}))
        (approval,) = await until(shop.pending)
        waiting.cancel()  # as the SDK does at its time-out
        await asyncio.wait([waiting])
        await client.list_tools()  # by then the cancellation has been sent
        return approval["id"]

    approval, signs = await time_out(200), []

    async def note(_done, _total, message):
        signs.append(message)

    retry = asyncio.create_task(client.call_tool("shop__refund", {"amount": 200}, None, note))
    assert approval in (await until(lambda: signs))[0]
    assert [one["id"] for one in shop.pending()] == [approval]
    shop("approval", "approve", approval)
    assert said(await retry) == (False, "refund done")
    assert shop.reached() == [("refund", {"amount": 200})]

    shop("approval", "approve", await time_out(300))
    assert await until(shop.reached) == [("refund", {"amount": 300})]
    assert said(await client.call_tool("shop__refund", {"amount": 300})) == (False, "refund done")

    first = await time_out(400)
    changed = asyncio.create_task(client.call_tool("shop__refund", {"amount": 401}))
    (second,) = await until(lambda: [one for one in shop.pending() if one["id"] != first])
    shop("approval", "deny", second["id"], "--note", "no")
    assert said(await changed) == (True, "the call did not run: a person denied it: no")
    shop("approval", "deny", first)
    assert shop.reached() == []


@pytest.mark.parametrize(
    ("transport", "mode"),
    [
        ("stdio", "legacy"),
        ("stdio", MODERN),
        ("http", "legacy"),
        ("http", MODERN),
        ("stdio to the edge", "auto"),
    ],
)
def test_the_official_client_works_through_the_gate(shop, transport, mode):
    agent, heard = f"desk{next(NUMBERS)}", []

    async def hear(message):
        heard.append(message)

    async def work():
        options = {"mode": mode, "elicitation_callback": choose_teal, "message_handler": hear}
        async with connect(shop, transport, agent, **options) as client:
            await hold_everything_is_passed_on(shop, client)
            await hold_everything_is_relayed(shop, client, heard)
            await hold_an_approval_outlasts_the_client(shop, client)
        if (transport, mode) != ("http", MODERN):  # which never says that it leaves
            await until(lambda: {job["status"] for job in shop.jobs(agent)} == {"completed"})

    run(work())
    called = ("lookup", "fail", "refund", "wipe", "count", "ask", "hang", "grow")
    (job,) = [job for job in shop.jobs(agent) if job["path"] == [f"shop.{n}" for n in called]]
    first = shop.json("job", "show", job["id"])
    assert [step["failed"] for step in first["steps"]].count(True) == 4


def test_a_server_with_no_handshake_is_relayed_too(tmp_path):
    with subprocess.Popen([*SERVER, "http"], cwd=tmp_path, stdout=subprocess.PIPE) as process:
        try:
            shop, heard = Plugin(tmp_path, {"url": process.stdout.readline().decode().strip()}), []

            async def hear(message):
                heard.append(message)

            async def work():
                options = {"elicitation_callback": choose_teal, "message_handler": hear}
                async with shop.stdio(mode="legacy", **options) as client:
                    await hold_everything_is_passed_on(shop, client)
                    await hold_everything_is_relayed(shop, client, heard)

            run(work())
        finally:
            process.kill()


def test_taint_is_one_clients_own_and_there_is_no_way_round_it(shop):
    async def work():
        url, token = f"{shop.edge.url}/mcp?agent=reader", shop.tokens["olga"]
        async with (
            over_http(url, token, mode=MODERN) as one,
            over_http(f"{url}&client=b", token, mode=MODERN) as other,
        ):
            (send,) = [t.name for t in (await one.list_tools()).tools if "mail" in t.name]
            assert send.replace("_", "").isalnum()
            with pytest.raises(MCPError, match="not found"):
                await one.list_resources()
            await one.call_tool("shop__read_page")
            assert said(await other.call_tool(send)) == (False, "mail/send done")
            sending = asyncio.create_task(one.call_tool(send))
            (approval,) = await until(shop.pending)
            assert approval["rule"] == "rule-taint-default"
            shop("job", "cancel", approval["job"])
            assert said(await sending)[0]
            assert "cancelled" in said(await one.call_tool("shop__read_page"))[1]

    run(work())
    assert [name for name, _ in shop.reached()] == ["read_page", "mail/send"]


def test_a_question_never_goes_to_another_client(shop):
    asked = []

    async def note(context, params):
        asked.append(params)
        return await choose_teal(context, params)

    async def work():
        url = f"{shop.edge.url}/mcp?agent=asker"
        async with (
            over_http(url, shop.tokens["olga"], elicitation_callback=note) as one,
            over_http(url, shop.tokens["omar"]) as other,
        ):
            counting = asyncio.create_task(one.call_tool("shop__count"))
            await until(shop.reached)
            assert said(await other.call_tool("shop__ask")) == (True, "there is no one to ask")
            shop.write("go-on", "")
            await counting
            (shop.folder / "go-on").unlink()
            assert "cannot ask its user" in said(await other.call_tool("shop__ask"))[1]

    run(work())
    shop.reached()
    assert asked == []


def post(shop, body, who="olga", **headers):
    content = body if isinstance(body, str) else json.dumps(body)
    return shop.edge.send("POST", "/mcp", shop.tokens.get(who), ACCEPT | headers, content=content)


def test_the_edge_wants_an_operator_and_binds_a_session_to_its_token(shop):
    assert post(shop, HELLO, who=None).status_code == 401
    assert post(shop, HELLO, who="vera").status_code == 403
    assert post(shop, HELLO, Origin="https://other.test").status_code == 403
    assert post(shop, HELLO, Host="other.test").status_code == 400
    session = {"mcp-session-id": post(shop, HELLO).headers["mcp-session-id"]}
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    assert post(shop, ping, **session).status_code == 200
    assert post(shop, ping, who="omar", **session).status_code == 404
    assert shop.edge.send("DELETE", "/mcp", shop.tokens["olga"], session).status_code == 200
    assert post(shop, ping, **session).status_code == 404


def call(params):
    return '{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{' + params + "}}"


def refund(arguments):
    return call('"name":"shop__refund","arguments":{' + arguments + "}")


TWO_FACED = {
    "[" + refund('"amount":5') + "," + call('"name":"shop__wipe"') + "]": "a batch is refused",
    call('"name":"shop__wipe","name":"shop__lookup"'): "a key is repeated",
    call('"name":"shop__lookup","Name":"shop__wipe"'): "only by case",
    refund('"amount":5000,"amount":5'): "a key is repeated",
    refund('"amount":5,"Amount":5000'): "only by case",
    refund('"AMOUNT":5000'): "only by case",
    refund('"amount":5,"to":[{"iban":"a","IBAN":"b"}]'): "only by case",
    refund('"amount":NaN'): "not finite",
    refund('"amount":1e999'): "not finite",
    refund('"amount":' + "[" * 100_000): "not JSON",
}
READY = {"jsonrpc": "2.0", "method": "notifications/initialized"}


def test_what_could_be_read_two_ways_never_reaches_the_server_over_http(shop):
    session = {"mcp-session-id": post(shop, HELLO).headers["mcp-session-id"]}
    post(shop, READY, **session)
    for message, why in TWO_FACED.items():
        assert why in post(shop, message, **session).text
    assert "refund done" in post(shop, refund('"\\u0061mount":5'), **session).text
    assert shop.reached() == [("refund", {"amount": 5})]


def test_nor_over_stdio_whose_output_is_all_protocol(shop):
    words = shop.stdio().server
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([words.command, *words.args], **pipes) as gate:

        def answer_to(message):
            print(message, file=gate.stdin, flush=True)
            return json.dumps(json.loads(gate.stdout.readline()))

        assert "2025-03-26" in answer_to(json.dumps(HELLO))
        print(json.dumps(READY), file=gate.stdin)
        for message, why in TWO_FACED.items():
            assert why in answer_to(message)
        assert "no JSON-RPC message" in answer_to("{}")
        assert "refund done" in answer_to(refund('"amount":5'))
        assert gate.communicate()[0] == ""
    assert gate.returncode == 0
    assert shop.reached() == [("refund", {"amount": 5})]


def test_a_client_that_only_hangs_up_gets_the_one_run_when_it_retries(shop):
    session = {"mcp-session-id": post(shop, HELLO).headers["mcp-session-id"]}
    headers = ACCEPT | session | {"Authorization": f"Bearer {shop.tokens['olga']}"}
    with shop.edge.http.stream("POST", "/mcp", headers=headers, content=refund('"amount":500')):
        (approval,) = run(until(shop.pending))
    shop("approval", "approve", approval["id"])
    assert run(until(shop.reached)) == [("refund", {"amount": 500})]
    assert "refund done" in post(shop, refund('"amount":500').replace(":7,", ":8,"), **session).text
    assert shop.reached() == []
