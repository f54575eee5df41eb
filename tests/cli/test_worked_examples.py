"""Reports agree with answers that were worked out apart from this code."""

import json
import shutil

import pytest

from tests.support import jsonl


def assert_agrees(report, expected):
    assert report["jobs"] == expected["jobs"]
    assert report["score"] == pytest.approx(expected["score"], abs=1e-9)
    for name, part in expected["parts"].items():
        assert {key: report["parts"][name][key] for key in part} == pytest.approx(part, abs=1e-9)
    for key in ("untested_paths", "capabilities", "failure_modes"):
        rows = [{name: row[name] for name in expected[key][0]} for row in report[key]]
        assert sorted(map(comparable, rows)) == sorted(map(comparable, expected[key]))
    busiest = [row["jobs"] for row in report["untested_paths"]]
    assert busiest == sorted(busiest, reverse=True)
    assert [c["name"] for c in report["capabilities"]] == [
        c["name"] for c in expected["capabilities"]
    ]


def comparable(row):
    return json.dumps({k: round(v, 9) if type(v) is float else v for k, v in row.items()})


@pytest.fixture(params=["coverage-small", "airline"])
def example(request, greenroom, shared, airline):
    source = shared / "worked" / request.param
    for file in source.rglob("*.yaml"):
        greenroom.write(str(file.relative_to(source)), file.read_bytes())
    traces = airline if request.param == "airline" else source / "traces.jsonl"
    return traces, json.loads((source / "expected.json").read_text())


def test_files_alone_give_the_answer_and_store_nothing(greenroom, example):
    traces, expected = example
    assert_agrees(greenroom.json("coverage", traces), expected)
    assert not (greenroom.folder / ".greenroom").exists()


def test_the_store_and_then_its_profile_alone_give_the_answer(greenroom, example):
    traces, expected = example
    greenroom("import", traces)
    assert_agrees(greenroom.json("coverage"), expected)
    greenroom("coverage", "export")
    shutil.rmtree(greenroom.folder / ".greenroom")
    assert_agrees(greenroom.json("coverage", "--profile", "evals/profile.json"), expected)
    assert_agrees(greenroom.json("coverage", "evals/profile.json"), expected)


@pytest.mark.slow
@pytest.mark.parametrize("repeats_history", [False, True])
def test_a_trace_for_each_turn_gives_the_answer_of_whole_conversations(
    greenroom, shared, airline, repeats_history
):
    turns = []
    for number, run in enumerate(json.loads(airline.read_text())):
        messages = run["traj"][1:]
        starts = [i for i, message in enumerate(messages) if message["role"] == "user"]
        for start, stop in zip(starts, [*starts[1:], len(messages)], strict=True):
            turns.append(
                {
                    "conversation": number,
                    "started_at": 1_700_000_000 + start * 10,
                    "score": run["reward"],
                    "messages": messages[0 if repeats_history else start : stop],
                }
            )
    plugin = shared / "worked/airline"
    words = ("coverage", greenroom.write("turns.jsonl", jsonl(*turns)), "--plugin", plugin)
    joined, apart = greenroom.json(*words), greenroom.json(*words, "--by", "trace")
    assert_agrees(joined, json.loads((plugin / "expected.json").read_text()))
    assert (joined["unit"], joined["traces"]) == ("conversation", len(turns))
    assert (apart["unit"], apart["jobs"]) == ("trace", len(turns))


def test_with_no_files_the_airline_runs_are_classed_and_raise_no_injection_flag(
    greenroom, shared, airline
):
    report = greenroom.json("coverage", airline)
    known = greenroom.json("coverage", airline, "--plugin", shared / "worked/airline")
    assert all(row["guessed"] for row in report["functions"])
    assert {row["name"]: row["changes"] for row in report["functions"]} == {
        row["name"]: row["changes"] for row in known["functions"]
    }
    assert [(one["tool"], one["field"]) for one in report["money_suggestions"]] == [
        ("book_reservation", "payment_methods[].amount"),
        ("send_certificate", "amount"),
    ]
    assert {row["untested_money"] for row in report["capabilities"]} == {None}
    assert "prompt_injection" not in {mode["type"] for mode in report["failure_modes"]}


@pytest.mark.slow
def test_suggested_airline_jobs_are_good_and_gain_what_was_promised(greenroom, shared, airline):
    for name in ("tools.yaml", "map.yaml"):
        greenroom.write(name, (shared / "worked/airline" / name).read_bytes())
    greenroom("import", airline)
    found = greenroom.json("coverage", "suggest")
    gains = [one["gain"] for one in found["suggestions"]]
    assert len(gains) == 10
    assert gains == sorted(gains, reverse=True)
    assert {greenroom.json("job", "show", one["job"])["score"] for one in found["suggestions"]} == {
        1
    }
    greenroom("coverage", "suggest", "--keep", 10, "--yes")
    report = greenroom.json("coverage")
    assert report["score"] == pytest.approx(found["score"] + sum(gains), abs=1e-9)
    assert (report["weak_cases"], report["cases_without_checks"]) == ([], [])
