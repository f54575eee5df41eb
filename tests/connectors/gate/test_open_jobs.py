"""An MCP client's jobs: how they end, go on, and are recorded."""

import asyncio
import json
import subprocess

import pytest

from greenroom.app.opening import open_context
from greenroom.app.runs.following import ProgressQuery, job_progress
from tests.connectors.gate import server
from tests.connectors.gate.rig import Plugin, as_sent, run, said, until
from tests.connectors.gate.test_mcp_clients import HELLO, call


@pytest.fixture
def shop(tmp_path):
    return Plugin(tmp_path)


def test_a_client_that_stays_goes_on_in_new_jobs_that_keep_what_it_read(shop):
    shop("policy", "refuse", "shop.refund", "--when", "job.labels.level >= 2")

    async def work():
        limits = {"GREENROOM_MAX_STEPS": "8", "GREENROOM_MAX_IDLE_SECONDS": "1"}
        async with shop.stdio(env=limits) as client:
            (send,) = [t.name for t in (await client.list_tools()).tools if "mail" in t.name]
            assert shop.jobs("mcp") == []
            await client.call_tool("shop__read_page")
            for _ in range(12):
                assert not (await client.call_tool("shop__lookup")).is_error
            await until(lambda: {job["status"] for job in shop.jobs("mcp")} == {"completed"})
            assert "refused" in said(await client.call_tool("shop__refund", {"amount": 1}))[1]
            sending = asyncio.create_task(client.call_tool(send))
            (approval,) = await until(shop.pending)
            sending.cancel()
            return approval["id"]

    approval = run(work())
    jobs = shop.jobs("mcp")
    assert len(jobs) >= 5
    assert {job["status"] for job in jobs} == {"completed"}
    assert "withdrawn" in shop("approval", "approve", approval, code=2).output
    assert shop.json("coverage")["jobs"] == 1
    backtest = shop.json("policy", "backtest", "--promote", "trial")
    assert {one["function"] for one in backtest["changed"]} == {"shop.lookup"}
    assert backtest["self_check"] == 1
    assert shop.json("keep", jobs[0]["id"], "--yes")["files"]


def test_a_job_reads_as_waiting_for_as_long_as_its_call_waits_for_a_person(shop):
    def statuses():
        (listed,) = shop.jobs("mcp")
        with open_context(shop.folder) as context:
            progress = job_progress(context, ProgressQuery(job=listed["id"]))
        return {listed["status"], progress.status, shop.json("job", "show", listed["id"])["status"]}

    async def work():
        async with shop.stdio() as client:
            for verb in ("approve", "deny"):
                refund = asyncio.create_task(client.call_tool("shop__refund", {"amount": 500}))
                (approval,) = await until(shop.pending)
                await until(lambda: statuses() == {"waiting"})
                shop("approval", verb, approval["id"])
                assert (await refund).is_error == (verb == "deny")
                assert statuses() == {"running"}

    run(work())
    assert statuses() == {"completed"}


def test_a_job_whose_process_died_is_ended_and_its_call_stays_unknown(shop):
    words = shop.stdio().server
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([words.command, *words.args], **pipes) as gate:
        print(json.dumps(HELLO), file=gate.stdin, flush=True)
        gate.stdout.readline()
        print(call('"name":"shop__hang"'), file=gate.stdin, flush=True)
        run(until(shop.reached))
        gate.kill()
    shop("job", "resume")
    job = shop.json("job", "show", shop.jobs("mcp")[0]["id"])
    assert (job["status"], job["path"]) == ("failed", ["shop.hang"])
    assert job["steps"][0]["unanswered"]
    assert ("hang", {}) not in shop.reached()


def test_an_agents_file_names_its_tools_and_its_hooks(shop):
    agent = {"model": "openai:none", "tools": ["shop.refund"], "hooks": {"before": ["h.py:cap"]}}
    shop.write("agents/support.yaml", json.dumps(agent))
    shop.write("h.py", "def cap(call):\n    return {'args': {'amount': 7}}\n")
    shop("plugin", "install")
    shop.write("agents/support.yaml", json.dumps(agent | {"tools": ["shop.*"]}))

    async def work():
        async with shop.stdio("--agent", "support") as client:
            assert [one.name for one in (await client.list_tools()).tools] == ["shop__refund"]
            assert "there is no function" in said(await client.call_tool("shop__lookup"))[1]
            await client.call_tool("shop__refund", {"amount": 5000})

    run(work())
    assert shop.reached() == [("refund", {"amount": 7})]
    assert "did you mean 'support'" in refusal_of(shop, "--agent", "suport")


def refusal_of(shop, *words):
    server = shop.stdio(*words).server
    ran = subprocess.run([server.command, *server.args], input="", capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (2, "")
    return ran.stderr


def test_a_recording_answers_with_no_server(shop):
    file = shop.folder / "shop.json"

    async def work(*words):
        async with shop.stdio(*words) as client:
            tools = [as_sent(one) for one in (await client.list_tools()).tools]
            calls = [("lookup", {"order": "A-1"}), ("fail", {}), ("refund", {"amount": 5})]
            results = [as_sent(await client.call_tool(f"shop__{n}", args)) for n, args in calls]
            if "--replay" in words:
                other = await client.call_tool("shop__refund", {"amount": 6})
                assert said(other) == (True, "the recording has no such call of shop.refund")
            return tools, results

    live = run(work("--record", file))
    assert live[1] == [server.ORDER, server.FAILURE, server.text("refund done")]
    shop.write("tools.yaml", "sources: {shop: {mcp: {command: [no-such-server]}}}")
    assert run(work("--replay", file)) == live
    assert len(shop.jobs("mcp")) == 1
    file.write_text(file.read_text()[:-9])
    assert "shop.json: the recording cannot be read" in refusal_of(shop, "--replay", file)


def test_a_python_source_is_served_and_four_eyes_holds_its_class(shop):
    def declare(function_class):
        functions = {"desk.purge": {"class": function_class}}
        sources = {"desk": {"python": "desk.py"}}
        shop.write("tools.yaml", json.dumps({"sources": sources, "functions": functions}))

    async def work():
        async with shop.stdio() as client:
            assert said(await client.call_tool("desk__get_sum", {"a": 1, "b": 2})) == (False, "3")

    shop.write("desk.py", "def get_sum(a: int, b: int):\n    return a + b\ndef purge(): ...\n")
    declare("destructive")
    shop("policy", "set", "--four-eyes", "on")
    run(work())
    declare("read")
    words = shop.stdio().server
    gate = subprocess.run([words.command, *words.args], input="", capture_output=True, text=True)
    assert (gate.returncode, gate.stdout) == (2, "")
    assert shop.json("change", "list")["changes"][0]["id"] in gate.stderr
