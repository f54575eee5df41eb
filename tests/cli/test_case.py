import json

import pytest

from tests.evals.foreign.samples import CSV, PROMPTFOO

FILE = "evals/cases/golden.yaml"
AWKWARD = [
    {"id": "=1+1", "description": "", "agent": "-a", "input": " two\r\nlines\0 ", "checks": []},
    {"id": "007", "flow": "f", "turns": ["a", {"b": None}], "checks": [{"contains": "'=é;"}]},
    {"id": "json", "input": {"a": [1, 2.5]}, "from": {"job": "j", "path": []}, "checks": []},
    {
        "id": "text",
        "history": [{"role": "user", "content": "a\u2028b"}],
        "input": '{"a": 1}',
        "checks": [{"calls": "a", "with": {"x": None}, "times": 2}, {"no_other_changes": False}],
    },
]


def exported(greenroom, *words):
    lines = greenroom("case", "export", *words).stdout.split("\n")
    return [json.loads(line) for line in lines if line]


def test_the_airline_tasks_give_a_coverage_number(greenroom, shared):
    runs = shared / "data/traces/tau2-bench/gpt-4.1-airline.json"
    before = greenroom.score(runs)
    result = greenroom.json("case", "import", shared / "data/tests")
    assert [(one["format"], len(one["cases"])) for one in result["files"]] == [
        ("ADK", 1),
        ("tau2-bench", 50),
    ]
    assert before == 0 < greenroom.score(runs) < 1
    tasks = json.loads((shared / "data/tests/tau2-airline-tasks.json").read_text())
    criteria = [task["evaluation_criteria"] for task in tasks]
    assert [case["expects"] for case in greenroom.json("case", "list")["cases"][1:]] == [
        sorted({action["name"] for action in one["actions"]}) for one in criteria
    ]


def test_the_tasks_inside_results_import(greenroom, shared, airline):
    result = greenroom.json("case", "import", airline, shared / "data/traces/tau2-bench")
    assert result["imported"] > len({run["task_id"] for run in json.loads(airline.read_text())})
    assert result["skipped"] == []


def test_importing_twice_changes_nothing(greenroom):
    words = ("case", "import", greenroom.write("golden.csv", CSV), "--agent", "shop")
    first = greenroom.json(*words)
    text = (greenroom.folder / FILE).read_text()
    second = greenroom.json(*words)
    assert (first["imported"], second["imported"], second["duplicates"]) == (3, 0, 3)
    assert (greenroom.folder / FILE).read_text() == text
    assert greenroom.json("case", "list", "--agent", "other")["total"] == 0
    assert "golden-refund" in greenroom("case", "list").stdout


def test_a_changed_source_updates_its_file_unless_that_was_edited(greenroom):
    def status(content, *more, code=0):
        result = greenroom.json(
            "case", "import", greenroom.write("golden.csv", content), *more, code=code
        )
        return [one["status"] for one in result["files"]] or result["skipped"][0]["reason"]

    assert status(CSV) == ["written"]
    assert status(CSV + "new,Bye,,,\n") == ["updated"]
    edited = (greenroom.folder / FILE).read_text().replace("Bye", "Goodbye")
    greenroom.write(FILE, edited)
    assert status(CSV + "new,Bye,,,\n") == ["edited"]
    assert "--force" in status(CSV, code=2)
    assert (greenroom.folder / FILE).read_text() == edited
    assert status(CSV, "--force") == ["updated"]


def test_another_file_or_case_of_the_same_name_is_left_alone(greenroom):
    greenroom.write(FILE, "id: golden-hello\n")
    for _ in range(2):
        (one,) = greenroom.json("case", "import", greenroom.write("golden.csv", CSV))["files"]
        assert one["file"] == "evals/cases/golden-2.yaml"
        assert one["cases"] == ["golden-refund", "golden-status", "golden-hello-2"]
    assert (greenroom.folder / FILE).read_text() == "id: golden-hello\n"


def test_what_was_not_carried_over_is_listed_and_is_no_failure(greenroom):
    text = greenroom("case", "import", greenroom.write("shop.yaml", PROMPTFOO)).stdout
    assert 'Dropped: no check does this\n  similar: "Sorry"  shop-refund\n' in text
    assert "covering nothing yet: shop-2, shop-3" in text


def test_a_folder_imports_a_configs_own_files_once(greenroom):
    greenroom.write("suite/promptfooconfig.yaml", "prompts: ['{{q}}']\ntests: file://rows/*.csv")
    greenroom.write("suite/rows/a.csv", "q,__expected\nHi,contains: Hello\n")
    greenroom.write("suite/package.json", '{"name": "x"}')
    result = greenroom.json("case", "import", "suite")
    assert [one["cases"] for one in result["files"]] == [["promptfooconfig-1"]]
    assert "package.json" in result["warnings"][0]


def test_a_skipped_row_exits_with_one(greenroom):
    result = greenroom.json("case", "import", greenroom.write("a.csv", CSV + 'x,"cut'), code=1)
    assert (result["imported"], result["skipped"][0]["where"]) == (3, "line 5")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "Frage;Werkzeuge\nHallo;a\n", "--column input=HEADER"),
        ("a.csv", "input,tools\n", "no tests"),
        ("a.json", '{"name": "x"}', '["name"]'),
        ("a.json", '[{"vars": ', "a.json:1"),
        ("a.json", "[" * 100_000, "nested"),
        ("a.yaml", "tests:\n  - a: b\n c", "a.yaml:3"),
        ("a.yaml", "", "empty"),
    ],
    ids=lambda value: value[:20],
)
def test_nothing_read_exits_with_two_and_names_the_cause(greenroom, name, content, cause):
    assert cause in greenroom("case", "import", greenroom.write(name, content), code=2).stderr
    assert not (greenroom.folder / "evals").exists()


def test_columns_can_be_named(greenroom):
    greenroom.write("a.csv", "Frage;Werkzeuge\r\nGrüße;a\r\n".encode("cp1252"))
    words = ("case", "import", "a.csv", "--column", "input=Frage", "--column")
    assert "did you mean 'Werkzeuge'" in greenroom(*words, "tools=Werkzeug", code=2).stderr
    greenroom(*words, "tools=Werkzeuge")
    assert exported(greenroom) == [{"id": "a-1", "input": "Grüße", "checks": [{"calls": "a"}]}]


@pytest.mark.parametrize("name", ["all.csv", "all.jsonl"])
def test_an_export_reads_back_whole(greenroom, name):
    greenroom.cases(*AWKWARD)
    greenroom("case", "export", "-o", name)
    again = greenroom.json("case", "import", name)
    assert (again["imported"], again["duplicates"]) == (0, 4)
    (greenroom.folder / "other").mkdir()
    greenroom("case", "import", name, "--plugin", "other")
    assert exported(greenroom, "--plugin", "other") == AWKWARD
    assert "\n'=1+1,'-a," in greenroom("case", "export", "--format", "csv").stdout
