"""Real processes that are killed or paused. Nothing is lost, and no changing call runs twice."""

import signal
from contextlib import ExitStack, closing

import pytest

from greenroom.cli.interrupts import INTERRUPTED
from tests.cluster.nodes import RunningNode, Shop, takers
from tests.edge import eventually
from tests.runtime.shop import refund
from tests.services import TEMPORAL_VARIABLE, Temporal, shared_server

NOTES = [("note", {"text": "before"}), "held", ("note", {"text": "after"})]


@pytest.fixture
def shop(on_postgres, monkeypatch):
    monkeypatch.setenv("GREENROOM_TEMPORAL", shared_server(TEMPORAL_VARIABLE))
    monkeypatch.setenv("GREENROOM_NODE_TIMEOUT", "3s")
    return Shop(on_postgres)


@pytest.fixture
def new_node(shop):
    with ExitStack() as stack:
        yield lambda *options: stack.enter_context(RunningNode(*options))
        shop.greenroom.write("go", "")


def _in_the_held_call(shop, new_node):
    shop.flow(*NOTES)
    job, node = shop.start(), new_node()
    eventually(lambda: "held" in shop.ledger)
    return job, node


def test_a_node_is_killed_in_a_changing_call(shop, new_node):
    job, first = _in_the_held_call(shop, new_node)

    first.kill()
    second = new_node()

    assert shop.asked()["kind"] == "repeat"
    assert shop.greenroom.json("job", "answer", job, "it ran")["job_status"] == "completed"
    assert shop.ledger == ["note before", "held", "note after"]
    assert takers(shop.show(job)) == [first.name, second.name, second.name]


def test_a_node_that_was_paused_past_its_heartbeat_cannot_write_over_its_successor(shop, new_node):
    job, first = _in_the_held_call(shop, new_node)
    with shop.opened() as context, context.store().writing():  # or it could stop in a commit
        first.process.send_signal(signal.SIGSTOP)
    second = new_node()
    assert shop.asked()["kind"] == "repeat"
    before = shop.show(job)["steps"]

    shop.greenroom.write("go", "")  # its call ends, and it has a result to write
    first.process.send_signal(signal.SIGCONT)
    first.stop()  # which waits for that call

    assert shop.show(job)["steps"] == before
    assert shop.greenroom.json("job", "answer", job, "it ran")["job_status"] == "completed"
    assert shop.ledger == ["note before", "held", "note after"]
    shown = shop.show(job)
    assert takers(shown) == [first.name, second.name, second.name]
    assert [step["output"] for step in shown["steps"] if step["kind"] == "tool"][1] == "it ran"


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_a_node_that_is_told_to_stop_finishes_its_call_and_leaves_the_rest(shop, new_node, how):
    shop.flow(*NOTES)
    job, first = shop.start(), new_node("--port", "0")
    eventually(lambda: "held" in shop.ledger)
    assert first.readiness() == "ready"

    first.signal_group(how)
    eventually(lambda: first.readiness() == "draining")
    shop.greenroom.write("go", "")

    assert first.process.wait(90) == 0
    second = new_node()
    assert (takers(shop.ended(job)), shop.pending) == ([first.name, second.name], [])
    assert shop.ledger == ["note before", "held", "note after"]


def test_ctrl_c_ends_an_idle_node_quietly(shop, new_node):
    shop.greenroom("user", "add", "ann", "--role", "admin")  # so that there is a tenant to serve
    node = new_node()

    node.signal_group(signal.SIGINT)

    assert node.process.wait(90) == 0
    assert "Traceback" not in node.log
    assert [one["status"] for one in shop.greenroom.json("node", "list")["nodes"]] == ["stopped"]


def test_ctrl_c_again_and_again_in_a_call_that_never_ends_loses_no_job(shop, new_node):
    job, first = _in_the_held_call(shop, new_node)

    def has_ended():
        first.signal_group(signal.SIGINT)
        return first.process.poll() is not None

    eventually(has_ended)

    # One that comes while Python shuts down kills it, which a shell also shows as 130.
    assert first.process.returncode in (0, INTERRUPTED, -signal.SIGINT)
    assert "Traceback" not in first.log
    new_node()
    assert shop.asked()["kind"] == "repeat"
    assert shop.greenroom.json("job", "answer", job, "it ran")["job_status"] == "completed"
    assert shop.ledger == ["note before", "held", "note after"]


def test_temporal_is_killed_during_an_approval_and_a_call(shop, monkeypatch):
    with closing(Temporal()) as temporal:
        monkeypatch.setenv("GREENROOM_TEMPORAL", temporal.start().address)
        shop.flow(refund(), name="asks")
        shop.flow("held", name="holds")
        shop.flow(("note", {"text": "new"}), name="new")
        asks, holds = shop.start("asks"), shop.start("holds")
        with RunningNode() as node:
            shop.asked()
            eventually(lambda: shop.ledger and shop.show(asks)["status"] == "waiting")

            temporal.stop(signal.SIGKILL)
            approved = shop.greenroom("approval", "approve", shop.asked()["id"]).stderr
            new = shop.greenroom.json("run", "new", "--no-wait")

            assert f"Temporal at {temporal.address} cannot be reached" in approved
            assert (new["status"], new["waits_for_pool"]) == ("waiting", "default")
            assert shop.ledger == ["held"]
            temporal.start()
            ended = [shop.ended(job) for job in (asks, new["id"])]
            shop.greenroom.write("go", "")
            ended.append(shop.ended(holds))

            assert {job["status"] for job in ended} == {"completed"}
            assert sorted(shop.ledger) == ["held", "note new", "refund 50"]
            assert takers(ended[-1]) == [node.name]  # it ran on, with no new lease
            eventually(lambda: shop.workflow(holds) == "COMPLETED")
