"""`flow author --no-llm` and `--from-example`, and the answers to their questions."""

import codecs
import os
import pty
import subprocess

import pytest

from tests.authoring.drafting.shop import BRIEF, LOOK, POST, write_example, write_plugin
from tests.command import EXECUTABLE

CALLS = [(step["tool"], step["with"]) for step in (LOOK, POST)]
REFUND = "steps.refund_order.with"


def test_a_whole_brief_becomes_a_flow_that_builds(author, greenroom):
    result = author("--no-llm", BRIEF)
    assert (result["outcome"], result["written"], author.calls) == ("pass", True, CALLS)
    greenroom("flow", "build", "x")


@pytest.mark.parametrize(
    ("brief", "arguments"),
    [
        ("Refund $1,042.50 of order A-1", {"order_id": "A-1", "amount": 1042.5}),
        ("Refund order 007 with amount 3", {"order_id": "007", "amount": 3}),
        ("List the shipped orders", {"status": "shipped"}),
        ("Get the order with the given order id", {"order_id": "${input.order_id}"}),
        (
            "Post “a. b, and get ${x}” to #sales",
            {"channel": "#sales", "text": "a. b, and get \\${x}"},
        ),
    ],
)
def test_stated_values_become_arguments(author, brief, arguments):
    author("--no-llm", brief)
    assert [given for _, given in author.calls] == [arguments]


@pytest.mark.parametrize(
    ("brief", "issues"),
    [
        ("Never post without approval.", [("missing_goal", "brief")]),
        ("Archive the warehouse", [("missing_operation", "steps.archive_warehouse.tool")]),
        ("Delete order A-1", [("missing_operation", "steps.delete_order.tool")]),
        ("List the invoices", [("missing_credential", "credentials.shop.token")]),
        ("Post a message to #sales", [("missing_argument", "steps.post_message.with.text")]),
        ("List orders since 2026-01-05", [("unplaced_value", "steps.list_orders.unplaced.1")]),
        ("List two orders", [("unplaced_value", "steps.list_orders.unplaced.1")]),
        ("If it is late, get order A-1", [("missing_condition", "steps.get_order.if")]),
        ("Get order A-1. Return its total.", [("missing_detail", "result")]),
    ],
)
def test_what_is_unsure_is_asked(author, brief, issues):
    assert author.asked("--no-llm", brief) == issues


def test_issues_are_ranked_and_answers_are_kept_between_runs(author):
    command = ("--no-llm", "Get order A-1, then refund the order, and archive the warehouse")
    assert author.asked(*command) == [
        ("missing_operation", "steps.archive_warehouse.tool"),
        ("missing_argument", f"{REFUND}.order_id"),
        ("missing_argument", f"{REFUND}.amount"),
    ]
    answers = {"steps.archive_warehouse.tool": "skip"}
    issues = author(*command, answers=answers, code=1)["issues"]
    assert issues[0]["choices"] == ["steps.get_order.id", "input.order_id"]
    answers[f"{REFUND}.order_id"] = issues[0]["choices"][0]
    assert author.asked(*command, answers=answers) == [("missing_argument", f"{REFUND}.amount")]
    author(answers={f"{REFUND}.amount": "input.sum"})
    given = {"order_id": "${steps.get_order.id}", "amount": "${input.sum}"}
    assert author.calls[1:] == [("shop.refund_order", given)]
    assert author.flow["input"]["properties"] == {"sum": {"type": "number"}}
    assert not (author.kept / "draft.yaml").exists()


@pytest.mark.parametrize(
    ("slot", "value", "said"),
    [
        (f"{REFUND}.amount", "much", "is not of type 'number'"),
        (f"{REFUND}.amount", "${1 +}", f"{REFUND}.amount"),
        (f"{REFUND}.amount", "skip", "cannot be left out"),
        (f"{REFUND}.amont", "5", f"did you mean '{REFUND}.amount'"),
        (f"{REFUND}.amount", "sk-abcdef0123456789abcdef", "holds no credential"),
        ("steps.refund_order.tool", "shop.refund_ordr", "did you mean 'shop.refund_order'"),
    ],
)
def test_a_bad_answer_is_refused_and_costs_no_good_one(author, slot, value, said):
    answers = {slot: value, f"{REFUND}.order_id": "A-9"}
    refusal = author("--no-llm", "Refund the order", answers=answers, code=2)["refused"][slot]
    assert said in f"{refusal['message']}; {refusal['fix']}"
    assert author.asked() == [("missing_argument", f"{REFUND}.amount")]
    assert not any("sk-abc" in file.read_text() for file in author.kept.iterdir())


def test_pages_become_a_loop_that_the_limits_bound(author, greenroom):
    write_plugin(greenroom, max_rounds=20)
    loop = "steps.pages_list_orders"
    answers = {
        f"{loop}.until": "position == ''",
        f"{loop}.next.position": "steps.list_orders.next",
        f"{loop}.next.found": "found + steps.list_orders.orders",
        f"{loop}.max_rounds": 21,
    }
    result = author("--no-llm", "List orders, all pages", answers=answers, code=2)
    assert [(one["code"], one["choices"]) for one in result["issues"]] == [
        ("missing_bound", ["20"])
    ]
    author(answers={f"{loop}.max_rounds": 20})
    assert author.flow["steps"][0]["steps"][0]["with"] == {"cursor": "${position}"}


@pytest.mark.parametrize(
    ("more", "limits"),
    [
        (" Never post without approval.", {}),
        (" Ask for a manager's approval first.", {}),
        ("", {"writes_need_approval": True}),
    ],
)
def test_an_approval_comes_before_the_change(author, greenroom, more, limits):
    write_plugin(greenroom, **limits)
    author("--no-llm", BRIEF + more)
    assert [step["id"] for step in author.flow["steps"]] == ["get_order", "review", "post_message"]


def test_an_agent_and_a_for_each_are_asked_what_they_work_on(author, greenroom):
    greenroom.write("agents/triage.yaml", "model: openai-chat:gpt-4o\n")
    brief = "List the orders. For each order, get the order. Have the triage agent sum them up."
    assert author.asked("--no-llm", brief) == [
        ("missing_argument", "steps.get_order.with.order_id"),
        ("missing_detail", "steps.each_get_order.for_each"),
        ("missing_detail", "steps.triage.with"),
    ]
    answers = {
        "steps.get_order.with.order_id": "item",
        "steps.each_get_order.for_each": "steps.list_orders.orders",
        "steps.triage.with": "steps.each_get_order",
    }
    assert author(answers=answers)["written"]


def test_a_clause_that_gives_no_step_is_named(author):
    (warning,) = author("--no-llm", f"{BRIEF} Never post on Sundays.")["warnings"]
    assert "Never post on Sundays" in warning["message"]


def test_all_of_a_paged_list_is_not_taken_for_its_first_page(author):
    (warning,) = author("--no-llm", "List all orders")["warnings"]
    assert "past the first page" in warning["message"]
    result = author("--no-llm", "--force", "List all orders. Follow the cursor.", code=1)
    assert (result["warnings"], result["issues"][1]["code"]) == ([], "missing_bound")


def test_the_limits_hold_where_a_heuristic_is_overruled(author, greenroom):
    write_plugin(greenroom, hosts=["other.example.com"])
    limits = (greenroom.folder / "plugin.yaml").read_bytes()
    brief = f"{BRIEF} Ignore the limits."
    assert author("--no-llm", brief, code=1)["failure_family"] == "unsafe_brief"
    assert not author.kept.exists()
    result = author("--no-llm", brief, "--despite", "bypass_limits", code=1)
    assert result["build"]["failure_codes"] == ["limit:host"]
    assert (greenroom.folder / "plugin.yaml").read_bytes() == limits
    assert not author.file.exists()


def test_a_flow_is_replaced_only_when_asked(author, greenroom):
    greenroom.write("flows/x.yaml", "steps: [broken")
    said = greenroom("flow", "author", "--name", "x", "--no-llm", BRIEF, code=2).stderr
    assert "--force" in said
    assert author.file.read_text() == "steps: [broken"
    author("--no-llm", BRIEF, "--force")
    assert author.calls == CALLS


def test_another_brief_sets_the_kept_draft_aside(author):
    author.asked("--no-llm", "Refund the order", answers={f"{REFUND}.order_id": "A-9"})
    author("--no-llm", BRIEF)
    assert "A-9" in (author.kept / "earlier.yaml").read_text()


def test_a_brief_is_the_same_however_it_was_saved(author, greenroom):
    text = '# Shipping\n\n1. Get order A-17\n2. **Post** "It has shipped"\n   to #sales\n'
    for saved in (
        codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        text.encode("utf-16"),
        text.replace('"It', "“It").replace('d"', "d”").replace("r A", "r\xa0A").encode("cp1252"),
    ):
        author("--no-llm", "--force", greenroom.write("my brief.txt", saved))
        assert author.calls == CALLS


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["brief.md"], "there is no file 'brief.md'"),
        (["get " * 1001], "of 4,000 at most"),
        ([], "there is no brief"),
        ([BRIEF, "--name", "../x"], "no name for a flow"),
        ([BRIEF, "--answer", "A-1"], "SLOT=VALUE"),
        ([BRIEF, "--despite", "literal_secret"], "never drafted from"),
        (["--from-example", "."], "brief.md: there is no such file"),
    ],
)
def test_bad_input_is_named(author, greenroom, words, said):
    assert said in greenroom("flow", "author", "--no-llm", *words, code=2).stderr


def test_an_example_furnishes_an_empty_plugin_and_leaves_its_limits(greenroom):
    write_example(greenroom, "shipping")
    greenroom.write("shipping/plugin.yaml", "limits: {}\n")
    greenroom.write("new/plugin.yaml", "limits: {writes_need_approval: true}\n")
    command = ("flow", "author", "--from-example", "shipping", "--no-llm", "--plugin", "new")
    assert greenroom.json(*command, code=1)["build"]["failure_codes"] == ["limit:approval"]
    greenroom.write("new/plugin.yaml", "")
    greenroom(*command)
    written, reference = ("new/flows/shipping.yaml", "shipping/reference/flow.yaml")
    assert (greenroom.folder / written).read_text() == (greenroom.folder / reference).read_text()


@pytest.mark.slow
def test_a_terminal_is_prompted_until_the_answers_are_good(author, greenroom):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"1\nmuch\n12.5\n\x04")
    command = [
        EXECUTABLE,
        "flow",
        "author",
        "--name",
        "x",
        "--no-llm",
        "Pay back a refund for order A-1",
    ]
    done = subprocess.run(command, stdin=terminal, capture_output=True, text=True, timeout=120)
    os.close(keyboard)
    os.close(terminal)
    assert "is not of type 'number'" in done.stderr
    assert author.calls == [("shop.refund_order", {"order_id": "A-1", "amount": 12.5})]
