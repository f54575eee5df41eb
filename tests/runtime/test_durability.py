"""Crashes, restarts, and several processes on one store."""

import itertools
import json
import shutil
import signal
import sqlite3
import subprocess
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

from tests.command import EXECUTABLE
from tests.edge import RunningEdge
from tests.forking import Forked
from tests.provider import Hang
from tests.runtime.shop import CODE, TOOLS, refund, uses

SCRIPT = [
    {
        "turns": [
            {"call": "shop.lookup", "with": {"order": "A"}},
            {"call": "shop.note", "with": {"text": "a"}},
            {"call": "shop.refund", "with": {"amount": 50}},
            {"call": "shop.mail", "with": {"to": "b"}},
            {"say": "Done."},
        ]
    }
]
CHANGES = {"shop.note": "note a", "shop.refund": "refund 50", "shop.mail": "mail b"}


def until(is_done):
    deadline = time.monotonic() + 90
    while not (found := is_done()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@contextmanager
def in_the_background(*words):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([EXECUTABLE, *words], **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def only_job(greenroom):
    jobs = greenroom.json("job", "list")["jobs"]
    return jobs[0] if jobs else {}


def see_it_through(shop, greenroom):
    """As a careful person would: they look in the ledger before they repeat a call."""
    unknown = []
    greenroom("job", "resume")
    while only_job(greenroom)["status"] != "completed":
        if not shop.pending:
            greenroom("job", "resume", only_job(greenroom)["id"])
            continue
        one = shop.pending[0]
        unknown += [one["function"]] * (one["kind"] == "repeat")
        if one["kind"] == "repeat" and CHANGES[one["function"]] in shop.ledger:
            greenroom("job", "answer", one["id"], "it ran")
        else:
            greenroom("approval", "approve", one["id"])
    return unknown


@pytest.mark.parametrize("command", ["run", "approve"])
def test_after_kill_9_at_any_step_each_change_ran_once_or_was_put_to_a_person(
    shop, greenroom, command
):
    shop.agent(model="scripted", script=SCRIPT)
    put_to_a_person = Counter()
    for moment in itertools.count(1):
        shutil.rmtree(".greenroom", ignore_errors=True)
        Path("ledger").unlink(missing_ok=True)
        greenroom("plugin", "check", "--start")
        greenroom("policy", "refuse", "shop.*", "--shadow")
        words = ["run", "support", "Help", "--no-wait"]
        if command == "approve":
            greenroom(*words)
            words = ["approval", "approve", shop.pending[0]["id"]]
        crashing = Forked([moment, *words], entry="tests.runtime.crashing")
        crashing.communicate()
        code = crashing.returncode
        if only_job(greenroom):
            put_to_a_person.update(see_it_through(shop, greenroom))
            assert shop.ledger == list(CHANGES.values()), moment
            assert only_job(greenroom)["path"] == ["shop.lookup", *CHANGES]
            greenroom("audit", "verify")
            watched = greenroom.json("audit", "list", "--action", "toolpolicy.would_have")
            fates = [one["details"]["happened"] for one in watched["entries"]]
            assert fates == ["allow", "allow", "approved", "allow"], moment
            assert greenroom.json("policy", "shadow-report")["rules"][0]["calls"] == 4
        if code != -signal.SIGKILL:
            break
    # Each change is in doubt at two moments: after its intent, and before its result is stored.
    in_doubt = ["shop.note"] if command == "run" else ["shop.refund", "shop.mail"]
    assert (code, put_to_a_person) == (0, Counter(in_doubt * 2))


def test_an_edge_takes_up_a_killed_job_and_an_approval_outlives_its_restart(
    shop, greenroom, tokens
):
    shop.flow("held", refund())
    with in_the_background("run", "flow"):
        until(lambda: shop.ledger)
    with RunningEdge(greenroom.folder) as edge:
        (unknown,) = until(lambda: shop.pending)
        edge.call("job.answer", tokens["keeper"], id=unknown["id"], answer="it ran")
        (approval,) = until(lambda: shop.pending)
        edge.process.kill()
    with RunningEdge(greenroom.folder) as edge:
        edge.call("approval.approve", tokens["operator"], id=approval["id"])
        until(lambda: only_job(greenroom)["status"] == "completed")
    assert (unknown["kind"], shop.ledger) == ("repeat", ["held", "refund 50"])


def test_commands_and_an_edge_on_one_store_never_run_a_step_twice(shop, greenroom, edge):
    shop.flow(
        ("note", {"text": "${input.n}"}), refund("${int(input.n)}"), ("mail", {"to": "${input.n}"})
    )
    with ExitStack() as stack:
        words = [("run", "flow", json.dumps({"n": str(n)}), "--json") for n in range(3)]
        runs = [stack.enter_context(in_the_background(*one)) for one in words]
        until(lambda: len(shop.pending) == 3)
        for one in shop.pending:
            greenroom("approval", "approve", one["id"])
        ended = [json.loads(run.communicate()[0])["status"] for run in runs]
    assert ended == ["completed"] * 3
    assert sorted(shop.ledger) == [
        f"{kind} {n}" for kind in ("mail", "note", "refund") for n in range(3)
    ]


def test_a_process_that_was_given_up_for_dead_cannot_write_over_its_successor(shop, greenroom):
    shop.flow("held", ("note", {"text": "after"}))
    with in_the_background("run", "flow", "--no-wait") as frozen:
        until(lambda: shop.ledger)
        with closing(sqlite3.connect(".greenroom/default.db", timeout=60)) as store:
            store.execute("UPDATE runs SET due_at = 1")  # its lease runs out
            frozen.send_signal(signal.SIGSTOP)  # while it cannot be in a write of its own
            store.commit()
        greenroom("job", "resume")
        greenroom("job", "answer", shop.pending[0]["id"], "the person's word")
        Path("go").touch()
        frozen.send_signal(signal.SIGCONT)
        frozen.communicate()
    job = greenroom.json("job", "show", only_job(greenroom)["id"])
    assert (shop.ledger, job["steps"][0]["output"]) == (["held", "note after"], "the person's word")


def test_cancelling_lets_a_call_finish_and_begins_no_other(shop, greenroom):
    shop.flow("held", ("note", {"text": "after"}))
    with in_the_background("run", "flow") as running:
        until(lambda: shop.ledger)
        job = only_job(greenroom)["id"]
        assert greenroom.json("job", "cancel", job)["is_call_under_way"]
        assert only_job(greenroom)["status"] == "cancelled"
        Path("go").touch()
        assert ("cancelled" in running.communicate()[1], running.returncode) == (True, 1)
    (step,) = greenroom.json("job", "show", job)["steps"]
    assert (step["output"], shop.ledger) == ("let go", ["held"])


def test_ctrl_c_drops_a_model_call_and_leaves_a_job_that_can_be_resumed(shop, greenroom):
    shop.provider.answers += [uses(("note", {"text": "a"})), Hang(), "Done."]
    with in_the_background("run", "support", "Help") as running:
        until(lambda: len(shop.provider.requests) == 2)
        running.send_signal(signal.SIGINT)
        said = running.communicate()[1]
    (command,) = [line.strip(" $") for line in said.splitlines() if "job resume" in line]
    assert (running.returncode, "Traceback" in said) == (130, False)
    assert (greenroom.run_printed(command).stdout, shop.ledger) == ("Done.\n", ["note a"])


def test_a_job_runs_on_an_edge_and_is_followed_from_afar(
    shop, greenroom, tokens, edge, monkeypatch
):
    monkeypatch.setenv("GREENROOM_URL", edge.url)
    monkeypatch.setenv("GREENROOM_TOKEN", tokens["operator"])
    waiting = shop.run_flow(refund())
    assert (waiting["status"], shop.answer("approve")["answer"]) == ("waiting", {"refunded": 50})
    assert edge.call("run.progress", tokens["admin"], job=waiting["id"])["answer"] is None


def test_a_long_pause_holds_no_process(shop, greenroom):
    waiting = shop.run_flow({"tool": "shop.broken", "retry": {"attempts": 2, "backoff": "1h"}})
    assert (waiting["status"], waiting["approvals"], bool(waiting["wakes_at"])) == (
        "waiting",
        [],
        True,
    )
    assert greenroom.json("job", "resume")["jobs"] == []


def test_a_repeat_is_asked_about_when_the_policy_has_come_to_ask(shop, greenroom):
    greenroom.write(
        "tools.yaml",
        TOOLS.replace("held: {class: write}", "held: {class: write, idempotent: true}"),
    )
    shop.flow("held")
    with in_the_background("run", "flow"):
        until(lambda: shop.ledger)
    Path("go").touch()
    greenroom("policy", "ask", "shop.held", "--id", "newer")
    assert "1 job can go on" in greenroom("approval", "list").stderr
    greenroom("job", "resume")
    assert ([one["rule"] for one in shop.pending], shop.ledger) == (["newer"], ["held"])
    assert (shop.answer("approve")["answer"], shop.ledger) == ("let go", ["held"] * 2)


def branches(*others):
    waits = {"id": "waits", "tool": "shop.refund", "with": {"amount": 50}}
    return {"parallel": [waits, {"id": "goes_on", "steps": list(others)}]}


def test_a_branch_that_was_stopped_is_due_though_another_waits(shop, greenroom):
    note = {"id": "note", "tool": "shop.note", "with": {"text": "after"}}
    shop.flow(
        branches(
            {"id": "first", "tool": "shop.note", "with": {"text": "a"}},
            {"id": "nap", "wait": "4s"},
            note,
        )
    )
    with in_the_background("run", "flow") as running:
        until(lambda: shop.ledger)
        running.send_signal(signal.SIGINT)
        running.communicate()
    greenroom("job", "resume")
    assert shop.ledger == ["note a", "note after"]


def test_an_answer_is_acted_on_while_another_branch_is_busy(shop, greenroom):
    greenroom.write("shop.py", CODE + "def is_refunded(): return Path('ledger').exists()")
    steps = [{"id": "nap", "wait": "0.05s"}, {"id": "look", "tool": "shop.is_refunded"}]
    shop.flow(
        branches(
            {"id": "poll", "loop": {}, "steps": steps, "until": "steps.look", "max_rounds": 2000}
        )
    )
    with in_the_background("run", "flow", "--json") as running:
        until(lambda: shop.pending)
        shop.answer("approve")
        assert json.loads(running.communicate()[0])["status"] == "completed"


def test_a_run_that_is_followed_goes_on_where_the_approver_lacked_a_key(
    shop, greenroom, monkeypatch
):
    shop.provider.answers += [uses(refund()), "Refunded."]
    with in_the_background("run", "support", "Help") as running:
        until(lambda: shop.pending)
        for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
            monkeypatch.delenv(name)
        shop.answer("approve")
        assert (running.communicate()[0], shop.ledger) == ("Refunded.\n", ["refund 50"])
