"""Inside a harness session, both gates are that job's: `test` records and replays them."""

import asyncio
import json

import pytest

import greenroom as api
from tests.command import EXECUTABLE
from tests.connectors.gate import server
from tests.connectors.gate.rig import SERVER, Plugin, as_sent, over_http
from tests.connectors.gate.test_decorator import TOOLS, Order, lookup, ran
from tests.connectors.harness.conftest import Stand


@pytest.fixture
def stand(greenroom, monkeypatch):
    stand = Stand(greenroom.folder, monkeypatch)
    yield stand
    for one in stand.servers:
        one.shutdown()
        one.server_close()


def test_a_replay_gives_back_results_in_their_types_and_errors_as_they_were(stand):
    got = []

    def harness(handed):
        with api.join(handed["session_url"], handed["token"]), api.job("ignored"):
            got.append(lookup("A-1"))
            try:
                lookup("none")
            except KeyError as error:
                got.append(error.args)
        return "done"

    ran.clear()
    stand.write("tools.yaml", TOOLS)
    stand.endpoint(harness)
    stand.case({"calls": "orders.lookup", "with": {"order_id": "A-1"}})
    assert stand.tested("--record")["outcome"] == "passed"
    assert len(ran) == 2
    got.clear()
    assert stand.tested()["outcome"] == "passed"
    assert got == [Order(id="A-1", total=42.5), ("none",)]
    assert len(ran) == 2

    stand.case({"calls": "orders.lookup"}, tools={"orders.lookup": [{"result": {"id": 1}}]})
    assert "does not fit the function's annotation" in json.dumps(stand.tested(code=1))


@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_a_replay_answers_an_mcp_client_with_no_server(stand, transport):
    shop, got = Plugin(stand.folder), []

    async def work(url, token):
        joined = {"GREENROOM_SESSION_URL": url, "GREENROOM_SESSION_TOKEN": token}
        is_http = transport == "http"
        async with over_http(f"{url}/mcp", token) if is_http else shop.stdio(env=joined) as client:
            names = [one.name for one in (await client.list_tools()).tools]
            got.append((names, as_sent(await client.call_tool(names[0], {"order": "A-1"}))))
        return "done"

    stand.endpoint(lambda h: asyncio.run(work(h["session_url"], h["token"])), tools=["shop.look*"])
    stand.case({"calls": "shop.lookup"})
    assert stand.tested("--record")["outcome"] == "passed"
    assert shop.reached() == [("lookup", {"order": "A-1"})]
    stand.edit("tools.yaml", json.dumps(SERVER), '["no-such-server"]')
    assert stand.tested()["outcome"] == "passed"
    assert got[0] == got[-1] == (["shop__lookup"], server.ORDER)
    assert len(got) > 1


def test_a_gate_that_is_handed_only_path_is_still_the_sessions(stand):
    shop = Plugin(stand.folder)
    stand.script(
        f"""
        import subprocess
        gate = subprocess.Popen(
            [{str(EXECUTABLE)!r}, "mcp"], env={{"PATH": os.environ["PATH"]}}, stdin=-1, stdout=-1
        )
        def send(method, params, **more):
            message = dict(jsonrpc="2.0", method=method, params=params, **more)
            os.write(gate.stdin.fileno(), json.dumps(message).encode() + b"\\n")
            return more and gate.stdout.readline().decode()
        client = dict(name="bare", version="1")
        hello = dict(protocolVersion="2025-06-18", capabilities={{}}, clientInfo=client)
        send("initialize", hello, id=1)
        send("notifications/initialized", {{}})
        print(send("tools/call", dict(name="shop__lookup", arguments=dict(order="A-1")), id=2))
        """
    )
    stand.case({"calls": "shop.lookup"}, {"contains": '"isError":false'})
    assert stand.tested("--record")["outcome"] == "passed"
    assert shop.reached() == [("lookup", {"order": "A-1"})]

    assert stand.tested()["outcome"] == "passed"
    assert (shop.reached(), shop.jobs("mcp")) == ([], [])


def test_a_gate_whose_session_is_gone_does_not_go_live(greenroom, monkeypatch):
    monkeypatch.setenv("PATH", str(greenroom.folder / "greenroom-session"))

    assert "has ended" in greenroom("mcp", code=2).stderr


def test_a_harness_that_names_no_tools_is_replayed_the_whole_list(stand):
    got = []

    async def work(url, token):
        async with over_http(f"{url}/mcp", token) as client:
            got.append({one.name: one.description for one in (await client.list_tools()).tools})
        return "done"

    stand.endpoint(lambda h: asyncio.run(work(h["session_url"], h["token"])))
    stand.case({"contains": "done"})
    stand.tested("--record")
    Plugin(stand.folder)
    assert stand.tested()["outcome"] == "passed"  # recorded before there was a source
    assert not any(got)

    stand.tested("--record")
    live = got[-2]
    assert stand.tested()["outcome"] == "passed"
    assert got[-1] == live
    assert live["shop__lookup"]
