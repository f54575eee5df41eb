"""The policy and approvals, on jobs that run."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from greenroom.app.context import Context
from greenroom.core.durations import HOUR
from tests.command import EXECUTABLE
from tests.runtime.shop import TOOLS, refund, uses


@pytest.fixture
def later(monkeypatch):
    real = Context.now
    return lambda hours: monkeypatch.setattr(
        Context, "now", lambda self: real(self) + int(hours * HOUR)
    )


def hours_of(approval):
    created, deadline = (
        datetime.fromisoformat(approval[key]) for key in ("created_at", "deadline")
    )
    return (deadline - created).total_seconds() / 3600


def test_a_refusal_goes_back_with_its_reason_and_what_is_always_refused_is_not_offered(
    shop, greenroom
):
    greenroom("policy", "refuse", "shop.mail", "--id", "no-mail", "--reason", "mail is off")
    greenroom("policy", "refuse", "shop.note", "--when", "args.text == 'x'")
    greenroom("policy", "refuse", "*", "--class", "destructive")
    greenroom("policy", "ask", "shop.lookup", "--shadow", "--id", "watch")
    done = shop.run(uses(("mail", {"to": "a"}), ("lookup", {"order": "A"})), "I may not.")
    offered = shop.provider.requests[0].tools
    assert ["shop__" + name in offered for name in ("mail", "refund", "note")] == [
        False,
        False,
        True,
    ]
    assert "the tool policy refused the call (no-mail): mail is off" in shop.told[0]
    assert [step["gated"] for step in done["steps"][1:3]] == [
        {"decision": "deny", "policy": 4, "rule": "no-mail", "ran": False},
        {"decision": "allow", "policy": 4, "would_have": [{"rule": "watch", "decision": "ask"}]},
    ]
    promoted = greenroom.json("policy", "backtest", "--promote", "watch")
    assert ([one["function"] for one in promoted["changed"]], shop.ledger) == (["shop.lookup"], [])


def test_parallel_calls_are_decided_in_order_each_counting_those_before(shop, greenroom):
    greenroom("policy", "refuse", "shop.note", "--after", "shop.note")
    shop.run(
        uses(
            *[("note", {"text": text}) for text in "ab"],
            ("mail", {"to": "1"}),
            ("page", {"url": "x"}),
            ("mail", {"to": "2"}),
        )
    )
    assert sorted(shop.ledger) == ["mail 1", "note a"]
    assert [one["args"] for one in shop.pending] == [{"to": "2"}]


def test_an_approval_runs_its_call_once_and_the_next_one_asks_again(shop, greenroom):
    greenroom("policy", "refuse", "shop.refund", "--after", "shop.refund", "--after", "shop.refund")
    waiting = shop.run(uses(refund()), uses(refund()), "Done.")
    (first,) = shop.pending
    assert (waiting["status"], first["job"], first["function"], shop.ledger) == (
        "waiting",
        waiting["id"],
        "shop.refund",
        [],
    )
    assert shop.answer("approve")["job_status"] == "waiting"
    assert "approved by owner already" in greenroom("approval", "deny", first["id"], code=2).stderr
    assert shop.answer("deny", "--note", "once is enough")["answer"] == "Done."
    assert (shop.ledger, len(shop.provider.requests)) == (["refund 50"], 3)
    assert "the call did not run: a person denied it: once is enough" in shop.told[1]


def test_a_newer_refusal_wins_over_an_approval(shop, greenroom):
    shop.run(uses(refund()), "I may not.")
    greenroom("policy", "refuse", "shop.refund", "--id", "frozen")
    assert (shop.answer("approve")["job_status"], shop.ledger) == ("completed", [])
    assert "(frozen)" in shop.told[0]
    assert greenroom.json("policy", "backtest")["self_check"] == 1


@pytest.mark.slow
def test_a_rule_that_is_saved_while_a_job_runs_decides_its_next_call(shop, greenroom):
    def model(request):
        if request.number == 1:
            subprocess.run(
                [EXECUTABLE, "policy", "refuse", "shop.note"], check=True, capture_output=True
            )
        return uses(("note", {"text": "a"})) if request.number == 1 else "I may not."

    shop.provider.answers = model
    assert greenroom.json("run", "support", "Note it")["status"] == "completed"
    assert shop.ledger == []


def test_a_cancellation_wins_over_an_approval(shop, greenroom):
    waiting = shop.run_flow(refund())
    (approval,) = shop.pending
    assert greenroom.json("job", "cancel", waiting["id"])["status"] == "cancelled"
    assert "withdrawn" in greenroom("approval", "approve", approval["id"], code=2).stderr
    assert (shop.job(waiting)["status"], shop.pending, shop.ledger) == ("cancelled", [], [])
    assert "has ended" in greenroom("job", "cancel", waiting["id"], code=2).stderr


def test_it_climbs_the_ladder_and_is_denied_at_its_deadline(shop, greenroom, later):
    shop.agent(owner="team:payments")
    greenroom(
        "policy",
        "ask",
        "shop.refund",
        "--deadline",
        "10h",
        "--escalation",
        "0.5:owner,0.9:role:admin",
    )
    waiting = shop.run(uses(refund()), "Nobody said yes.")
    climbed = []
    for hours in (4, 6, 9.5):
        later(hours)
        climbed.append(shop.pending[0]["escalated_to"])
    assert climbed == [[], ["team:payments"], ["team:payments", "role:admin"]]
    approval = shop.pending[0]["id"]
    later(10.1)
    assert "denied at its deadline" in greenroom("approval", "approve", approval, code=2).stderr
    (resumed,) = greenroom.json("job", "resume")["jobs"]
    assert (resumed["id"], resumed["answer"], shop.ledger) == (
        waiting["id"],
        "Nobody said yes.",
        [],
    )
    actions = [
        one["action"] for one in greenroom.json("audit", "list", "--action", "approval")["entries"]
    ]
    assert actions == ["approval.ask", "approval.escalate", "approval.escalate", "approval.expire"]


def test_the_deadline_is_the_rules_else_the_tools_else_the_agents_else_the_tenants(shop, greenroom):
    def deadline():
        shop.run(uses(refund()))
        return hours_of(shop.pending[-1])

    found = [deadline()]
    greenroom("policy", "set", "--approval-deadline", "8h")
    found.append(deadline())
    shop.agent(approval={"deadline": "6h"})
    found.append(deadline())
    greenroom.write(
        "tools.yaml", TOOLS.replace("destructive}", "destructive, approval: {deadline: 4h}}")
    )
    found.append(deadline())
    greenroom("policy", "ask", "shop.refund", "--when", "args.amount > 1", "--id", "big")
    greenroom("policy", "ask", "shop.ref*", "--deadline", "2h")
    assert ([*found, deadline()], shop.pending[-1]["rule"]) == ([24, 8, 6, 4, 2], "big")


def test_a_typed_confirmation_must_be_the_arguments_value(shop, greenroom):
    greenroom("policy", "ask", "shop.refund", "--confirm", "amount")
    shop.run_flow(refund(42.5))
    approving = ("approval", "approve", shop.pending[0]["id"])
    for wrong in ((), ("--confirm", "42"), ("--confirm", "NaN"), ("--confirm", "sNaN")):
        assert "42.5" not in greenroom(*approving, *wrong, code=2).stderr
    greenroom(*approving, "--confirm", "42.50")
    assert shop.ledger == ["refund 42.5"]


def test_every_ask_rule_that_applies_narrows_who_may_approve(shop, greenroom, tokens, monkeypatch):
    greenroom("team", "add", "finance", "operator", "admin", "chief")
    greenroom("policy", "ask", "shop.refund", "--decider", "team:finance")
    greenroom(
        "policy",
        "ask",
        "shop.*",
        "--when",
        "args.amount > 10",
        "--decider",
        "admins",
        "--not-starter",
    )
    greenroom("policy", "ask", "*", "--when", "args.amount > 99", "--decider", "user:nobody")
    monkeypatch.setenv("GREENROOM_TOKEN", tokens["chief"])
    shop.run_flow(refund())
    approving = ("approval", "approve", shop.pending[0]["id"])
    refusals = {
        "viewer": "operator role",
        "keeper": "only team:finance",
        "operator": "only admins",
        "chief": "started the job",
    }
    for name, said in refusals.items():
        monkeypatch.setenv("GREENROOM_TOKEN", tokens[name])
        assert said in greenroom(*approving, code=2).stderr
    monkeypatch.setenv("GREENROOM_TOKEN", tokens["admin"])
    assert shop.pending[0]["args"] is None
    done = greenroom.json(*approving)
    assert (done["job_status"], done["answer"], shop.ledger) == ("completed", None, ["refund 50"])


@pytest.mark.slow
def test_two_answers_at_once_give_one_outcome(shop, greenroom):
    waiting = shop.run_flow(refund())
    approval = shop.pending[0]["id"]

    def answer(verb):
        return verb, subprocess.run(
            [EXECUTABLE, "approval", verb, approval], capture_output=True
        ).returncode

    with ThreadPoolExecutor() as pool:
        codes = list(pool.map(answer, ("approve", "deny", "approve")))
    (winner,) = [verb for verb, code in codes if code == 0]
    expected = ("completed", ["refund 50"]) if winner == "approve" else ("failed", [])
    assert (shop.job(waiting)["status"], shop.ledger) == expected


def test_after_a_time_out_a_declared_read_is_repeated(shop):
    done = shop.run(uses("slow_read"), "It hangs.")
    assert (done["status"], shop.ledger, "no result came in 2 tries" in shop.told[0]) == (
        "completed",
        ["slow_read"] * 2,
        True,
    )


@pytest.mark.parametrize(
    "stated", ["{class: write, timeout: 0.2s}", "{class: read, guessed: true, timeout: 0.2s}"]
)
def test_after_a_time_out_any_other_call_is_put_to_a_person(shop, greenroom, stated):
    greenroom.write("tools.yaml", TOOLS.replace("{class: write, timeout: 0.2s}", stated))
    waiting = shop.run_flow({"tool": "shop.slow_write", "retry": 3})
    assert ([one["kind"] for one in shop.pending], shop.ledger) == (["repeat"], ["slow_write"])
    shop.answer("approve")
    done = greenroom.json("job", "answer", waiting["id"], '{"id": 7}')
    assert (done["answer"], shop.ledger) == ({"id": 7}, ["slow_write"] * 2)


def test_a_waiting_job_keeps_the_files_that_it_began_with(shop, greenroom):
    shop.run_flow(refund(), ("note", {"text": "old"}))
    greenroom.write("shop.py", "def refund(amount): raise SystemExit('new code')")
    greenroom.write("flows/flow.yaml", "steps: [")
    assert (shop.answer("approve")["job_status"], shop.ledger) == (
        "completed",
        ["refund 50", "note old"],
    )


def test_a_command_is_destructive_until_it_is_declared(shop, greenroom):
    step = {"command": ["echo", "$HOME; id"]}
    shop.run_flow(step)
    assert [(one["function"], one["args"]) for one in shop.pending] == [
        ("command.echo", {"argv": step["command"]})
    ]
    greenroom.write("tools.yaml", TOOLS + "  command.echo: {class: read}\n")
    assert shop.run_flow(step)["answer"]["stdout"] == "$HOME; id\n"
    greenroom("policy", "refuse", "*", "--kind", "command")
    assert "refused" in shop.run_flow(step, code=1)["error"]


def test_a_job_that_its_own_policy_no_longer_reproduces_is_left_out_of_a_backtest(shop, greenroom):
    shop.run_flow(("note", {"text": "a"}))
    shop.run_flow(("lookup", {"order": "a"}))
    shop.run_flow(refund())
    greenroom.write(
        "tools.yaml", TOOLS.replace("note: {class: write}", "note: {class: destructive}")
    )
    report = greenroom.json("policy", "backtest")
    reasons = {one["why"]: one["jobs"] for one in report["left_out_reasons"]}
    assert (report["jobs"], report["self_check"], reasons) == (
        1,
        0.5,
        {"not_reproduced": 1, "unfinished": 1},
    )


def test_erasing_a_waiting_job_leaves_nothing_of_it(shop, greenroom):
    shop.run(
        uses(("refund", {"amount": 5, "to": "quince"})),
        options=("--subject", "ann"),
        request="quince",
    )
    assert "quince" not in greenroom("audit", "export").stdout
    greenroom("job", "erase", "--subject", "ann", "--yes")
    files = (greenroom.folder / ".greenroom").glob("default.db*")
    assert (shop.pending, [b"quince" in file.read_bytes() for file in files]) == ([], [False])


def test_a_job_past_the_limit_on_steps_fails_and_names_it(shop, monkeypatch):
    monkeypatch.setenv("GREENROOM_MAX_STEPS", "2")
    done = shop.run_flow(*[("note", {"text": text}) for text in "abc"], code=1)
    assert ("GREENROOM_MAX_STEPS" in done["error"], shop.ledger) == (True, ["note a", "note b"])


def test_a_retry_never_asks_again_after_a_no(shop):
    shop.flow(refund(), name="inner")
    shop.run_flow({"flow": "inner", "retry": {"attempts": 3, "backoff": "0.01s"}})
    assert (shop.answer("deny")["job_status"], shop.pending) == ("failed", [])


def test_a_call_that_may_have_run_is_not_made_again_unasked(shop):
    shop.run(uses("slow_write"), uses("slow_write"), "I gave up.")
    assert shop.answer("deny")["job_status"] == "waiting"
    assert ["same call" in one["prompt"] for one in shop.pending] == [True]
    assert (shop.answer("deny")["answer"], shop.ledger) == ("I gave up.", ["slow_write"])


def test_a_starter_reads_a_question_and_no_one_else_without_content(
    shop, greenroom, tokens, monkeypatch
):
    monkeypatch.setenv("GREENROOM_TOKEN", tokens["operator"])
    shop.run_flow({"question": "Which?", "schema": {"enum": ["quince"]}})
    assert shop.pending[0]["prompt"] == "Which?"
    monkeypatch.setenv("GREENROOM_TOKEN", tokens["admin"])
    said = greenroom("job", "answer", shop.pending[0]["id"], "pear", code=2).stderr
    assert (shop.pending[0]["prompt"], "quince" in said) == (None, False)
