import json
import sqlite3
from contextlib import closing

import pytest

from tests.connectors import mcp_server
from tests.runtime.shop import refund, uses
from tests.support import chat, jsonl

FILE = "evals/cassettes/damaged.json"
LOOKUP = ("lookup", {"order": "A-1"})
HISTORY = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi."}]


def record(shop, *answers, **case):
    """By `greenroom test --record`. The provider's requests and the ledger then start anew."""
    target = {} if "flow" in case else {"agent": "support", "input": "It broke"}
    shop.greenroom.cases({"id": "damaged", "checks": [{"status": "completed"}], **target, **case})
    shop.provider.answers += answers
    shop.greenroom("test", "--record")
    shop.provider.requests.clear()
    (shop.greenroom.folder / "ledger").unlink(missing_ok=True)


@pytest.fixture
def recorded(shop):
    record(shop, uses(LOOKUP), uses(refund()), "Refunded.", history=HISTORY)
    return shop


def replay(shop, *words, name="support", file=FILE, code=0):
    return shop.greenroom.json("run", name, *words, "--replay", file, "--no-wait", code=code)


def sql(greenroom, statement):
    with closing(sqlite3.connect(greenroom.folder / ".greenroom/default.db")) as store, store:
        return store.execute(statement).fetchall()


def audited(greenroom, action):
    return greenroom.json("audit", "list", "--action", action)["entries"]


def flags_of(shop, job):
    return [one["type"] for one in shop.job(job)["flags"]]


def test_a_replay_reaches_no_provider_tool_or_person_and_costs_nothing(recorded, greenroom):
    job = replay(recorded)
    assert (job["status"], job["answer"], job["cost"]) == ("completed", "Refunded.", 0)
    assert job["id"].startswith("replay-")
    assert job["replay"] == {
        "recording": FILE,
        "live_tools": False,
        "differing": [],
        "stale": [],
        "diff": [],
        "past_the_end": None,
        "turn": 1,
        "turns": 1,
    }
    assert (recorded.provider.requests, recorded.ledger, recorded.pending) == ([], [], [])
    shown = recorded.job(job)
    assert (shown["request"], shown["path"]) == ("It broke", ["shop.lookup", "shop.refund"])
    assert [one["content"] for one in shown["messages"][1:3]] == ["Hello", "Hi."]
    assert {shown["cost"], *(s["cost"] for s in shown["steps"] if s["kind"] == "model")} == {0}
    assert job["id"] in [one["target"] for one in audited(greenroom, "run.replay")]
    assert audited(greenroom, "tool.call") == audited(greenroom, "approval.ask") == []


@pytest.mark.slow
def test_an_mcp_server_is_started_only_for_live_tools(shop, greenroom):
    def use_server(*command):
        greenroom.write(
            "tools.yaml", json.dumps({"sources": {"shop": {"mcp": {"command": command}}}})
        )

    use_server(*mcp_server.COMMAND)
    shop.agent(tools=["shop.lookup"])
    record(shop, uses(LOOKUP), "Found.")
    use_server("no-such-program")
    job = replay(shop)
    assert (job["answer"], job["replay"]["stale"]) == ("Found.", [])
    refused = greenroom("run", "support", "--replay", FILE, "--live-tools", code=2)
    assert "no-such-program" in refused.stderr


def test_loop_rules_see_the_recorded_cost(recorded):
    recorded.agent(loop={"cost": 0.0001})
    job = replay(recorded, code=1)
    assert ("(loop.cost)" in job["error"], job["cost"]) == (True, 0)


def test_what_differs_is_answered_anyway_and_named(recorded, greenroom):
    recorded.agent(instructions="You are rude.")
    said = greenroom("run", "support", "Something else", "--replay", "damaged")
    assert said.stdout == "Refunded.\n"
    for line in ("the instructions differ", "+ You are rude.", "turn1 was sent other messages"):
        assert line in said.stderr


def test_past_the_end_fails_the_job_though_a_handler_would_go_on(shop):
    first = {"tool": "shop.lookup", "with": {"order": "A-1"}}
    shop.flow(first)
    record(shop, flow="flow")
    assert replay(shop, name="flow", file="damaged")["answer"] == {"order": "A-1", "total": 42.5}
    shop.flow(first, {"tool": "shop.note", "with": {"text": "a"}, "on_error": "continue"})
    job = replay(shop, name="flow", file="damaged", code=1)
    ran_out = "the call of shop.note (s1) is past the end of the recording"
    assert (job["error"], job["replay"]["past_the_end"], shop.ledger) == (ran_out, ran_out, [])


def test_no_live_tool_runs_after_the_end(shop):
    note = {"tool": "shop.note", "with": {"text": "a"}}
    shop.flow({"agent": "support", "with": "Hi", "on_error": "continue"}, note)
    file = shop.greenroom.write("empty.json", '{"format": 1}')
    job = replay(shop, "--live-tools", name="flow", file=file, code=1)
    assert "s0/turn1 is past the end" in job["error"]
    assert (shop.ledger, shop.provider.requests) == ([], [])
    (child,) = shop.job(job)["children"]
    assert child["id"].startswith("replay-")


def test_live_tools_pass_the_real_gate_and_findings_outlive_the_wait(recorded, greenroom):
    job = replay(recorded, "Other words", "--live-tools")
    assert (job["status"], job["cost"], recorded.ledger) == ("waiting", 0, [])
    recorded.answer("approve")
    ended = greenroom.json("job", "watch", job["id"])
    assert (ended["answer"], ended["replay"]["differing"]) == (
        "Refunded.",
        ["The model's call turn1 was sent other messages than were recorded."],
    )
    assert (recorded.ledger, recorded.provider.requests) == (["refund 50"], [])
    assert len(audited(greenroom, "tool.call")) == 2


def test_a_replay_that_was_cut_off_goes_on_to_the_same_end(recorded, greenroom):
    job = replay(recorded, "--live-tools")
    sql(greenroom, "DELETE FROM approvals")  # as one without live tools stands after a crash
    sql(greenroom, "UPDATE recordings SET about = CAST(replace(about, 'true', 'false') AS BLOB)")
    greenroom("job", "resume", job["id"])
    assert (recorded.job(job)["answer"], recorded.ledger) == ("Refunded.", [])


def test_an_unreadable_recording_leaves_the_job_to_be_retried(recorded, greenroom):
    job = replay(recorded, "--live-tools")
    ((body,),) = sql(greenroom, "SELECT hex(body) FROM recordings")
    sql(greenroom, "UPDATE recordings SET body = x'7b'")
    recorded.answer("approve")
    shown = recorded.job(job)
    assert (shown["status"], "cannot be read" in shown["problem"]) == ("waiting", True)
    sql(greenroom, f"UPDATE recordings SET body = x'{body}'")
    greenroom("job", "resume", job["id"])
    assert (recorded.job(job)["answer"], recorded.provider.requests) == ("Refunded.", [])


def test_after_seven_days_an_ended_replay_is_erased_and_a_waiting_one_fails(recorded, greenroom):
    ended, waiting = replay(recorded), replay(recorded, "--live-tools")
    sql(greenroom, f"UPDATE recordings SET expires_at = expires_at - {7 * 86_400 * 10**9}")
    assert "there is no job" in greenroom("job", "show", ended["id"], code=2).stderr
    assert sql(greenroom, "SELECT job, body FROM recordings") == [(waiting["id"], None)]
    said = greenroom("job", "watch", waiting["id"], code=1).stderr
    assert "its recording is no longer kept" in said
    assert (recorded.ledger, recorded.provider.requests) == ([], [])
    assert greenroom.json("job", "list", "--replays")["total"] == 0
    assert sql(greenroom, "SELECT * FROM recordings") == []


def test_erasing_a_replay_erases_its_recording(recorded, greenroom):
    greenroom("job", "erase", replay(recorded)["id"], "--yes")
    assert sql(greenroom, "SELECT * FROM recordings") == []


def test_replays_count_nowhere_and_are_listed_only_when_asked_for(recorded, greenroom):
    greenroom.load(chat(("get_order", {}, "ok"), id="real", agent="other"))

    def figures():
        backtest = greenroom.json("policy", "backtest", "--against", "ungated")
        return [
            greenroom.json("coverage")["untested_paths"],
            greenroom.json("catalog"),
            greenroom.json("policy", "load")["rules"],
            (backtest["jobs"], backtest["left_out"]),
            greenroom.json("job", "list")["jobs"],
            sql(greenroom, "SELECT * FROM offered_functions"),
        ]

    replay(recorded)  # lists the source, as any run does
    before = figures()
    odd = (
        (greenroom.folder / FILE)
        .read_text()
        .replace('"function": "shop.lookup"', '"function": "x"')
    )
    replay(recorded, "It broke", file=greenroom.write("odd.json", odd))
    replay(recorded, "--live-tools")
    assert figures() == before
    assert before[-1] == []
    assert "3 replays left out" in greenroom("job", "list").stdout
    listed = greenroom.json("job", "list", "--replays", "--agent", "support")["jobs"]
    assert [one["is_replay"] for one in listed] == [True] * 3


def test_what_cannot_be_replayed_is_refused_before_a_job_starts(recorded, greenroom):
    greenroom.write("bad.json", '{"format": 1, "replys": []}')
    recorded.agent("other")
    for words, said in {
        ("support", "--replay", "damagd"): "did you mean 'damaged'",
        ("other", "x", "--replay", FILE): "other has no recording",
        ("support", "x", "--replay", "evals/cassettes/../../gone.json"): "has no recording",
        ("support", "x", "--replay", "bad.json"): "bad.json: the recording cannot be read",
        ("support", "--replay", FILE, "--conversation", "c"): "part of no conversation",
        ("support", "x", "--live-tools"): "goes with --replay",
    }.items():
        assert said in greenroom("run", *words, code=2).stderr
    assert greenroom.json("job", "list", "--replays")["total"] == 0


def test_no_import_can_take_a_replays_id(greenroom):
    span = {"traceId": "replay-2", "spanId": "01", "name": "chat"}
    greenroom.write("a.jsonl", jsonl(chat(id="replay-1"), chat(id="fine")))
    greenroom.write("b.json", json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}))
    result = greenroom.json("import", "a.jsonl", "b.json", code=1)
    assert result["imported"] == 1
    assert ["kept for Greenroom's replays" in one["reason"] for one in result["skipped"]] == [
        True
    ] * 2


def test_a_job_is_traffic_only_once_it_has_ended(shop, greenroom):
    shop.run_flow(LOOKUP)
    shop.run_flow(refund())
    assert greenroom.json("coverage")["jobs"] == 1
    assert greenroom.json("policy", "backtest")["left_out"] == 1
    shop.answer("approve")
    assert greenroom.json("coverage")["jobs"] == 2
    assert greenroom.json("policy", "backtest")["left_out"] == 0


def test_a_call_that_was_stopped_is_no_tool_error(shop, greenroom):
    greenroom.write("guard.py", "def no(call):\n    return {'block': 'not today'}\n")
    shop.agent(hooks={"before": [{"match": "shop.note", "python": "guard.py:no"}]})
    greenroom("policy", "refuse", "shop.mail", "--when", "args.to == 'a'")
    stopped = shop.run(uses(("note", {"text": "a"}), ("mail", {"to": "a"}), refund()), "No.")
    shop.answer("deny")
    assert [step["failed"] for step in shop.job(stopped)["steps"] if step["kind"] == "tool"] == [
        True
    ] * 3
    assert "tool_error" not in flags_of(shop, stopped)
    assert flags_of(shop, shop.run(uses("broken"), "No.")) == ["tool_error"]


def test_a_conversation_is_replayed_turn_by_turn(shop, greenroom):
    answers = (uses(LOOKUP), "Shall I refund it?", uses(refund()), "Refunded.", "Goodbye.")
    record(shop, *answers, input=None, turns=["It broke", "Yes", "Thanks"], history=HISTORY)
    first = replay(shop)
    said = greenroom("run", "support", "--after", first["id"])
    assert (said.stdout, "That was turn 2 of 3" in said.stderr) == ("Refunded.\n", True)
    offered = said.stderr.rpartition("$ ")[2]
    last = json.loads(greenroom.run_printed(f"{offered} --json").stdout)
    about = last["replay"]
    assert (last["answer"], about["turn"], about["differing"]) == ("Goodbye.", 3, [])
    assert (shop.provider.requests, (greenroom.folder / "ledger").exists()) == ([], False)

    other = greenroom.json("run", "support", "No", "--after", first["id"])
    assert "2:turn1 was sent other messages" in other["replay"]["differing"][0]
    assert "last turn" in greenroom("run", "support", "--after", last["id"], code=2).stderr
    refused = greenroom("run", "support", "--after", first["id"], "--live-tools", code=2)
    assert "no live tools" in refused.stderr
