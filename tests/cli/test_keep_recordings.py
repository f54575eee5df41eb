"""What `keep` records, and how it labels a case."""

import json
import subprocess
import sys

import pytest
import yaml

from tests.provider import Provider, Status, calls
from tests.studio.workshop import FILES
from tests.support import chat

REFUND = ("refund", {"order": "A-1", "amount": 40})
REFUNDS, DECLINES = "refunds", "declines"
pytestmark = pytest.mark.usefixtures("no_keys")


def keep(greenroom, job, *words):
    return greenroom.json("keep", job, "--yes", *words)


def texts(greenroom):
    return "".join(f.read_text() for f in greenroom.folder.glob("evals/*/*"))


def last_case(greenroom, kept):
    return yaml.safe_load((greenroom.folder / kept["files"][0]).read_text())[-1]


def test_the_recording_is_shown_first_and_has_the_cases_placeholders(greenroom):
    mail = ("send_mail", {"to": "pat@mail.test"}, "Sent to pat@mail.test, not sam@mail.test")
    greenroom.load(chat(mail, request="Write to pat@mail.test", id="j"))
    shown = greenroom("keep", "j", input="y\n").stdout
    (recording,) = greenroom.folder.glob("evals/cassettes/*")
    assert recording.read_text() in shown
    assert "Sent to user1@example.com, not user2@example.com" in shown
    assert "mail.test" not in texts(greenroom)
    greenroom("agent", "from-job", "j")
    assert greenroom.json("test")["passed"] == 1


@pytest.mark.parametrize(
    ("answer", "words", "why"),
    [
        ("Your key is sk-" + "a1B2c3D4" * 5, [], "hold a secret"),
        ("It was the Zanzibar lamp", ["--redact", "zanzibar"], "hold a value that you redacted"),
    ],
)
def test_a_recording_whose_answers_hold_a_secret_is_left_out(greenroom, answer, words, why):
    greenroom.load(chat(REFUND, answer=answer, id="j"))
    kept = keep(greenroom, "j", *words)
    assert kept["files"] == ["evals/cases/refund-j.yaml"]
    assert any(f"left out, because the model's answers {why}" in one for one in kept["notes"])
    assert not (greenroom.folder / "evals/cassettes").exists()


def test_redacting_later_reaches_the_recording_and_never_brings_a_value_back(greenroom):
    greenroom.load(chat((*REFUND, "The Zanzibar lamp, from Oslo"), id="j"))
    keep(greenroom, "j")
    assert keep(greenroom, "j", "--redact", "Zanzibar")["written"]
    refusal = greenroom("keep", "j", "--yes", "--redact", "Oslo", code=2).stderr
    assert "evals/cassettes/refund-j-turn-1.json" in refusal
    assert not keep(greenroom, "j")["written"]
    assert "Zanzibar" not in texts(greenroom)


def test_redacting_an_answer_later_removes_the_recording(greenroom):
    greenroom.load(chat(REFUND, answer="The Zanzibar lamp", id="j"))
    keep(greenroom, "j")
    keep(greenroom, "j", "--redact", "Zanzibar")
    assert "Zanzibar" not in texts(greenroom)


def test_a_failed_job_kept_as_recorded_expects_its_error(greenroom):
    greenroom.load(chat((*REFUND, "Error: no such order"), id="j", error="crashed"))
    greenroom("agent", "from-job", "j")
    checks = last_case(greenroom, keep(greenroom, "j", "--as-recorded"))["checks"]
    assert checks == [{"no_other_changes": True}, {"status": "failed"}, {"error": "crashed"}]
    assert greenroom.json("test")["passed"] == 1


def verified(greenroom, monkeypatch, runs, *words):
    """`runs` says what the scripted provider does in each."""
    greenroom.load(chat("get_order", REFUND, id="j"))
    greenroom("agent", "from-job", "j")
    firsts = {REFUNDS: calls(REFUND), DECLINES: "No."}
    waiting = [firsts.get(run, run) if isinstance(run, str) else run for run in runs]
    with Provider(lambda request: "Done." if request.results else waiting.pop(0)) as provider:
        for name, value in provider.environment.items():
            monkeypatch.setenv(name, value)
        kept = keep(greenroom, "j", *words)
    assert waiting == []
    return kept


BUG = ["--should-not-call", "refund"]


@pytest.mark.parametrize(
    ("runs", "words", "label", "said"),
    [
        ([REFUNDS] * 3, [], "regression", "3 of 3 live runs"),
        ([REFUNDS, DECLINES, REFUNDS], [], "flaky", "2 of 3 live runs"),
        ([DECLINES] * 3, [], "not reproduced", "refund was not called"),
        ([REFUNDS] * 3, BUG, "regression", "fails offline, as a kept bug should"),
        ([DECLINES] * 3, BUG, "not reproduced", "0 of 3 live runs"),
        ([REFUNDS] * 3, ["--should-call", "refund"], "regression", "3 of 3 live runs"),
        ([REFUNDS, REFUNDS, calls(("get_order", {"id": 2}))], [], "unverified", "no recorded"),
        ([Status(401)], [], "unverified", "No live run was made"),
        ([], ["--no-verify"], "unverified", ""),
    ],
)
def test_the_label_says_whether_live_runs_do_what_the_job_did(
    greenroom, monkeypatch, runs, words, label, said
):
    kept = verified(greenroom, monkeypatch, runs, *words)
    assert kept["label"] == label
    assert said in " ".join(kept["notes"])


@pytest.mark.slow
def test_with_no_agent_or_no_key_it_says_why_and_loads_no_sdk(greenroom):
    greenroom.load(chat(REFUND, id="a"), chat(REFUND, id="b"))
    assert "`greenroom agent from-job a` writes one" in keep(greenroom, "a")["notes"][-1]
    greenroom("agent", "from-job", "a")
    command = [sys.executable, "-X", "importtime", "-m", "greenroom", "keep", "b", "--yes"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "needs a key; set OPENAI_API_KEY" in done.stdout
    assert "pydantic_ai" not in done.stderr


@pytest.fixture
def shop(greenroom):
    ledger = f"LEDGER = {str(greenroom.folder / 'ledger')!r}\n"
    for name, text in FILES.items():
        greenroom.write(name, text + (ledger if name.endswith(".py") else ""))
    return greenroom


def run(shop, *words):
    return shop.json("run", *words, "--no-wait")["id"]


def waiting_for(shop):
    return shop.json("approval", "list")["approvals"][0]["id"]


def passes(shop, kept):
    assert len(kept["files"]) == 2
    (case,) = shop.json("test")["cases"]
    return (case["outcome"], case["notes"]) == ("passed", [])


def test_verifying_an_approved_refund_does_not_refund_again(shop):
    job = run(shop, "desk", "refund A-1")
    shop("approval", "approve", waiting_for(shop))
    kept = keep(shop, job)
    assert (kept["label"], passes(shop, kept)) == ("regression", True)
    assert (shop.folder / "ledger").read_text() == "A-1\n"
    shop.write("agents/desk.yaml", FILES["agents/desk.yaml"].replace("Refunded", "Paid"))
    assert shop.json("test", code=1)["cases"][0]["message"] == "the script differs"


def test_a_denial_is_scripted_and_is_no_success(shop):
    job = run(shop, "desk", "refund A-1")
    shop("approval", "deny", waiting_for(shop))
    kept = keep(shop, job, "--as-recorded")
    case = last_case(shop, kept)
    assert case["approvals"] == {"shop.refund": ["deny"]}
    assert case["checks"] == [{"calls": "shop.look"}, {"no_other_changes": True}]
    assert passes(shop, kept)


def test_a_denial_does_not_reach_a_call_that_nobody_was_asked_about(shop):
    pay = "  - {id: p%d, tool: shop.refund, with: {order: A-1, amount: %d}}\n"
    shop.write("flows/pay.yaml", "steps:\n" + pay % (1, 5) + pay % (2, 500))
    shop("policy", "allow", "shop.refund", "--when", "args.amount < 100")
    job = run(shop, "pay", "{}")
    shop("approval", "deny", waiting_for(shop))
    assert passes(shop, keep(shop, job, "--as-recorded"))


def test_a_call_that_still_waits_is_no_success(shop):
    kept = keep(shop, run(shop, "desk", "refund A-1"), "--as-recorded")
    checks = [{"calls": "shop.look"}, {"no_other_changes": True}, {"status": "waiting"}]
    assert (last_case(shop, kept)["checks"], passes(shop, kept)) == (checks, True)


def test_an_answer_to_a_question_is_scripted(shop):
    job = run(shop, "desk", "choose")
    shop("job", "answer", job, "teal")
    kept = keep(shop, job)
    assert last_case(shop, kept)["answers"] == {"greenroom.ask": ["teal"]}
    assert passes(shop, kept)


def test_what_the_tenant_withheld_does_not_make_it_stale(shop):
    shop("policy", "refuse", "shop.wipe")
    kept = keep(shop, run(shop, "desk", "tidy"), "--as-recorded")
    setups = json.loads((shop.folder / kept["files"][1]).read_text())["setups"]
    assert [(one["agent"], one.get("withheld")) for one in setups] == [
        ("desk", ["shop.wipe"]),
        ("clerk", None),
    ]
    assert passes(shop, kept)


def test_a_child_job_is_kept_by_itself(shop):
    job = run(shop, "desk", "tidy")
    steps = shop.json("job", "show", job)["steps"]
    kept = keep(shop, next(step["child"] for step in steps if step["kind"] == "child"))
    assert (last_case(shop, kept)["agent"], passes(shop, kept)) == ("clerk", True)


def test_a_flow_keeps_its_input_as_a_value_and_its_steps(shop):
    steps = "steps:\n  - {id: pay, tool: shop.refund, with: {order: '${input.id}', amount: 5}}\n"
    shop.write("flows/pay.yaml", steps)
    job = run(shop, "pay", '{"id": "A-7"}')
    shop("approval", "approve", waiting_for(shop))
    kept = keep(shop, job)
    case = last_case(shop, kept)
    assert (case["flow"], case["input"], "agent" in case) == ("pay", {"id": "A-7"}, False)
    assert (kept["files"][1].startswith("evals/steps/"), passes(shop, kept)) == (True, True)
    assert (shop.folder / "ledger").read_text() == "A-7\n"


def test_the_runtimes_own_messages_start_no_turn(greenroom, monkeypatch):
    greenroom.write("agents/a.yaml", "model: openai-chat:m\noutput: {type: object}\n")
    with Provider(["Not JSON.", "{}"]) as provider:
        for name, value in provider.environment.items():
            monkeypatch.setenv(name, value)
        job = greenroom.json("run", "a", "Count them")["id"]
    assert "has 1 turn" in greenroom("keep", job, "--turn", "2", code=2).stderr
    assert passes(greenroom, keep(greenroom, job, "--no-verify"))
