import json

import pytest

from tests.evals.foreign.samples import (
    ADK,
    CSV,
    PYDANTIC,
    TAU,
    TAU2,
    cases_of,
    converted,
    differences,
    workbook,
)

A, B, ONLY = {"calls": "a"}, {"calls": "b"}, {"no_other_changes": True}
ONCE = {"times": 1, "exact": True}
OLD_ADK = [{"query": "Go", "expected_tool_use": [{"tool_name": "a", "tool_input": {"x": 1}}] * 2}]


def test_adk_gives_a_case_for_each_turn_with_the_earlier_ones_as_history():
    result = converted(ADK)
    path = ["lookup", "refund", "send_mail"]
    call = {"id": "call_1_1", "name": "lookup", "arguments": {"orderId": "A-1"}}
    answer = {"tool_call_id": "call_1_1", "name": "lookup", "content": '{"at": "café"}'}
    assert cases_of(result) == [
        {
            "id": "t-refund-turn-1",
            "input": "Where is A-1?",
            "from": {"path": path, "turn": 1},
            "checks": [
                {"calls": "lookup", "with": {"orderId": "A-1"}, **ONCE},
                {"only_calls": ["lookup"]},
                ONLY,
            ],
        },
        {
            "id": "t-refund-turn-2",
            "history": [
                {"role": "user", "content": "Where is A-1?"},
                {"role": "assistant", "tool_calls": [call]},
                {"role": "tool", **answer},
                {"role": "assistant", "content": "At the café."},
            ],
            "input": "Refund it",
            "from": {"path": path, "turn": 2},
            "checks": [
                {"calls": "refund", **ONCE},
                {"calls": "send_mail", **ONCE},
                {"only_calls": ["refund", "send_mail"]},
                ONLY,
                {"calls_in_order": ["refund", "send_mail"]},
            ],
        },
    ]
    assert differences(result) == [
        ("tool_uses", "changed"),
        ("final_response", "dropped"),
        ("tool_uses", "changed"),
    ]


@pytest.mark.parametrize("data", [OLD_ADK, [OLD_ADK], [{"name": "1", "data": OLD_ADK}]])
def test_older_adk_files(data):
    checks = [
        A | {"with": {"x": 1}, "times": 2, "exact": True},
        {"only_calls": ["a"]},
        ONLY,
        {"calls_in_order": ["a", "a"]},
    ]
    assert cases_of(converted(data)) == [{"id": "t-1", "input": "Go", "checks": checks}]


def test_adk_follows_the_criteria_beside_the_file():
    rule = {"threshold": 1.0, "matchType": "any order", "ignore_args": True}
    config = {"criteria": {"tool_trajectory_avg_score": rule, "safety_v1": 0.8}}
    result = converted(OLD_ADK, beside={"test_config.json": config})
    assert cases_of(result)[0]["checks"] == [A, {"calls_in_order": ["a", "a"]}]
    assert differences(result) == [("safety_v1", "dropped")]


@pytest.mark.parametrize(
    "content",
    [
        TAU,
        [{"task_id": 0, "trial": n, "traj": [], "info": {"task": TAU[0]}} for n in (0, 1)],
        f"tasks = {TAU!r}".replace("kwargs", "arguments"),
        'raise SystemExit\nTASKS: list[Task] = [\n  Task(instruction="Cancel " "A-1",'
        '\n outputs=["42"], actions=[Action(name="cancel", kwargs={"id": "A-1"})]),\n]',
    ],
)
def test_tau_tasks_as_json_results_or_python(content):
    result = converted(content, "t.txt")
    checks = [{"calls": "cancel", "with": {"id": "A-1"}}, ONLY, {"contains": "42"}]
    assert cases_of(result) == [{"id": "t-0", "input": "Cancel A-1", "checks": checks}]
    assert differences(result) == [("actions", "stricter"), ("outputs", "stricter")]


def test_a_python_task_that_needs_running_is_skipped():
    result = converted("TASKS = [\n  Task(instruction=input(), actions=[]),\n]", "t.py")
    assert [(one.where, "no code is run" in one.reason) for one in result.skipped] == [
        ("line 2", True)
    ]


@pytest.mark.parametrize("data", [TAU2, {"tasks": TAU2, "simulations": []}])
def test_tau2_keeps_only_the_agents_actions(data):
    result = converted(data)
    assert cases_of(result) == [
        {
            "id": "t-7",
            "description": "Roaming",
            "history": [{"role": "user", "content": "Hi"}],
            "input": "No data\n\nLine 1",
            "checks": [
                {"calls": "enable", "with": {"line": 1}},
                {"contains": "enabled", "ignore_case": True},
                {"rubric": "Is polite"},
            ],
        }
    ]
    assert differences(result) == [
        ("actions", "dropped"),
        ("communicate_info", "stricter"),
    ]


def test_a_pydantic_evals_dataset():
    result = converted(PYDANTIC)
    checks = [
        {"calls": "lookup", "times": 2},
        {"calls": "refund", "times": 1},
        {"only_calls": ["lookup", "refund"]},
        {"calls": "refund", "with": {"id": "A-1"}},
        {"calls": "notify"},
        {"contains": "refunded"},
        {"rubric": "Is polite"},
    ]
    assert cases_of(result) == [
        {"id": "t-refund", "input": {"question": "Refund A-1"}, "checks": checks}
    ]
    assert differences(result) == [
        ("ToolCorrectness", "stricter"),
        ("ArgumentCorrectness", "looser"),
        ("HasMatchingSpan", "dropped"),
        ("expected_output", "dropped"),
    ]


@pytest.mark.parametrize(
    ("evaluator", "checks"),
    [
        ("EqualsExpected", [{"equals": {"n": 1}}]),
        ({"Equals": 4}, [{"equals": 4}]),
        ({"MaxDuration": 2}, [{"max_seconds": 2}]),
        ({"MaxDuration": {"seconds": "PT1M"}}, [{"max_seconds": 60}]),
        ({"MaxModelRequests": 3}, [{"max_turns": 3}]),
        ({"MaxModelRequests": "few"}, []),
        ({"MaxToolCalls": 2}, [{"cel": "size(job.calls) <= 2"}]),
        (
            {
                "LLMJudge": {
                    "rubric": "Right",
                    "model": "openai:o3",
                    "include_expected_output": True,
                }
            },
            [{"rubric": 'Right\nThe expected answer: {"n": 1}', "model": "openai:o3"}],
        ),
    ],
)
def test_a_pydantic_evaluator(evaluator, checks):
    case = {"inputs": "Go", "expected_output": {"n": 1}, "evaluators": [evaluator]}
    assert cases_of(converted({"cases": [case]}))[0]["checks"] == checks


def test_adk_rubrics_and_a_judged_response():
    rubric = {"rubricId": "kind", "rubricContent": {"textProperty": "Is kind"}}
    criteria = {"final_response_match_v2": 0.8, "rubric_based_quality": {"rubrics": [rubric]}}
    result = converted(
        [{"query": "Hi", "reference": "Hello"}], beside={"test_config.json": {"criteria": criteria}}
    )
    assert cases_of(result)[0]["checks"] == [
        {"only_calls": []},
        {"rubric": "The answer says the same as this one: Hello"},
        {"rubric": "Is kind"},
    ]
    assert differences(result) == [("tool_uses", "stricter")]


def test_a_tables_columns_on_the_answer():
    rows = "input,should not say,regex,rubric,expected,forbidden\nGo,sorry,(,Is kind,Done,a(x=1)\n"
    result = converted(rows, "t.csv", columns={"equals": "expected"})
    assert cases_of(result)[0]["checks"] == [
        {"never_calls": "a", "with": {"x": 1}},
        {"not_contains": "sorry"},
        {"equals": "Done"},
        {"rubric": "Is kind"},
    ]
    assert differences(result) == [("pattern", "dropped")]


def test_a_table():
    result = converted(CSV, "t.csv")
    assert [case["checks"] for case in cases_of(result)] == [
        [
            {"calls_in_order": ["lookup", "refund"]},
            {"never_calls": "delete_user"},
            {"contains": "refunded"},
        ],
        [{"calls": "lookup", "with": {"id": "A-1"}}],
        [{"only_calls": []}],
    ]
    assert differences(result) == []


@pytest.mark.parametrize(
    ("cell", "checks"),
    [
        *((cell, [A, B]) for cell in ("a, b", "a;b", "a | b", "- a\n- b", "a and b.", "[a, b]")),
        *((cell, [A, B]) for cell in ("['a', 'b']", '[{"name": "a"}, {"tool": "b"}]', "a(), `b`")),
        *((c, [{"calls_in_order": ["a", "b"]}]) for c in ("a → b", "1. a\n2. b", "a, then b")),
        ("get_a get_b", [{"calls": "get_a"}, {"calls": "get_b"}]),
        ('a(x="1, 2", y=-1), b', [A | {"with": {"x": "1, 2", "y": -1}}, B]),
        ('{"function": {"name": "a", "arguments": "{\\"x\\": 1}"}}', [A | {"with": {"x": 1}}]),
        ("a, final_answer", [A]),
        ("", []),
    ],
)
def test_the_ways_of_writing_tools_in_a_cell(cell, checks):
    data = workbook(tests=[["Prompt", "Expected Tools"], ["Go", cell]])
    assert cases_of(converted(data, "t.xlsx"))[0]["checks"] == checks


def test_numbered_columns_arguments_and_what_was_not_read():
    rows = [
        ["Question", "Tool 1", "Tool 2", "Args", "Owner"],
        ["one", "a", "b", '{"b": {"x": 1}}'],
        ["two", "a", "b", '{"x": 1}'],
        [None, "a"],
    ]
    result = converted(workbook(about=[["Read me"]], tests=rows), "t.xlsx")
    assert [case.checks[1].arguments for case in result.cases] == [{"x": 1}, None]
    assert differences(result) == [("arguments", "dropped")]
    assert [one.where for one in result.skipped] == ["sheet tests, row 4"]
    assert ["'about'" in result.notes[0], "'Owner'" in result.notes[1]] == [True, True]


def test_records_with_a_tables_names_are_read_like_rows():
    lines = "".join(json.dumps({"input": {"q": n}, "expected_tools": ["a"]}) + "\n" for n in (1, 2))
    assert cases_of(converted(lines, "t.jsonl")) == [
        {"id": f"t-{n}", "input": {"q": n}, "checks": [A]} for n in (1, 2)
    ]


@pytest.mark.parametrize("header", ["Expected tool sequence", "tools_expected", "Gold tool(s)"])
def test_a_column_of_expected_tools_wins_over_the_offered_ones(header):
    [case] = cases_of(converted(f"User question,tools,{header}\nGo,b,a\n", "t.csv"))
    assert (case["input"], case["checks"]) == ("Go", [A])


def test_records_may_stand_under_a_key():
    tests = {"version": 1, "test_cases": [{"input": "Go", "expected_tools": ["a"]}]}
    [case] = cases_of(converted(json.dumps(tests), "t.json"))
    assert case["checks"] == [A]
