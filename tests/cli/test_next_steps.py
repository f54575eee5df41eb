"""Where a new user could get stuck, the command says why, and what to do."""

import pytest

from tests.support import chat

REFUND = chat(("refund", {"amount": 120}), id="job-1", agent="support")


def test_an_ask_above_a_limit_offers_the_rule_that_lets_the_rest_run(greenroom):
    greenroom.write("tools.yaml", "functions: {refund: {class: destructive}, note: {class: write}}")

    def offered(*words):
        notes = greenroom.json("policy", *words)["notes"]
        return [note.partition("those run: ")[2] for note in notes if "those run" in note]

    assert offered("ask", "note", "--when", "args.size > 1") == []
    [command] = offered("ask", "refund", "--when", "args.amount > 100", "--id", "limit")
    greenroom.run_printed(command)
    decisions = [
        greenroom.json("policy", "check", "refund", "--args", arguments)["decision"]
        for arguments in ('{"amount": 100}', '{"amount": 101}', '{"amount": "5"}', "{}")
    ]
    assert decisions == ["allow", "ask", "ask", "ask"]
    assert offered("edit", "limit", "--reason", "payments") == []


def test_a_backtest_that_changes_nothing_points_to_the_one_without_a_policy(greenroom):
    greenroom.write("tools.yaml", "functions: {refund: {class: destructive}}")
    greenroom.load(REFUND)
    greenroom("policy", "ask", "refund", "--when", "args.amount > 100", "--shadow", "--id", "big")
    backtest = ("policy", "backtest", "--promote", "big")
    assert "--against ungated" in greenroom(*backtest).stdout
    ungated = greenroom.json(*backtest, "--against", "ungated")
    assert ungated["changed_jobs"] == 1
    assert not any("ungated" in note for note in ungated["notes"])


def test_a_bare_name_in_a_condition_is_taken_for_an_argument(greenroom):
    def refusal(condition):
        return greenroom("policy", "ask", "refund", "--when", condition, code=2).stderr

    assert "write args.amount" in refusal("amount > 100")
    assert "did you mean 'args'" in refusal("arg.amount > 100")


def test_a_token_with_no_store_points_to_the_edge(greenroom, monkeypatch):
    monkeypatch.setenv("GREENROOM_TOKEN", "grn_default_" + "0" * 48)
    assert "set GREENROOM_URL" in greenroom("policy", "show", code=2).stderr


def test_init_leaves_out_the_tool_that_only_carries_the_answer_and_names_the_next_step(greenroom):
    tools = [{"type": "function", "function": {"name": name}} for name in ("note", "final_result")]
    greenroom.load(REFUND | {"tools": tools})
    said = greenroom("init").stdout
    written = (greenroom.folder / "tools.yaml").read_text()
    assert ("note:" in written, "final_result" in written) == (True, False)
    assert "Keeping 1 job" in greenroom.run_printed(said.partition("Next: ")[2]).stdout


def test_the_cases_stand_between_their_long_recordings_and_the_question(greenroom):
    greenroom.load(REFUND, chat("cancel_order", id="job-2", agent="support"))
    said = greenroom("coverage", "suggest", "--keep", "2", input="y\n").stdout
    shown = [line.split("/")[1] for line in said.splitlines() if "becomes source" in line]
    assert shown == ["cassettes", "cassettes", "cases", "cases"]
    assert said.endswith("Next: greenroom test\n")


def test_cases_with_no_agent_name_the_file_that_a_harness_needs(greenroom):
    greenroom.load(REFUND)
    greenroom("keep", "job-1", "--yes")
    greenroom.write("agents/mine.yaml", "harness: {command: [python, agent.py]}\n")
    assert "give agents/support.yaml a `harness`" in greenroom("test", code=2).stdout
    assert "the cases name support" in greenroom("test", "--agent", "mine", code=2).stderr


def test_coverage_says_why_a_renamed_case_no_longer_covers_its_job(greenroom):
    greenroom.load(REFUND, chat(id="job-2", agent="mine"))
    case = {"input": "Hi", "from": {"job": "job-1"}, "checks": [{"calls": "refund"}]}
    greenroom.cases(case | {"agent": "support"})
    assert "covers no job" not in greenroom("coverage").stderr
    greenroom.cases(case | {"agent": "mine"}, case | {"agent": "mine"})
    assert greenroom("coverage").stderr.count("covers no job of 'support'") == 1


@pytest.mark.parametrize(
    "around",
    [
        "```csv\n{}```\n",
        "```\n{}```",
        "~~~\n{}~~~\n",
        "Here are your tests:\n\n```csv\n{}```\n\nTell me, if you want more.\n",
    ],
)
def test_a_table_copied_from_markdown_gives_the_cases_of_the_plain_one(greenroom, around):
    table = 'input,expected_tools\nRefund A-1,refund\n"Run\n```\nls\n```",run\n'
    greenroom("case", "import", greenroom.write("tests.csv", around.format(table)))
    cases = greenroom.json("case", "export")["cases"]
    assert [case["input"] for case in cases] == ["Refund A-1", "Run\n```\nls\n```"]
