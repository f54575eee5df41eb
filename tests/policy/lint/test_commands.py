"""The lint through the command line: each printed fix runs, and ends its warning."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from greenroom.app.context import Context
from greenroom.core.durations import DAY
from greenroom.store import past_jobs
from tests.command import EXECUTABLE
from tests.policy.lint.linting import rule, takes
from tests.support import chat

TOOLS = {
    "pay": takes("note", amount={"type": "number"}),
    "refund": takes(amount={"type": ["number", "string"]}),
    "close": takes("account"),
}


@pytest.fixture
def bank(greenroom):
    listing = [{"name": name, "parameters": schema} for name, schema in TOOLS.items()]
    greenroom.write("bank.json", json.dumps(listing))
    greenroom.write("tools.yaml", "sources:\n  bank: {listing: bank.json}\n")
    return greenroom


@pytest.fixture(params=["saved", "draft"])
def given(request, bank):
    """Takes rules, and gives the options by which a command reads them."""

    def write(*rules):
        numbered = [{"id": f"r{place}", **one} for place, one in enumerate(rules)]
        draft = bank.write("my draft.yaml", json.dumps({"rules": numbered}))
        if request.param == "draft":
            return "--policy", draft
        bank("policy", "apply", "-f", draft)
        return ()

    return write


def warnings(greenroom, *options):
    return greenroom.json("policy", "lint", *options)["warnings"]


def decision(greenroom, arguments, *options):
    words = "policy", "check", "bank.pay", "--args", json.dumps(arguments), *options
    return greenroom.json(*words)["decision"]


def test_the_worked_example_gives_the_warnings_that_its_ids_name(greenroom, shared):
    worked = shared / "worked/lint"
    shutil.copy(shared / "data/catalogs/github.tools.json", greenroom.folder)
    tools = (worked / "tools.yaml").read_text()
    greenroom.write("tools.yaml", tools.replace("../../data/catalogs/", ""))
    found = warnings(greenroom, "--policy", worked / "policy.yaml")
    assert [(one["rule"], one["code"]) for one in found] == [
        ("hidden-by-pattern", "hidden"),
        ("hidden-by-catalog", "hidden"),
        ("no-function-typo", "no-function"),
        ("unknown-argument-dot", "unknown-argument"),
        ("unknown-argument-index", "unknown-argument"),
        ("unknown-argument-mcp", "unknown-argument"),
        ("unknown-argument-unguarded", "unknown-argument"),
        ("unknown-argument-guarded", "unknown-argument"),
        ("host-tools-left-out", "host-tools"),
    ]


@pytest.mark.parametrize(
    "code, rules",
    [
        ("hidden", [rule("bank.*", "allow"), rule("bank.pay")]),
        ("no-function", [rule("bank.refnud")]),
        ("no-function", [rule("mail.send")]),
        ("no-function", [rule("bank.*", kinds=["python"])]),
        ("unknown-argument", [rule("bank.*", "ask", "args.account == 'x'")]),
        ("unknown-argument", [rule("bank.pay", "allow", "args.colour == 'red'")]),
        ("argument-type", [rule("bank.refund", "ask", "-1 > args.amount")]),
        ("argument-type", [rule("bank.pay", "ask", "args.amount == '100'")]),
        ("host-tools", [rule("*", "deny", "tool.class == 'destructive'")]),
    ],
)
def test_the_printed_fix_ends_the_warning(bank, given, code, rules):
    options = given(*rules)
    (warning,) = warnings(bank, *options)
    assert warning["code"] == code
    bank.run_printed(warning["fix"])
    assert warnings(bank, *options) == []


@pytest.mark.parametrize("is_draft", [False, True])
@pytest.mark.parametrize("code, mode", [("stale-shadow", "shadow"), ("unused", "enforce")])
def test_the_printed_fix_ends_the_warning_of_an_old_rule(bank, monkeypatch, code, mode, is_draft):
    written = json.dumps({"rules": [rule("bank.pay", "allow", mode=mode)]})
    bank("policy", "apply", "-f", bank.write("first.yaml", written))
    assert warnings(bank) == []
    monkeypatch.setattr(Context, "now", lambda self: time.time_ns() + 91 * DAY)
    bank("policy", "export", "-o", "draft.yaml")
    options = ("--policy", "draft.yaml") if is_draft else ()
    (warning,) = warnings(bank, *options)
    assert warning["code"] == code
    bank.run_printed(warning["fix"])
    assert warnings(bank, *options) == []


def test_a_hidden_rule_decides_after_the_move_that_its_message_gives(bank):
    bank("policy", "allow", "bank.*")
    bank("policy", "refuse", "bank.pay")
    (warning,) = warnings(bank)
    bank.run_printed(warning["message"].split("`")[1])
    assert (warnings(bank), decision(bank, {})) == ([], "deny")


@pytest.mark.slow
def test_a_shell_passes_the_corrected_condition_on_unchanged(bank, given):
    note = 'it\'s $HOME, `echo a`, $(echo b) and \\ "c"!'
    options = given(
        rule("bank.pay", "deny", f"args.ammount > 9 && args.note == {json.dumps(note)}")
    )
    (warning,) = warnings(bank, *options)
    path = f"{Path(EXECUTABLE).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["sh", "-c", warning["fix"]], env=os.environ | {"PATH": path}, check=True)
    assert warnings(bank, *options) == []
    assert [decision(bank, {"amount": n, "note": note}, *options) for n in (9, 10)] == [
        "allow",
        "deny",
    ]


def test_a_fix_that_only_describes_the_condition_is_refused_when_run(bank, given):
    options = given(rule("bank.pay", "deny", "args.colour == 'red'"))
    (warning,) = warnings(bank, *options)
    bank.run_printed(warning["fix"], code=2)
    assert warnings(bank, *options) == [warning]


@pytest.mark.parametrize("when", ["args.ammount > 100", "has(args.ammount) && args.ammount > 100"])
def test_a_misspelt_argument_is_named_and_the_right_one_offered(bank, given, when):
    options = given(rule("bank.pay", "deny", when))
    (warning,) = warnings(bank, *options)
    assert "args.amount for args.ammount" in warning["message"]
    bank.run_printed(warning["fix"])
    assert [decision(bank, {"amount": n}, *options) for n in (100, 101)] == ["allow", "deny"]


def test_an_amount_that_real_calls_gave_as_text(bank, given):
    options = given(rule("bank.pay", "ask", "args.amount > 100"))
    assert warnings(bank, *options) == []
    bank.load(chat(("bank__pay", {"amount": "98.00"})), chat(("bank__pay", {"amount": 120})))
    (warning,) = warnings(bank, *options)
    assert (warning["code"], decision(bank, {"amount": "98.00"}, *options)) == (
        "argument-type",
        "ask",
    )
    bank.run_printed(warning["fix"])
    assert [decision(bank, {"amount": n}, *options) for n in ("98.00", 120)] == ["allow", "ask"]


def test_paypal_s_refund_takes_its_amount_as_text(greenroom, shared):
    shutil.copy(shared / "data/openapi/paypal-payments-v2.json", greenroom.folder)
    greenroom.write("tools.yaml", "sources:\n  pay: {openapi: paypal-payments-v2.json}\n")
    greenroom("policy", "ask", "pay.captures.refund", "--when", "args.amount.value > 100")
    (warning,) = warnings(greenroom)
    assert warning["code"] == "argument-type"
    greenroom.run_printed(warning["fix"])
    small = json.dumps({"amount": {"value": "98.00"}})
    checked = greenroom.json("policy", "check", "pay.captures.refund", "--args", small)
    assert (warnings(greenroom), checked["decision"]) == ([], "allow")


def test_a_refusal_behind_the_allowed_reads_is_hidden_once_the_class_is_declared(greenroom):
    greenroom.load(chat("web.fetch"))
    greenroom("policy", "allow", "*", "--class", "read")
    greenroom("policy", "refuse", "web.fetch")
    assert warnings(greenroom) == []
    assert greenroom.json("policy", "check", "web.fetch")["decision"] == "deny"
    greenroom.write("tools.yaml", "functions:\n  web.fetch: {class: read}\n")
    assert [one["code"] for one in warnings(greenroom)] == ["hidden"]
    assert greenroom.json("policy", "check", "web.fetch")["decision"] == "allow"


def test_traces_alone_show_a_slip_and_a_type_in_one_pass(greenroom, monkeypatch):
    greenroom.load(chat(("pay", {"amount": 5}), ("tip", {"cents": "5"})))
    greenroom("policy", "refuse", "pay", "--when", "args.ammount > 100")
    greenroom("policy", "refuse", "tip", "--when", "args.cents > 100")
    passes, read = [], past_jobs.latest_with_arguments
    monkeypatch.setattr(past_jobs, "latest_with_arguments", lambda *a: passes.append(a) or read(*a))
    found = warnings(greenroom)
    assert ([one["code"] for one in found], len(passes)) == (
        ["unknown-argument", "argument-type"],
        1,
    )
    for warning in found:
        greenroom.run_printed(warning["fix"])
    assert warnings(greenroom) == []


@pytest.mark.parametrize(
    "arguments", [{"ann.lee": 1}, {"ann_lee": 1} | {f"user{n}": 1 for n in range(200)}]
)
def test_keys_that_may_be_content_are_never_offered(greenroom, arguments):
    greenroom.load(chat(("share", arguments)))
    greenroom("policy", "refuse", "share", "--when", "args.annlee == 1")
    assert warnings(greenroom) == []
