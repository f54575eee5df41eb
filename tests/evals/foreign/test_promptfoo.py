import pytest

from greenroom.core.limits import Limits
from greenroom.evals.foreign.source import TooMuchError
from tests.evals.foreign.samples import PROMPTFOO, cases_of, converted, differences, workbook

A, B = {"calls": "a"}, {"calls": "b"}
USED, SEQUENCE, ARGS = (f"trajectory:tool-{end}" for end in ("used", "sequence", "args-match"))


def test_a_config_with_defaults_references_sets_and_variables():
    result = converted(PROMPTFOO)
    assert cases_of(result) == [
        {
            "id": "t-refund",
            "description": "Refund",
            "input": "Customer: Refund the café order",
            "checks": [
                {"never_calls": "delete_user"},
                {"calls": "refund", "with": {"order": "A-1"}},
                {"contains": "refunded"},
                {"contains": "42"},
                {"rubric": "Is polite"},
            ],
        },
        {"id": "t-2", "input": "Customer: Hi", "checks": []},
        {"id": "t-3", "input": "Customer: Hello", "checks": []},
    ]
    (lost,) = result.not_carried
    assert (lost.case, lost.where) == ("t-refund", "line 9")
    assert (lost.assertion, lost.outcome) == ('similar: "Sorry"', "dropped")


@pytest.mark.parametrize(
    ("kind", "value", "more", "checks", "outcomes"),
    [
        (USED, ["a", "b"], {}, [A, B], []),
        (USED, ["a", "b*"], {}, [A], ["dropped"]),
        (USED, {"name": "a", "min": 2}, {}, [{"calls_in_order": ["a", "a"]}], []),
        (USED, {"name": "a", "max": 3}, {}, [A | {"at_least": 1, "at_most": 3}], ["changed"]),
        (
            USED,
            {"name": "a", "min": 0, "max": 3},
            {},
            [A | {"at_least": 0, "at_most": 3}],
            ["changed"],
        ),
        (USED, {"name": "a", "min": 0, "max": 0}, {}, [{"never_calls": "a"}], []),
        (USED, "a", {"weight": 0}, [], ["dropped"]),
        (f"not-{USED}", ["a", "b"], {}, [{"never_calls": "a"}, {"never_calls": "b"}], []),
        (f"not-{USED}", {"name": "a", "min": 2}, {}, [], ["dropped"]),
        (SEQUENCE, {"steps": ["a", {"name": "b"}]}, {}, [{"calls_in_order": ["a", "b"]}], []),
        (
            SEQUENCE,
            {"steps": ["a"], "mode": "exact"},
            {},
            [A | {"times": 1}, {"only_calls": ["a"]}],
            ["changed"],
        ),
        (f"not-{SEQUENCE}", ["a", "b"], {}, [], ["dropped"]),
        (ARGS, {"name": "a", "args": {"x": 1}, "ignore": "x*"}, {}, [A], []),
        (ARGS, {"name": "a", "args": {"x": {}}}, {}, [A | {"with": {"x": {}}}], []),
        (ARGS, {"name": "a", "args": {}, "mode": "exact"}, {}, [A | {"exact": True}], []),
        (
            ARGS,
            {"name": "a", "mode": "exact", "ignore": "x"},
            {},
            [A | {"exact": True, "ignore": ["x"]}],
            [],
        ),
        (ARGS, {"name": "a", "mode": "exact", "ignore": "x*"}, {}, [A], ["looser"]),
        (
            f"not-{ARGS}",
            {"name": "a", "args": {"x": 1}},
            {},
            [{"never_calls": "a", "with": {"x": 1}}],
            [],
        ),
        (f"not-{USED}", "a*", {}, [{"never_calls": "a*"}], []),
        ("tool-call-f1", "a, b", {}, [A, B, {"only_calls": ["a", "b"]}], []),
        ("tool-call-f1", ["a"], {"threshold": 0.5}, [A], ["changed"]),
        ("is-valid-openai-tools-call", None, {}, [], ["dropped"]),
        ("javascript", "output[0].function.name === 'a'", {}, [A], ["looser"]),
        ("javascript", "output[0].function.name === 'a' || true", {}, [], ["dropped"]),
        ("equals", "a", {"transform": "output[0].function.name"}, [A], ["looser"]),
        ("icontains", "Hi", {}, [{"contains": "Hi", "ignore_case": True}], []),
        ("contains", "x", {"transform": "output.text"}, [], ["dropped"]),
        ("contains", "{{ q | upper }}", {}, [], ["dropped"]),
        ("icontains-any", ["$5", "y"], {}, [{"pattern": r"(?i)\$5|y"}], []),
        ("not-contains", "x", {}, [{"not_contains": "x"}], []),
        ("not-contains-any", "x, y", {}, [{"not_contains": "x"}, {"not_contains": "y"}], []),
        (
            "not-contains-all",
            "x, y",
            {},
            [{"cel": '!(job.text.matches("x") && job.text.matches("y"))'}],
            [],
        ),
        ("equals", {"n": 1}, {}, [{"equals": {"n": 1}}], []),
        ("not-equals", 'a "b"', {}, [{"cel": r'job.text != "a \"b\""'}], []),
        ("starts-with", "1.", {}, [{"pattern": r"^1\."}], []),
        ("regex", r"\d+", {}, [{"pattern": r"\d+"}], []),
        ("not-regex", r"\d", {}, [{"cel": r'!job.text.matches("\\d")'}], []),
        ("not-regex", "a(?=b)", {}, [], ["dropped"]),
        ("is-json", None, {}, [{"schema": {}}], []),
        ("is-json", {"type": "array"}, {}, [{"schema": {"type": "array"}}], []),
        ("is-json", {"type": "list"}, {}, [], ["dropped"]),
        ("llm-rubric", "Kind", {"provider": "openai:gpt-4o"}, [{"rubric": "Kind"}], ["changed"]),
        ("not-llm-rubric", "Kind", {}, [], ["dropped"]),
        ("cost", None, {"threshold": 0.01}, [{"max_cost": 0.01}], []),
        ("latency", None, {"threshold": 2500}, [{"max_seconds": 2.5}], []),
        ("latency", None, {}, [], ["dropped"]),
        (
            "assert-set",
            None,
            {"threshold": 0.5, "assert": [{"type": USED, "value": "a"}]},
            [A],
            ["stricter"],
        ),
    ],
)
def test_an_assertion_is_carried_over_or_listed(kind, value, more, checks, outcomes):
    result = converted([{"vars": {"q": "x"}, "assert": [{"type": kind, "value": value, **more}]}])
    assert cases_of(result) == [{"id": "t-1", "input": "x", "checks": checks}]
    assert [outcome for _, outcome in differences(result)] == outcomes


def test_tests_in_other_files():
    beside = {
        "default.yaml": "assert: [{type: contains, value: ok}]",
        "more/a.yaml": "- vars: {q: 'file://q.txt'}",
        "more/b.jsonl": '{"q": "bare"}\n{"vars": {"q": "cut',
        "q.txt": "from a file\n",
        "rows.csv": 'q,__expected1,__expected2\nrow,"tool-call-f1: a,b",Note: this\n',
        "book.xlsx": workbook(one=[["q"], ["no"]], two=[["q"], ["sheet"]]),
    }
    names = ["more/*", "rows.csv", "book.xlsx#two", "gone.yaml", "make.py:tests"]
    config = {"defaultTest": "file://default.yaml", "tests": [f"file://{name}" for name in names]}
    result = converted(config, beside=beside)
    assert [case.input for case in result.cases] == ["from a file", "bare", "row", "sheet"]
    assert [len(case.checks) for case in result.cases] == [1, 1, 5, 1]
    assert [(one.file, one.where) for one in result.skipped] == [
        ("more/b.jsonl", "line 2"),
        ("t.yaml", "test 4"),
        ("t.yaml", "test 5"),
    ]


def test_a_row_gives_a_limit_its_threshold():
    rows = "q,__expected1,__expected2,__config:__expected2:threshold\nx,latency(1500),cost,0.02\n"
    (case,) = cases_of(converted(rows, "t.csv"))
    assert case["checks"] == [{"max_seconds": 1.5}, {"max_cost": 0.02}]


def test_a_scenario_crosses_its_configs_with_its_tests():
    test = {"assert": [{"type": "contains", "value": "{{q}}!"}]}
    config = {"scenarios": [{"config": [{"vars": {"q": q}} for q in "ab"], "tests": [test]}]}
    assert [case["checks"] for case in cases_of(converted(config))] == [
        [{"contains": "a!"}],
        [{"contains": "b!"}],
    ]


def test_references_in_a_circle_are_skipped():
    config = {"prompts": [], "a": {"$ref": "#/a"}, "tests": [{"$ref": "#/a"}, "file://b.yaml"]}
    result = converted(config, beside={"b.yaml": "- file://b.yaml"})
    assert ["itself" in one.reason for one in result.skipped] == [True, True]


def test_variables_that_multiply_past_the_limit_are_refused():
    tests = [{"vars": {name: ["x" * 100] * 20 for name in "abc"}}]
    with pytest.raises(TooMuchError, match="GREENROOM_MAX_AUTHORED_BYTES"):
        converted(tests, limits=Limits(authored_bytes=100_000))
