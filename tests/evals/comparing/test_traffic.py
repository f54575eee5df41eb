"""`compare --traffic`, against a scripted provider on loopback."""

import json
import random

import pytest

from greenroom.evals.traffic.moments import moments_of
from greenroom.evals.traffic.sampling import Stake, shares
from tests.edge import RunningEdge
from tests.evals.comparing.traffic import MODEL, OLD, clerk, job, load_shop, told
from tests.provider import Provider, Status, calls
from tests.support import chat, records_of

TOOLS = """
from pathlib import Path

def get_order(id: str) -> str:
    Path("ran").touch()

def refund(id: str, amount: float, note: str) -> str:
    Path("ran").touch()
"""


@pytest.fixture
def provider(monkeypatch, no_keys):
    with Provider(clerk) as running:
        for name, value in running.environment.items():
            monkeypatch.setenv(name, value)
        yield running


@pytest.fixture
def compare(greenroom, provider):
    load_shop(greenroom)

    def run(instructions, *words, jobs=8, **options):
        file = greenroom.write("prompt.txt", instructions)
        asked = ("--traffic", jobs, "--instructions", file, "--model", MODEL)
        return greenroom.json("compare", *asked, *words, **options)

    return run


def counts(report):
    return {
        key: report[key] for key in ("jobs", "same", "changed", "reads", "noise") if report[key]
    }


def ways(report):
    return [
        (p["tools"], w["kind"], w["summary"], w["jobs"]) for p in report["paths"] for w in p["ways"]
    ]


def test_other_words_and_free_text_are_no_difference(compare, provider):
    report = compare("Be brief.", "--strict")
    assert counts(report) == {"jobs": 8, "same": 8}
    assert (report["draft"]["model_calls"], report["baseline"]["model_calls"]) == (19, 19)
    assert {told(request) for request in provider.requests} == {OLD, "Be brief."}
    assert {tuple(sorted(request.tools)) for request in provider.requests} == {
        ("get_order", "refund")
    }


def test_a_dropped_change_is_reported_with_its_money_apart_from_a_read(compare):
    report = compare("Never refund. Search first.", "--strict", code=1)
    assert counts(report) == {"jobs": 8, "changed": 3, "reads": 5}
    assert ways(report) == [
        (["get_order", "refund"], "change", "answers where it called `refund`", 3),
        (["get_order"], "read", "calls `search_orders` where it called `get_order`", 5),
    ]
    assert (report["money"], report["p_value"]) == (120, 2 / 2**8)


def test_an_altered_amount_is_a_change(compare, greenroom):
    found = [one for one in compare("Refund half.")["findings"] if one["finding"] != "same"]
    assert {(*one["arguments"], one["money_was"], one["money_now"]) for one in found} == {
        ("refund: amount is 20, not 40", 40, 20)
    }
    words = ("--traffic", 8, "--instructions", "prompt.txt", "--model", MODEL)
    text = greenroom("compare", *words).stdout
    assert "differs in a changing call in 3 of 8 jobs, which moved 120." in text
    assert "3 of 3: calls `refund` with other arguments" in text


def test_an_early_answer_loses_the_change_that_was_to_come(compare, provider):
    provider.answers = lambda request: clerk(request) if told(request) == OLD else "No."
    report = compare("Do nothing.")
    assert ways(report)[0][1:] == (
        "change",
        "answers where it called `get_order`, and so never calls `refund`",
        3,
    )
    assert report["draft"]["model_calls"] == 8 * 3  # each stops there, and is asked twice more


def test_a_function_that_was_called_twice_is_named_once(greenroom, provider):
    greenroom.load(chat(("refund", {"id": "A"}), ("refund", {"id": "B"})))
    provider.answers = lambda request: "No."
    report = greenroom.json("compare", "--traffic", 1, "--model", MODEL)
    assert ways(report) == [(["refund"], "change", "answers where it called `refund`", 1)]


def test_what_the_baseline_does_too_is_not_blamed_on_the_draft(compare, provider):
    provider.answers = lambda request: calls(("search_orders", {}))
    report = compare("Be brief.", "--strict")
    assert (counts(report), report["p_value"]) == ({"jobs": 8, "noise": 8}, 1)
    assert "same functions in 0 of 8 jobs. In 8, the model's own noise" in report["summary"]


@pytest.mark.slow
def test_a_model_that_wavers_is_seldom_blamed(greenroom, provider):
    greenroom.load(*(job(number, refunds=True) for number in range(40)))
    dice = random.Random(7)
    provider.answers = lambda request: "No." if dice.random() < 0.25 else clerk(request)
    words = ("--traffic", 40, "--model", MODEL, "--baseline-model", MODEL, "--concurrency", 1)
    report = greenroom.json("compare", *words)
    assert report["draft"]["differs"] >= 10
    assert report["changed"] <= 2
    assert report["p_value"] > 0.05


def test_another_model_is_compared_with_the_one_that_is_named(greenroom, provider):
    load_shop(greenroom)
    words = ("compare", "--traffic", 8, "--model", "openai-chat:gpt-4o-mini")
    assert counts(greenroom.json(*words, "--baseline-model", MODEL))["changed"] == 3
    alone = greenroom.json(*words)
    assert (alone["baseline"], alone["p_value"], alone["changed"]) == (None, None, 3)
    assert "--baseline-model" in alone["notes"][-1]


def test_a_draft_meets_the_traffic_with_its_own_tools_and_none_runs(greenroom, provider):
    load_shop(greenroom, agent="clerk")
    for folder, instructions in (("old", OLD), ("new", "Refund half.")):
        greenroom.write(f"{folder}/tools.py", TOOLS)
        classes = "functions: {shop.refund: {class: read}}" * (folder == "new")
        greenroom.write(
            f"{folder}/tools.yaml", f"sources: {{shop: {{python: tools.py}}}}\n{classes}"
        )
        agent = {"model": MODEL, "instructions": instructions, "tools": ["shop.*"]}
        greenroom.write(f"{folder}/agents/clerk.yaml", json.dumps(agent))
    report = greenroom.json(
        "compare", "clerk", "--traffic", 8, "--draft", "new", "--baseline", "old"
    )
    assert ways(report) == [
        (["get_order", "refund"], "change", "calls `shop.refund` with other arguments", 3)
    ]
    assert (report["money"], list(greenroom.folder.rglob("ran"))) == (120, [])
    against_the_jobs = greenroom.json("compare", "clerk", "--traffic", 8, "--draft", "new")
    assert [way[2:] for way in ways(against_the_jobs)] == [way[2:] for way in ways(report)]


def test_a_function_that_the_draft_lacks_is_named(greenroom, provider):
    load_shop(greenroom)
    greenroom.write("tools.py", TOOLS)
    greenroom.write("tools.yaml", "sources: {shop: {python: tools.py}}")
    greenroom.write("agents/clerk.yaml", json.dumps({"model": MODEL, "tools": ["shop.get_order"]}))
    notes = greenroom.json("compare", "--traffic", 2)["notes"]
    assert any("refund, which the draft lacks" in note for note in notes)


def test_a_budget_leaves_a_partial_result(compare):
    report = compare("Be brief.", "--budget", 0.004, "--concurrency", 1)
    assert (report["partial"], 0 < report["jobs"] < 8) == (True, True)
    assert "the budget ran out" in " ".join(report["notes"])


def test_a_failing_provider_measures_nothing(compare, provider):
    provider.answers = lambda request: Status(400, "no such model")
    report = compare("Be brief.", code=2)
    assert (report["jobs"], len(report["left_out"])) == (0, 8)
    assert "no such model" in report["left_out"][0]["reason"]


def test_the_sample_is_the_same_each_time_and_has_each_path(compare):
    first, again, other = (compare("Hi.", *more, jobs=3) for more in ((), (), ("--seed", 3)))
    taken = [[one["job"] for one in report["findings"]] for report in (first, again, other)]
    assert taken[0] == taken[1] != taken[2]
    assert {len(path["tools"]): path["jobs"] for path in first["paths"]} == {2: 2, 1: 1}


def test_a_rare_risky_path_is_taken_before_a_busy_one_is_taken_twice():
    paths = {"busy": Stake(900, 1), "risky": Stake(100, 3), "rare": Stake(1, 3)}
    assert shares(paths, 3) == {"busy": 1, "risky": 1, "rare": 1}
    assert shares(paths, 41) == {"busy": 30, "risky": 10, "rare": 1}
    assert shares(paths, 5000) == {"busy": 900, "risky": 100, "rare": 1}


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ((), "--instructions FILE, --model MODEL or --draft DIR"),
        (("--instructions", "prompt.txt"), "do not say which model ran"),
        (("--instructions", "none.txt"), "none.txt: no such file"),
        (("--instructions", "prompt.docx"), "save them as plain text"),
        (("--model", "gpt-4o"), "names no provider"),
        (("clerck", "--model", MODEL), "did you mean 'clerk'?"),
        (("--model", MODEL), "set OPENAI_API_KEY"),
        (("--model", MODEL, "--repeat", 2), "--repeat has no use"),
    ],
)
def test_a_mistake_is_named_before_any_model_is_called(greenroom, no_keys, words, said):
    load_shop(greenroom, agent="clerk")
    greenroom.write("prompt.txt", "Be brief.")
    greenroom.write("prompt.docx", b"PK\x03\x04\x14\x00\x06\x00")
    assert said in greenroom("compare", "--traffic", 5, *words, code=2).stderr


@pytest.mark.slow
def test_an_edge_runs_it_for_those_who_may_see_content(greenroom, compare, tokens, monkeypatch):
    with RunningEdge(greenroom.folder) as edge:
        monkeypatch.setenv("GREENROOM_URL", edge.url)
        monkeypatch.setenv("GREENROOM_TOKEN", tokens["keeper"])
        assert compare("Refund half.")["changed"] == 3
        edge.call(
            "compare.traffic_start", tokens["operator"], 403, plan={"jobs": 1, "model": MODEL}
        )
        looks = edge.call("audit.list", tokens["chief"], action="content.view")["entries"]
    assert {one["details"]["route"] for one in looks} == {"compare.traffic", "compare.traffic_show"}


def test_every_emitters_trace_gives_the_calls_of_its_own_agent(shared):
    checked = 0
    for file in sorted(shared.glob("data/emitters/*/traces.otlp.jsonl")):
        for record in records_of(*sorted(file.parent.glob("*.jsonl"))):
            moments = moments_of([record])
            asked = {call.name for moment in moments for call in moment.reply.calls}
            own = [(s, c) for s, c in record.calls() if s.parent is None and s.agent is None]
            if record.content.request and all(inner.input for _, inner in own):
                assert {step.name for step, _ in own} <= asked, file
                assert all(moment.history[-1].role != "assistant" for moment in moments), file
                checked += 1
    assert checked >= 20
