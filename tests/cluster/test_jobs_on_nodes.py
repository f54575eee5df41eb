"""Jobs on a real Temporal server and PostgreSQL, with one node in an empty folder, and no edge."""

import asyncio
import json
import secrets
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from greenroom.connectors.temporal.client import link_to
from greenroom.connectors.temporal.names import LOOK_AGAIN
from greenroom.connectors.temporal.settings import settings_from
from greenroom.node.job_workflow import LOOKS_IN_A_RUN
from greenroom.store import approvals
from tests.cluster.nodes import OfTenant, RunningNode, Shop, takers
from tests.connectors import mcp_server
from tests.databases import new_database
from tests.edge import RunningEdge, eventually
from tests.provider import Provider, Status
from tests.runtime.shop import refund, uses
from tests.services import TEMPORAL_VARIABLE, shared_server

MARK = "Zanzibar-4711"


@pytest.fixture(scope="module")
def cluster():
    address = shared_server(TEMPORAL_VARIABLE)
    with new_database() as url, Provider() as provider:
        settings = {"GREENROOM_DB": url, "GREENROOM_TEMPORAL": address}
        own = {"SHOP_KEY": "the node's", "GREENROOM_TEMPORAL_API_KEY": "k", **provider.environment}
        with RunningNode(**settings, **own, GREENROOM_TEMPORAL_TLS="false") as node:
            yield settings, node, provider


@pytest.fixture
def node(cluster):
    return cluster[1]


@pytest.fixture
def shop(cluster, greenroom, monkeypatch, no_keys):
    """Of a tenant that is newer than the node. Only the node has the provider's key."""
    settings, _, provider = cluster
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    provider.answers, provider.requests = [], []
    shop = Shop(OfTenant(greenroom.folder, f"t{secrets.token_hex(4)}"), provider)
    shop.flow(("lookup", {"order": "A-0"}), name="first")
    assert shop.ended(shop.start("first"))["status"] == "completed"
    return shop


def test_a_node_runs_an_agent_through_an_approval(shop, node):
    started = shop.run(uses(("lookup", {"order": "A-1"})), uses(refund()), "Refunded.")
    assert (started["status"], shop.ledger) == ("waiting", [])
    assert shop.workflow(started["id"]) == "RUNNING"

    done = shop.answer("approve")

    assert (done["job_status"], done["answer"]) == ("completed", "Refunded.")
    assert shop.ledger == ["refund 50"]
    shown = shop.job(started)
    assert [step["kind"] for step in shown["steps"]] == [
        *("wait", "model", "tool", "model", "tool", "approval"),
        *("wait", "model"),
    ]
    assert takers(shown) == [node.name, node.name]
    assert (
        f"pool default · taken by {node.name}" in shop.greenroom("job", "show", shown["id"]).stdout
    )
    eventually(lambda: shop.workflow(started["id"]) == "COMPLETED")
    assert list(node.folder.iterdir()) == []


def test_a_job_whose_pool_has_no_node_says_what_to_run_and_can_be_moved(shop, node):
    shop.flow(("note", {"text": "hi"}))

    said = shop.greenroom("run", "flow", "--no-wait", "--nodes", "pool=gpu").stderr

    assert "no node serves the pool gpu; `greenroom node --pool gpu` starts one" in said
    job = said.split()[1]
    shown = shop.show(job)
    assert (shown["status"], shop.ledger) == ("waiting", [])
    assert "greenroom node --pool gpu" in shown["problem"]
    assert [(s["kind"], s["pool"], s["state"]) for s in shown["steps"]] == [
        ("wait", "gpu", "waiting")
    ]
    assert shop.greenroom.json("job", "resume", job, "--nodes", "pool=default")["id"] == job
    assert (takers(shop.ended(job)), shop.ledger) == ([node.name], ["note hi"])


def test_a_process_without_the_setting_answers_a_job_and_leaves_it_to_the_node(
    shop, node, monkeypatch
):
    job = shop.run_flow(refund())["id"]
    monkeypatch.delenv("GREENROOM_TEMPORAL")

    assert shop.answer("approve")["job_status"] == "completed"

    assert (takers(shop.show(job)), shop.ledger) == ([node.name] * 2, ["refund 50"])


def test_jobs_that_waited_before_the_setting_end_where_they_are_answered_unless_moved(
    shop, node, monkeypatch
):
    with monkeypatch.context() as before:
        before.delenv("GREENROOM_TEMPORAL")
        stays, moves = (shop.run_flow(refund(amount))["id"] for amount in (1, 2))

    shop.greenroom("job", "resume", moves, "--nodes", "pool=default")
    for _ in range(2):
        assert shop.answer("approve")["job_status"] == "completed"

    assert shop.ledger == ["refund 1", "refund 2"]
    assert (takers(shop.show(stays)), set(takers(shop.show(moves)))) == ([], {node.name})


@pytest.mark.parametrize("ending", [("cancel",), ("erase", "--yes")])
def test_cancelling_or_erasing_a_waiting_job_ends_its_workflow(shop, ending):
    job = shop.run_flow(refund())["id"]

    shop.greenroom("job", ending[0], job, *ending[1:])

    eventually(lambda: shop.workflow(job) == "COMPLETED")
    assert (shop.pending, shop.ledger) == ([], [])


def test_cancelling_a_running_job_keeps_the_call_under_way_and_begins_no_other(shop):
    shop.flow("held", ("note", {"text": "after"}))
    job = shop.start()
    eventually(lambda: shop.ledger)

    assert shop.greenroom.json("job", "cancel", job)["is_call_under_way"]
    shop.greenroom.write("go", "")

    eventually(lambda: shop.workflow(job) == "COMPLETED")
    shown = shop.show(job)
    assert (shown["status"], shown["steps"][-1]["output"]) == ("cancelled", "let go")
    assert shop.ledger == ["held"]


def _timers(shop, job):
    events = (event for run in shop.histories(job) for event in run)
    return sum(event.HasField("timer_fired_event_attributes") for event in events)


def test_a_long_pause_is_a_timer(shop):
    shop.flow({"wait": "6s"}, ("note", {"text": "later"}))
    job = shop.start()

    eventually(lambda: shop.ledger)

    pause = next(step for step in shop.ended(job)["steps"] if step["name"] == "pause")
    assert pause["seconds"] >= 6
    assert _timers(shop, job) >= 1


def test_timers_escalate_and_deny_an_approval_with_nobody_looking(shop):
    job = shop.run_flow(refund())["id"]
    with shop.opened() as context, context.store().writing() as connection:
        [one] = approvals.approvals_of(connection, job)
        one.created_at = time.time_ns()
        one.deadline_at = one.created_at + 4 * 10**9  # a policy allows no less than a minute
        approvals.update_approval(connection, one)
    shop.start_looking(job)

    eventually(lambda: shop.workflow(job) == "COMPLETED")

    assert _timers(shop, job) >= 1
    actions = [entry["action"] for entry in shop.greenroom.json("audit", "list")["entries"]]
    assert "approval.expire" in actions and "approval.escalate" in actions
    assert (shop.show(job)["status"], shop.ledger) == ("failed", [])


def test_a_workflow_continues_as_new_and_one_that_is_lost_is_made_again(shop):
    job = shop.run_flow(refund())["id"]

    async def signal_until_it_is_new(client, name):
        handle = client.get_workflow_handle(name)
        first = (await handle.describe()).run_id
        while (await handle.describe()).run_id == first:
            await handle.signal(LOOK_AGAIN)
            await asyncio.sleep(0.1)

    shop.with_workflow(job, "default", signal_until_it_is_new)
    events = shop.histories(job)[0]
    looks = sum(event.HasField("activity_task_scheduled_event_attributes") for event in events)
    assert looks == LOOKS_IN_A_RUN
    shop.terminate_workflow(job)

    assert shop.answer("approve")["job_status"] == "completed"
    assert shop.ledger == ["refund 50"]


def test_only_ids_enter_the_history(shop):
    shop.greenroom.write("hooks.py", f"def check(call):\n    raise ValueError({MARK!r})\n")
    shop.agent("hooked", hooks={"before": [{"python": "hooks.py:check"}]})
    asking = shop.run(uses(("refund", {"amount": 5, "to": MARK})), MARK, request=MARK)
    shop.answer("deny", "--note", MARK)
    failing = shop.run(Status(400, MARK), request=MARK, options=("--subject", MARK), code=1)
    shop.provider.answers += [uses(("note", {"text": MARK})), MARK]
    hooked = shop.start("hooked", MARK)

    for job in (asking["id"], failing["id"], hooked):
        assert MARK in json.dumps(shop.ended(job))
        eventually(lambda job=job: shop.workflow(job) == "COMPLETED")
        events = [event for run in shop.histories(job) for event in run]
        history = b"".join(event.SerializeToString() for event in events)
        assert job.encode() in history
        assert not [word for word in (MARK, "refund", "support") if word.encode() in history]


def test_what_an_activity_raises_stays_out_of_the_history(cluster):
    from temporalio.api.failure.v1 import Failure
    from temporalio.exceptions import ApplicationError

    async def converted(client):
        failure = Failure()
        try:
            raise ApplicationError(MARK, {"detail": MARK}, type="Broken") from KeyError(MARK)
        except ApplicationError as error:
            await client.data_converter.encode_failure(error, failure)
        return failure

    failure = link_to(settings_from(cluster[0])).call(converted)

    assert MARK.encode() not in failure.SerializeToString()
    assert (failure.application_failure_info.type, failure.stack_trace) == ("Broken", "")


def test_a_node_decides_with_the_present_policy_and_ends_a_rule_itself(shop):
    job = shop.run_flow({"approval": "Go?"}, refund(1))["id"]
    shop.greenroom.json("policy", "allow", "shop.refund", "--id", "rule-sale")
    shop.answer("approve")
    [call] = [step for step in shop.show(job)["steps"] if step["kind"] == "tool"]
    assert (call["gated"]["rule"], shop.ledger) == ("rule-sale", ["refund 1"])

    ends = datetime.now(UTC) + timedelta(seconds=3)
    rule = {"id": "rule-sale", "match": "shop.refund", "action": "allow"}
    policy = {"rules": [rule | {"expires": ends.strftime("%Y-%m-%dT%H:%M:%SZ")}]}
    shop.greenroom("policy", "apply", "-f", shop.greenroom.write("p.json", json.dumps(policy)))
    shop.flow({"wait": "3s"}, refund(2))
    shop.start()

    assert (shop.asked()["function"], shop.ledger) == ("shop.refund", ["refund 1"])


def test_tools_get_the_nodes_credentials_but_not_its_own_settings(shop, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "the caller's")
    names = ["SHOP_KEY", "GREENROOM_DB", "GREENROOM_TEMPORAL_API_KEY"]
    shop.greenroom.write("helper.py", f"NAMES = {names}")
    code = "import os, helper\ndef lookup():\n    return [os.getenv(n) for n in helper.NAMES]\n"
    shop.greenroom.write("shop.py", code)

    done = shop.run_flow("lookup", result="${steps.s0}")

    assert shop.job(done)["steps"][1]["output"] == ["the node's", None, None]


def test_a_misspelt_function_fails_the_job_on_its_node(shop):
    done = shop.run_flow("lokup", code=1)

    assert "did you mean 'shop.lookup'" in done["error"]


def test_hooks_openapi_and_child_jobs_need_no_folder(shop):
    operation = {"operationId": "ask", "responses": {"200": {"description": "ok"}}}
    body = {"content": {"application/json": {"schema": {"type": "object"}}}}
    document = {
        "openapi": "3.0.3",
        "info": {"title": "Scripted", "version": "1"},
        "servers": [{"url": shop.provider.url}],
        "paths": {"/v1/chat/completions": {"post": operation | {"requestBody": body}}},
    }
    shop.greenroom.write("openapi/api.json", json.dumps(document))
    sources = "sources: {shop: {python: shop.py}, api: {openapi: openapi/api.json}}"
    shop.greenroom.write("tools.yaml", f"{sources}\nfunctions: {{shop.note: {{class: write}}}}")
    shop.greenroom.write("hooks.py", "def check(call):\n    return None\n")
    shop.agent(tools=["shop.note"], hooks={"before": [{"python": "hooks.py:check"}]})
    shop.provider.answers += [uses(("note", {"text": "child"})), "Noted.", "Over HTTP."]

    done = shop.run_flow(
        {"agent": "support", "with": "Note it"},
        {"tool": "api.ask", "with": {"body": {"model": "m", "messages": []}}},
    )

    steps = shop.job(done)["steps"]
    assert (done["status"], shop.ledger) == ("completed", ["note child"])
    assert "hook" in {step["kind"] for step in steps}
    assert "Over HTTP." in json.dumps(steps[-1]["output"])
    assert shop.show(steps[1]["child"])["answer"] == "Noted."


def test_a_command_and_an_mcp_server_run_on_the_node(shop):
    server = {"mcp": {"command": [sys.executable, mcp_server.__file__]}}
    classes = {"command.pwd": {"class": "host.read"}, "far.lookup": {"class": "read"}}
    shop.greenroom.write(
        "tools.yaml", json.dumps({"sources": {"far": server}, "functions": classes})
    )
    (shop.greenroom.folder / "flows/first.yaml").unlink()
    (shop.greenroom.folder / "agents/support.yaml").unlink()

    done = shop.run_flow({"command": ["pwd"]}, {"tool": "far.lookup", "with": {"order": "A-7"}})

    where, found = (step["output"] for step in shop.job(done)["steps"] if step["kind"] == "tool")
    assert (done["status"], found["order"]) == ("completed", "A-7")
    assert Path(where["stdout"].strip()).name == shop.tenant


def test_a_harness_needs_no_folder_and_its_conversation_goes_on(shop):
    code = (
        "import json, os, sys\n"
        "history = json.load(open(os.environ['GREENROOM_HISTORY_FILE']))\n"
        "print(open('data/word.txt').read(), sys.stdin.read().strip(), len(history))\n"
    )
    shop.greenroom.write("own.py", code)
    shop.greenroom.write("data/word.txt", "Hello")
    harness = {"command": [sys.executable, "own.py"], "files": ["data"]}
    shop.greenroom.write("agents/own.yaml", json.dumps({"harness": harness}))

    turns = [shop.greenroom.json("run", "own", n, "--conversation", "c") for n in ("Ann", "Bo")]

    assert [turn["answer"] for turn in turns] == ["Hello Ann 0", "Hello Bo 2"]


def test_a_nodes_job_is_kept_as_a_case_and_replayed_on_a_node(shop, node):
    job = shop.run(uses(("note", {"text": "once"})), "Noted.")["id"]
    [case] = shop.greenroom.json("keep", job, "--yes", "--no-verify")["cases"]
    assert shop.greenroom.json("test")["passed"] == 1

    replayed = shop.greenroom.json("run", "support", "--replay", case)

    assert (replayed["answer"], shop.ledger) == ("Noted.", ["note once"])
    assert takers(shop.job(replayed)) == [node.name]


def test_four_eyes_know_the_plugin_by_its_name_and_not_by_the_nodes_folder(shop):
    shop.greenroom("plugin", "install")
    shop.greenroom("policy", "apply", "-f", shop.greenroom.write("p.yaml", "four_eyes: true"))

    assert shop.ended(shop.start("first"))["status"] == "completed"
    assert shop.greenroom.json("change", "list")["changes"] == []


def test_an_edge_hands_the_benchs_jobs_to_the_node_and_shows_the_wait(shop, cluster, node):
    token = shop.greenroom.json("user", "add", "ann", "--role", "admin", "--content")["token"]
    shop.flow(refund())
    with RunningEdge(shop.greenroom.folder, "--tenant", shop.tenant, **cluster[0]) as edge:
        started = edge.call("run.start", token, name="flow")
        edge.call("approval.approve", token, id=shop.asked()["id"])
        assert takers(shop.ended(started["id"])) == [node.name] * 2

        unserved = edge.call("run.start", token, name="flow", nodes="pool=gpu")["id"]
        eventually(lambda: edge.call("run.progress", token, job=unserved)["problem"])
        assert shop.ledger == ["refund 50"]
