"""Recording cases and replaying them, through the real SDKs and a scripted provider."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.connectors import mcp_server
from tests.provider import KEY, Status
from tests.runtime.shop import CODE, TOOLS, refund, uses

LOOKUP = ("lookup", {"order": "A-1"})
REFUNDS = {"calls": "shop.refund", "with": {"amount": 50}, "times": 1}
CASSETTE = Path("evals/cassettes/case-0.json")


def record(shop, *answers, checks=(REFUNDS,), code=0, **case):
    shop.greenroom.cases({"input": "Refund me", "checks": checks, **case})
    shop.provider.answers += answers or (uses(LOOKUP), uses(refund()), "Refunded.")
    return shop.greenroom.json("test", "--record", code=code)["cases"][0]


def replayed(greenroom, *options, code=0):
    (case,) = greenroom.json("test", *options, code=code)["cases"]
    return case


def test_a_replay_passes_with_no_provider_no_cost_and_no_second_refund(shop, greenroom):
    recorded = record(shop)
    assert (recorded["outcome"], recorded["recording"], recorded["cost"] > 0) == (
        "passed",
        str(CASSETTE),
        True,
    )
    result = greenroom.json("test")
    (case,) = result["cases"]
    assert [result[key] for key in ("passed", "failed", "errored", "stale", "cost")] == [
        1,
        0,
        0,
        0,
        0,
    ]
    assert (case["path"], case["notes"]) == (["shop.lookup", "shop.refund"], [])
    assert (shop.ledger, len(shop.provider.requests)) == (["refund 50"], 3)
    assert greenroom.json("job", "list")["total"] == 0


@pytest.mark.slow
def test_a_replay_opens_no_socket_and_loads_no_sdk(shop):
    record(shop)
    watching = """
import socket, sys
def watch(event, args):
    is_network = event == "socket.__new__" and args[1] in (socket.AF_INET, socket.AF_INET6)
    if is_network or event in ("socket.connect", "socket.bind", "socket.getaddrinfo"):
        print("network:", event)
    if event == "import" and args[0] in ("openai", "anthropic", "pydantic_ai", "httpx2", "mcp"):
        print("network:", args[0])
sys.addaudithook(watch)
from greenroom.cli.main import main
main()
"""

    def watched(*words):
        return subprocess.run(
            [sys.executable, "-c", watching, *words], capture_output=True, text=True
        ).stdout

    replay = watched("test")
    assert ("1 passed" in replay, "network:" in replay) == (True, False)
    assert "network: socket.connect" in watched("test", "--live")


def test_recording_again_gives_the_same_file(shop):
    record(shop)
    first = CASSETTE.read_text()
    record(shop)
    assert CASSETTE.read_text() == first


def with_instructions(text, **more):
    return lambda shop: shop.agent(instructions=text, **more)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (with_instructions("Be kind."), "- Never refund twice."),
        (
            with_instructions("Be kind. Never refund twice.", model="openai-chat:gpt-5"),
            "was openai-chat:gpt-4o and is",
        ),
        (
            with_instructions("Be kind. Never refund twice.", tools=["shop.l*", "shop.r*"]),
            "shop.mail and 4 more are no longer offered",
        ),
        (
            lambda shop: shop.greenroom.write("shop.py", CODE.replace("Finds an", "Seeks an")),
            "+ Seeks an order.",
        ),
        (
            lambda shop: shop.greenroom.write("shop.py", CODE + "def new(): pass"),
            "shop.new is offered now",
        ),
    ],
)
def test_a_recording_made_under_other_instructions_tools_or_model_is_stale(
    shop, greenroom, change, said
):
    shop.agent(instructions="Be kind. Never refund twice.")
    record(shop)
    change(shop)
    assert said in greenroom("test", code=1).stdout
    stale = replayed(greenroom, "--allow-stale")
    assert (stale["outcome"], stale["fix"]) == ("stale", "greenroom test --record case-0")
    shop.provider.answers += [uses(refund()), "Refunded."]
    greenroom.run_printed(stale["fix"])
    assert replayed(greenroom)["outcome"] == "passed"


def test_a_volatile_part_may_change_and_nothing_else(shop, greenroom):
    shop.agent(instructions="Today is 2026-01-02. Be kind.")
    record(shop)
    dates = {"volatile": [r"\d{4}-\d\d-\d\d"]}
    shop.agent(instructions="Today is 2027-03-04. Be kind.", **dates)
    assert replayed(greenroom)["outcome"] == "passed"
    shop.agent(instructions="Today is 2027-03-04. Be rude.", **dates)
    assert replayed(greenroom, code=1)["diff"] == ["- Be kind.", "+ Be rude."]


def test_only_the_cases_that_need_it_are_recorded_again(shop, greenroom):
    record(shop)
    greenroom.cases(*[{"input": "Refund me", "checks": [REFUNDS]}] * 3)
    first, *missing = greenroom.json("test", code=1)["cases"]
    assert [one["outcome"] for one in missing] == ["errored"] * 2
    shop.provider.answers = lambda request: "Done." if request.results else uses(refund())
    assert "3 passed" in greenroom.run_printed(missing[0]["fix"]).stdout
    assert (first["fix"], shop.ledger) == (None, ["refund 50"] * 3)


def test_a_call_that_differs_is_named_and_one_past_the_end_fails(shop, greenroom):
    record(shop)
    greenroom.cases({"input": "Another request", "checks": [REFUNDS]})
    assert replayed(greenroom)["notes"] == [
        "The model's call turn1 was sent other messages than were recorded."
    ]
    greenroom.cases({"turns": ["Refund me", "Thanks"], "checks": [REFUNDS, {"status": "failed"}]})
    case = replayed(greenroom, code=1)
    assert (case["outcome"], case["message"]) == (
        "failed",
        "the model's call 2:turn1 is past the end of the recording",
    )


def test_identical_polls_replay_in_order_and_parallel_calls_each_get_their_own(shop, greenroom):
    more = "\nstates = iter(['pending', 'done'])\ndef poll(): return next(states)\n"
    more += "def nap(s: float):\n    time.sleep(s)\n    return s\n"
    greenroom.write("shop.py", CODE + more)
    order = {"calls_in_order": ["shop.poll", "shop.poll", "shop.nap", "shop.nap"]}
    naps = uses(("nap", {"s": 0.2}), ("nap", {"s": 0.0}))
    record(shop, uses("poll"), uses("poll"), naps, "Done.", checks=[order])
    results = [one["result"] for one in json.loads(CASSETTE.read_text())["results"]]
    assert results == ["pending", "done", "0.2", "0.0"]
    assert replayed(greenroom)["notes"] == []  # the model was sent each result in its own place


def test_child_jobs_and_turns_replay_and_a_childs_instructions_count(shop, greenroom):
    shop.agent("clerk")
    shop.agent(agents=["clerk"], tools=[])
    hand_over = uses(("greenroom__agent__clerk", {"input": "Refund"}))
    turns = {"agent": "support", "input": None, "turns": ["Hello", "Refund me"]}
    record(
        shop,
        "Hello.",
        hand_over,
        uses(refund()),
        "I did.",
        "Refunded.",
        checks=[REFUNDS, {"equals": "Refunded."}],
        **turns,
    )
    assert replayed(greenroom)["outcome"] == "passed"
    shop.agent("clerk", instructions="Be rude.")
    assert replayed(greenroom, code=1)["message"] == "in clerk, the instructions differ"


def test_no_key_and_no_customers_detail_reaches_a_file_and_it_still_replays(
    shop, greenroom, monkeypatch
):
    monkeypatch.setenv("SHOP_TOKEN", token := "zq81-unshaped-4471")
    leaky = "\ndef me(): return {'email': 'ann@' + 'corp.test', 'echo': os.environ['SHOP_TOKEN']}\n"
    greenroom.write("shop.py", CODE + leaky)
    mails = uses(("mail", {"to": "ann@corp.test"}), ("mail", {"to": "bob@corp.test"}))
    checks = [
        {"calls": "shop.mail", "times": 2},
        {"calls": "shop.mail", "with": {"to": "bob@corp.test"}},
    ]
    for _ in range(2):
        record(shop, uses("me"), mails, f"My key is {KEY}.", checks=checks)
        files = [file for file in Path().rglob("*") if file.is_file() and file.name != "ledger"]
        texts = [file.read_text(errors="replace") for file in files]
        assert [
            one for one in (KEY, token, "ann@corp.test") if any(one in text for text in texts)
        ] == []
    assert replayed(greenroom)["notes"] == []
    shop.provider.answers += [f"My key is {KEY}."]
    greenroom.cases({"input": "Hi", "checks": [{"equals": "No."}]})
    assert KEY not in greenroom("test", "--live", code=1).output


@pytest.mark.parametrize(
    ("harm", "options", "said"),
    [
        (lambda _: CASSETTE.unlink(), [], "it has no recording"),
        (lambda _: CASSETTE.write_text("{\n<<<<<<< HEAD\n"), [], "merge conflict"),
        (lambda _: CASSETTE.write_text('{"format": 9, "new": 1}'), [], "upgrade Greenroom"),
        (lambda _: Path("shop.py").unlink(), [], "there is no file 'shop.py'"),
        (lambda _: Path("shop.py").write_text("import nowhere"), [], "nowhere"),
        (
            lambda env: [env.delenv(f"OPENAI_{n}") for n in ("API_KEY", "BASE_URL")],
            ["--live"],
            "OPENAI_API_KEY",
        ),
        (
            lambda env: [env.delenv(f"OPENAI_{n}") for n in ("API_KEY", "BASE_URL")],
            ["--record"],
            "OPENAI_API_KEY",
        ),
    ],
)
def test_what_is_missing_is_an_error_and_never_a_failure(
    shop, greenroom, monkeypatch, harm, options, said
):
    record(shop)
    harm(monkeypatch)
    case = replayed(greenroom, *options, code=2)
    assert (case["outcome"], said in case["message"]) == ("errored", True), case


def test_a_providers_failure_leaves_the_old_recording(shop):
    record(shop)
    before = CASSETTE.read_text()
    assert record(shop, Status(400), code=2)["outcome"] == "errored"
    assert CASSETTE.read_text() == before


def test_a_case_without_checks_is_reported_and_never_passed(shop, greenroom):
    greenroom.cases({"input": "Hi"})
    assert replayed(greenroom, code=1)["outcome"] == "not_measured"
    assert "there are no cases" in greenroom("test", "--plugin", "evals", code=2).stderr


def test_live_runs_show_each_cases_rate_and_run_no_changing_tool(shop, greenroom):
    greenroom.cases(*({"input": text, "checks": [REFUNDS]} for text in ("mostly", "never")))
    willing = iter([True] * 8 + [False] * 2)

    def model(request):
        return (
            uses(refund())
            if not request.results and request.said == ["mostly"] and next(willing)
            else "No."
        )

    shop.provider.answers = model
    result = greenroom.json("test", "--live", "--repeat", 10, code=1)
    assert [(c["outcome"], c["passes"], c["runs"]) for c in result["cases"]] == [
        ("failed", 8, 10),
        ("failed", 0, 10),
    ]
    assert (result["pass_k"][:2], result["pass_k"][-1]) == (pytest.approx([0.4, 28 / 45 / 2]), 0)
    assert (shop.ledger, "attempted, and not run" in result["cases"][0]["notes"][0]) == ([], True)
    willing = iter([True] * 8 + [False] * 2)
    assert (
        "8 of 10"
        in greenroom("test", "case-0", "--live", "--repeat", 10, "--min-pass-rate", 80).stdout
    )


def test_a_trial_matches_results_by_arguments_and_does_not_guess_a_read(shop, greenroom):
    record(shop)
    shop.provider.answers += [uses(refund(), LOOKUP, LOOKUP), "Refunded."]
    assert replayed(greenroom, "--live", "--no-live-tools")["outcome"] == "passed"
    assert shop.told == ['{"refunded":50.0}', *['{"order":"A-1","total":42.5}'] * 2]
    other = uses(("lookup", {"order": "B"}), refund())
    shop.provider.answers += [other]
    assert replayed(greenroom, "--live", "--no-live-tools", code=1)["outcome"] == "not_measured"
    shop.provider.answers += [other, "Refunded."]
    assert (replayed(greenroom, "--live")["outcome"], shop.ledger) == ("passed", ["refund 50"])


def test_live_tools_are_a_choice_and_obey_the_tenants_refusal(shop, greenroom):
    record(shop)
    assert (replayed(greenroom, "--live-tools")["outcome"], shop.ledger) == (
        "passed",
        ["refund 50"] * 2,
    )
    greenroom("policy", "refuse", "shop.refund", "--id", "frozen")
    assert replayed(greenroom)["outcome"] == "passed"
    assert (
        "(frozen)" in replayed(greenroom, "--live-tools", code=2)["message"],
        len(shop.ledger),
    ) == (True, 2)


def test_the_budget_stops_live_runs(shop, greenroom):
    shop.agent(price={"input": 10_000, "output": 0})
    greenroom.cases(*[{"input": "Hi", "checks": [{"contains": "Hello"}]}] * 4)
    shop.provider.answers = lambda _: "Hello."
    result = greenroom.json("test", "--live", "--budget", 1.5, "--concurrency", 1, code=1)
    assert (result["passed"], result["not_measured"], result["cost"]) == (2, 2, 2)


def test_a_case_scripts_tools_approvals_and_answers_under_the_plugins_own_policy(shop, greenroom):
    greenroom.write("evals/policy.yaml", "rules: [{id: notes, match: shop.note, action: ask}]")
    steps = [
        {"id": "why", "question": "Why?"},
        {
            "id": "order",
            "tool": "shop.lookup",
            "with": {"order": "${steps.why}"},
            "retry": {"backoff": "1h"},
        },
        {"id": "note", "tool": "shop.note", "with": {"text": "a"}, "on_error": "continue"},
    ]
    shop.flow(*steps, result="${steps.order.total}")
    results = [{"with": {"order": "B"}, "result": 0}, {"error": "busy"}, {"result": {"total": 7}}]
    checks = [{"equals": 7}, {"decision": "ask", "rule": "notes"}, {"no_other_changes": True}]
    case = {
        "flow": "flow",
        "tools": {"shop.lookup": results},
        "approvals": {"shop.*": "deny"},
        "checks": checks,
    }
    greenroom.cases(case | {"answers": {"why": "A"}})
    assert replayed(greenroom)["path"] == ["shop.lookup", "shop.lookup", "shop.note"]
    greenroom.cases(case)
    assert "script it under `answers`" in replayed(greenroom, code=2)["message"]


def test_a_flows_expressions_run_on_its_recorded_steps(shop, greenroom):
    def write_flow(limit):
        amount = {"amount": "${steps.s0.total}"}
        shop.flow(
            LOOKUP,
            {"if": f"steps.s0.total < {limit}", "tool": "shop.refund", "with": amount},
            {"agent": "support", "with": "Write"},
        )

    write_flow(100)
    recorded = record(
        shop,
        "Dear you",
        flow="flow",
        input={},
        checks=[{"calls": "shop.refund"}, {"equals": "Dear you"}],
    )
    assert (recorded["recording"], replayed(greenroom)["outcome"]) == (
        "evals/steps/case-0.json",
        "passed",
    )
    write_flow(10)
    assert (replayed(greenroom, code=1)["outcome"], shop.ledger) == ("failed", ["refund 42.5"])


def test_a_rubrics_verdict_is_recorded_and_python_checks_run(shop, greenroom):
    greenroom.write("evals/checks.py", "def short(job): assert len(job['answer']) < 20")
    checks = [{"rubric": "It is polite"}, {"python": "evals/checks.py:short"}]
    record(shop, "Dear you", '{"reason": "It says dear.", "passed": true}', checks=checks)
    assert (replayed(greenroom)["outcome"], len(shop.provider.requests)) == ("passed", 2)
    greenroom.cases({"input": "Another request", "checks": checks})
    assert replayed(greenroom, code=1)["outcome"] == "stale"
    greenroom.cases({"input": "Refund me", "checks": [{"rubric": "It is rude"}]})
    assert replayed(greenroom, code=2)["needs_recording"]


@pytest.mark.slow
def test_a_replay_does_not_start_an_mcp_server(shop, greenroom):
    def use_server(*command):
        greenroom.write(
            "tools.yaml", json.dumps({"sources": {"shop": {"mcp": {"command": command}}}})
        )

    use_server(*mcp_server.COMMAND)
    shop.agent(tools=["shop.lookup"])
    record(
        shop, uses(LOOKUP), "Found.", checks=[{"calls": "shop.lookup"}, {"no_other_changes": True}]
    )
    use_server("no-such-program")
    assert replayed(greenroom)["outcome"] == "passed"
    shop.agent(tools=["shop.lookup", "shop.t*"])
    assert "shop.tag, shop.text are offered now" in replayed(greenroom, code=1)["message"]


def test_testing_needs_an_admin_and_is_audited(shop, greenroom, tokens, monkeypatch):
    record(shop)
    greenroom("test")
    assert greenroom.json("audit", "list", "--action", "run.replay")["total"] == 1
    monkeypatch.setenv("GREENROOM_TOKEN", tokens["keeper"])
    assert "the admin role" in greenroom("test", code=2).stderr


def test_cases_are_chosen_by_id_pattern_or_file(shop, greenroom):
    greenroom.cases(*[{"input": "Hi"}] * 2)
    greenroom.write("evals/cases/more/x.yaml", "id: other")
    chosen = [
        [c["id"] for c in greenroom.json("test", name, code=1)["cases"]]
        for name in ("case-1", "case-*", "evals/cases/more/")
    ]
    assert chosen == [["case-1"], ["case-0", "case-1"], ["other"]]
    assert "did you mean 'other'" in greenroom("test", "othr", code=2).stderr


def test_a_call_that_was_denied_fails_the_case_once_it_gets_through(shop, greenroom):
    unchanged = {"checks": [{"no_other_changes": True}], "approvals": {"shop.refund": "deny"}}
    record(shop, uses(refund()), "I may not.", **unchanged)
    assert replayed(greenroom)["notes"] == []
    greenroom.write("tools.yaml", TOOLS.replace("{class: destructive}", "{class: write}"))
    assert replayed(greenroom, code=1)["outcome"] == "failed"


def test_a_hook_that_fails_is_an_error(shop, greenroom):
    greenroom.write("hooks.py", "def check(call): pass")
    shop.agent(hooks={"before": ["hooks.py:check"]})
    record(shop)
    greenroom.write("hooks.py", "import nowhere\ndef check(call): pass")
    assert "nowhere" in replayed(greenroom, code=2)["message"]


def test_what_is_no_longer_done_is_named_and_is_stale_when_strict(shop, greenroom):
    shop.flow({"approval": "May I?"}, refund())
    record(shop, flow="flow", input={})
    shop.flow({"value": 1}, refund())
    assert replayed(greenroom)["notes"] == ["Recorded, and no longer done: asking about s0."]
    assert replayed(greenroom, "--strict", code=1)["outcome"] == "stale"


@pytest.mark.parametrize(
    "slip",
    [
        {"checks": [{"never_calls": "shop.refnd"}]},
        {"checks": [{"never_calls": "shop.refund", "with": {"amout": 50}}]},
        {"approvals": {"shop.refnd": "deny"}},
    ],
)
def test_a_misspelt_name_that_could_never_apply_is_an_error(shop, greenroom, slip):
    record(shop, checks=[REFUNDS, {"never_calls": "shippo.create_label"}])
    greenroom.cases({"input": "Refund me", "checks": [REFUNDS], **slip})
    assert "did you mean" in replayed(greenroom, code=2)["message"]


def test_a_changed_setting_is_stale(shop, greenroom):
    record(shop)
    shop.agent(settings={"max_tokens": 1, "retries": 0})
    assert '{"max_tokens": 1}' in replayed(greenroom, code=1)["message"]


def test_a_live_failure_quotes_no_password_and_no_customer(shop, greenroom, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", "correcthorse")
    failed = record(shop, "Ask ann@corp.test for correcthorse", checks=[{"equals": "No."}], code=1)
    said = str(failed) + CASSETTE.read_text()
    assert ("Ask user1@" in str(failed), "corp.test" in said, "correcthorse" in said) == (
        True,
        False,
        False,
    )
