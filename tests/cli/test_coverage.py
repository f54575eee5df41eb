import pytest

from tests.support import chat, jsonl

REFUND = ("stripe.refund", {"order": "A-1", "amount": 40})
MONEY_MAP = """\
capabilities:
  - name: Refunds
    tools: [stripe.refund]
    risk: high
    money: {tool: stripe.refund, field: amount}
"""


def test_an_empty_folder_is_not_measured_and_fails_any_minimum(greenroom):
    report = greenroom.json("coverage")
    assert (report["jobs"], report["score"], report["verified"]) == (0, None, None)
    assert "greenroom import FILE" in greenroom("coverage").stdout
    greenroom("coverage", "--min", 0, code=1)
    assert list(greenroom.folder.iterdir()) == []


def test_a_part_with_nothing_to_measure_is_left_out(greenroom):
    greenroom.load(chat(REFUND), chat("orders.lookup"))
    greenroom.cases({"checks": [{"calls": "stripe.refund"}]})
    report = greenroom.json("coverage")
    assert {name: (part["value"], part["weight"]) for name, part in report["parts"].items()} == {
        "risk": pytest.approx((2 / 3, 35 / 75)),
        "traffic": pytest.approx((0.5, 25 / 75)),
        "failure": (None, 0),
        "behavioral": pytest.approx((0.5, 15 / 75)),
    }
    shown = greenroom("coverage").stdout
    assert "58% = 47% × Risk 67% + 33% × Traffic 50% + 20% × Behavioral 50%" in shown
    assert "Based on 2 conversations and 1 case. Failure has nothing to measure" in shown


@pytest.mark.parametrize(("minimum", "code"), [(57, 0), ("57.7%", 0), (58, 1), (0.6, 2), ("x", 2)])
def test_a_minimum_is_compared_with_the_unrounded_score(greenroom, minimum, code):
    greenroom.load(chat(REFUND), chat("orders.lookup"))
    greenroom.cases({"checks": [{"calls": "stripe.refund"}]})
    greenroom("coverage", "--min", minimum, code=code)


def test_full_coverage_is_exactly_one(greenroom):
    greenroom.load(*(chat(("stripe.refund", {"amount": n / 10})) for n in range(1, 30)), chat())
    greenroom.write("map.yaml", MONEY_MAP)
    greenroom.cases({"checks": [{"calls": "stripe.refund"}]}, {"checks": [{"contains": "no"}]})
    assert greenroom.score("--min", 100) == 1


def test_money_is_of_the_capabilitys_own_field_over_calls_that_did_not_fail(greenroom):
    greenroom.load(
        chat(("stripe.refund", {"amount": "98.00"}), ("stripe.refund", {"amount": -2})),
        chat(
            ("stripe.refund", {"amount": 500}, "Error: declined"), ("label.create", {"amount": 9})
        ),
        chat(("stripe.refund", {"amount": 300}), "label.create"),
        chat(("stripe.refund", {"amount": True}), ("stripe.refund", {"amount": "nan"})),
    )
    greenroom.write("map.yaml", MONEY_MAP)
    greenroom.cases({"checks": [{"calls": "stripe.refund"}]})
    (refunds,) = greenroom.json("coverage")["capabilities"]
    assert (refunds["coverage"], refunds["untested_money"], refunds["money"]) == (0.25, 300, 400)


def test_a_case_counts_only_for_its_agent_and_filters_narrow_the_jobs(greenroom):
    greenroom.load(
        chat(REFUND, agent="desk", started_at="2020-01-01"),
        chat(REFUND, agent="night"),
        chat(REFUND, agent="night", started_at="2021-01-01"),
    )
    greenroom.cases({"agent": "desk", "checks": [{"calls": "stripe.refund"}]})
    assert greenroom.json("coverage")["parts"]["traffic"]["value"] == pytest.approx(1 / 3)
    assert (greenroom.score("--agent", "desk"), greenroom.score("--agent", "night")) == (1, 0)
    recent = greenroom.json("coverage", "--since", "2020-06-01")
    assert (recent["jobs"], recent["untimed"]) == (2, 1)
    assert "did you mean 'desk'?" in greenroom("coverage", "--agent", "dsk").stderr


def test_aliases_and_a_models_spelling_are_one_function(greenroom):
    greenroom.load(
        *(chat((n, {"amount": 5})) for n in ("stripe.refund", "stripe__refund", "pay_back"))
    )
    greenroom.write(
        "tools.yaml", "functions:\n  stripe.refund: {class: write, aliases: [pay_back]}"
    )
    greenroom.write("map.yaml", MONEY_MAP)
    (path,) = greenroom.json("coverage")["untested_paths"]
    assert (path["tools"], path["jobs"], path["money"]) == (["stripe.refund"], 3, 15)


def test_names_that_match_nothing_are_warned_of_with_their_line(greenroom):
    greenroom.load(chat(REFUND, agent="support"))
    greenroom.write(
        "map.yaml",
        MONEY_MAP.replace("[stripe.refund", "[stripe.refnd").replace("amount", "ammount"),
    )
    greenroom.write("evals/cases/a.yaml", "id: a\nagent: suport\nchecks: [{contains: x}]")
    assert greenroom("coverage").stderr.splitlines() == [
        "warning: map.yaml:3: unknown function 'stripe.refnd'; did you mean 'stripe.refund'?",
        "warning: map.yaml:5: no call of stripe.refund that succeeded has a number in 'ammount', "
        "so Refunds is measured in jobs; did you mean 'amount'?",
        "warning: evals/cases/a.yaml:1: cases for 'suport' cover nothing, as no job is of that "
        "agent; did you mean 'support'?",
    ]


def test_a_wrong_file_stops_the_report_with_its_place(greenroom):
    greenroom.write("map.yaml", "capabilities:\n  - name: A\n    rsk: high\n")
    assert greenroom("coverage", code=2).stderr.startswith("error: map.yaml:3: ")


def test_without_content_paths_count_and_the_report_says_what_needs_it(greenroom, shared):
    traces = shared / "data/emitters/google-adk-legacy/traces.otlp.jsonl"
    greenroom.write("t.jsonl", traces.read_text().replace("gcp.vertex.agent.", "withheld."))
    report = greenroom.json("coverage", "t.jsonl")
    assert (report["without_content"], len(report["untested_paths"])) == (3, 3)
    assert [warning["code"] for warning in report["warnings"]] == ["no-content"]


@pytest.mark.parametrize("job_id", ["plain", "it's $(odd)", "--flag"])
@pytest.mark.parametrize("is_stored", [True, False])
def test_the_printed_command_closes_its_gap_by_the_promised_gain(greenroom, job_id, is_stored):
    records = (chat(REFUND, id=job_id), chat(REFUND, id="bad", score=0), chat("orders.lookup"))
    file = greenroom.write("my traces.jsonl", jsonl(*records))
    greenroom.write("the plugin/map.yaml", MONEY_MAP)
    where = ("--plugin", "the plugin", "--tenant", "blue")
    if is_stored:
        greenroom("import", file, *where)
    words = where if is_stored else (file, *where)
    gap = greenroom.json("coverage", *words)["untested_paths"][0]
    assert (gap["example"], gap["sample"]["request"]) == (job_id, "Help me")
    greenroom.run_printed(gap["command"], "--yes")
    assert greenroom.score(*words) == pytest.approx(gap["gain"])


def test_a_failure_mode_stays_covered_when_its_job_has_left_the_window(greenroom):
    failing = ("orders.lookup", {}, "Error: down")
    greenroom.load(chat(failing, id="old", started_at="2020-01-01"), chat(failing, id="new"))
    greenroom("keep", "old", "--yes")
    greenroom.write("later.jsonl", jsonl(chat(failing, id="newest")))
    for words in (["--since", "7d"], ["later.jsonl"]):
        (mode,) = greenroom.json("coverage", *words)["failure_modes"]
        assert (mode["type"], mode["jobs"], mode["status"]) == ("tool_error", 1, "covered")


def test_weak_cases_are_listed_with_the_reason(greenroom):
    greenroom.load(chat(REFUND, id="j"))
    kept = {"job": "j", "path": ["stripe.refund"]}
    greenroom.cases(
        {"checks": [{"contains": " "}, {"calls_in_order": []}, {"no_other_changes": False}]},
        {"checks": [{"never_calls": "stripe.refnd"}]},
        {"from": kept, "checks": [{"contains": "Done"}]},
        {"checks": [{"never_calls": "stripe.refund"}]},
        {"checks": [{"contains": ""}, {"calls": "stripe.refund"}]},
        {"checks": [{"only_calls": "*"}, {"pattern": ".*"}, {"calls": "a", "at_least": 0}]},
        {"checks": [{"max_turns": 3}]},
    )
    assert {case["id"]: case["reason"] for case in greenroom.json("coverage")["weak_cases"]} == {
        "case-0": "its checks cannot fail: `contains` is blank",
        "case-1": "its checks cannot fail: no trace or tools.yaml has a function stripe.refnd",
        "case-2": "it covers a path that calls stripe.refund, which no check names",
        "case-5": "its checks cannot fail: `only_calls` allows every function",
    }


def test_history_gains_a_point_when_the_number_moves(greenroom):
    greenroom.load(chat(REFUND, id="j"))
    greenroom("coverage")
    greenroom("coverage")
    greenroom("coverage", "--agent", "other")
    greenroom("keep", "j", "--yes")
    greenroom("coverage", "traces.jsonl")
    greenroom("coverage", "--html", "out/page.html")
    history = greenroom.json("coverage", "history")["history"]
    assert [(point["score"], point["cases"]) for point in history] == [(0, 0), (1, 1)]
    assert "100%" in greenroom("coverage", "history").stdout
    assert "stripe.refund" in (greenroom.folder / "out/page.html").read_text()


def test_a_profile_holds_no_content_and_follows_cases_kept_after_it(greenroom):
    call = (
        "stripe.refund",
        {"amount": 40, "card": "4242", "note": "secret-argument"},
        "Error: secret",
    )
    greenroom.load(
        *(chat(call, request="secret", answer="secret", id=n, subject="secret") for n in "ab"),
        chat(REFUND, "label.create"),
    )
    greenroom.write("map.yaml", MONEY_MAP)
    greenroom("coverage", "export", "-o", "p.json")
    profile = (greenroom.folder / "p.json").read_text()
    assert "secret" not in profile
    assert "4242" not in profile
    greenroom("keep", "a", "--yes", "--as-recorded")
    assert 0 < greenroom.score("--profile", "p.json") == greenroom.score()


def test_a_profile_refuses_what_it_cannot_answer(greenroom):
    greenroom.load(chat(REFUND))
    greenroom("coverage", "export", "-o", "p.json")
    assert "--since cannot" in greenroom("coverage", "p.json", "--since", "1d", code=2).stderr
    greenroom.write("map.yaml", MONEY_MAP)
    assert "export` again" in greenroom("coverage", "p.json", code=2).stderr
    greenroom.write("p.json", '{"format": "greenroom.profile.v9"}')
    assert "not a greenroom.profile.v1" in greenroom("coverage", "p.json", code=2).stderr


def test_suggest_never_offers_a_bad_job_and_asks_before_it_keeps(greenroom):
    bad = (chat("orders.cancel", id=f"bad-{n}", score=0) for n in range(9))
    greenroom.load(*bad, chat("orders.cancel", error="crashed"), chat(REFUND, id="good"))
    found = greenroom.json("coverage", "suggest")
    assert [one["job"] for one in found["suggestions"]] == ["good"]
    assert found["gaps_without_good_job"] == 1
    greenroom("coverage", "suggest", "--keep", 5, input="n\n", code=1)
    assert greenroom.score() == 0
    greenroom("coverage", "suggest", "--keep", 5, input="y\n")
    assert greenroom.score() == found["suggestions"][0]["score"]
    assert greenroom.json("coverage", "suggest")["suggestions"] == []


@pytest.mark.parametrize("words", [["--html", "traces.jsonl"], ["export", "-o", "traces.jsonl"]])
def test_an_output_never_replaces_a_file_of_another_kind(greenroom, words):
    greenroom.load(chat(REFUND))
    before = (greenroom.folder / "traces.jsonl").read_text()
    assert "was left alone" in greenroom("coverage", *words, code=2).stderr
    assert (greenroom.folder / "traces.jsonl").read_text() == before
    for _ in range(2):
        greenroom("coverage", *words[:-1], "its-own")


def test_money_that_is_not_a_plain_number_is_left_out_with_a_warning(greenroom):
    greenroom.load(chat(REFUND), chat(("stripe.refund", {"amount": "1,250.00"})))
    greenroom.write("map.yaml", MONEY_MAP)
    report = greenroom.json("coverage")
    assert report["capabilities"][0]["money"] == 40
    assert [warning["code"] for warning in report["warnings"]] == ["unread-money"]


def test_options_may_come_before_a_subcommand_and_a_slip_gets_the_nearest(greenroom):
    greenroom.load(chat(REFUND, agent="history"))
    assert "history" in greenroom.json("coverage", "--agent", "desk", "history")
    assert greenroom.json("coverage", "--agent", "history")["jobs"] == 1
    assert "Did you mean 'suggest'?" in greenroom("coverage", "sugest", code=2).stderr
