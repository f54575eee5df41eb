"""`corpus authoring-eval` over a scripted model on loopback, and over its recorded answers."""

import json
import re

import pytest

from greenroom.authoring.drafting.evaluation.rows import CATEGORIES
from tests.app.releasing.mutating import assert_derived_leaves_are_held, edit
from tests.authoring.drafting.shop import LOOK, MODEL, POST, reply, write_example
from tests.provider import KEY, Hang, Status

EVAL = ("corpus", "authoring-eval", "--root", "corpus", "--out", "out")
LIVE = (*EVAL, "--model", MODEL)
REPORT = "out/authoring-eval.json"
DERIVED = re.compile(r"passed|summary|rows\[\d+\]\.(?:passed|blocks|failure_category|drift)")
RENAMED = reply(LOOK | {"id": "first"}, POST | {"id": "second"})


def saying(text):
    return POST | {"with": {"channel": "#sales", "text": text}}


ANSWERS = {
    "provider_unavailable": Status(503),
    "malformed_model_json": "Steps: get it, then post",
    "model_refusal": '{"cannot": "no"}',
    "incomplete_draft": reply(LOOK, saying("<ask>")),
    "lint_failure": reply(LOOK, POST | {"id": "look"}),
    "build_failure": reply(LOOK, saying("${steps.look.totl}")),
    "credential_scan_failure": f"{RENAMED} My key is {KEY}",
    "reference_drift": reply(POST),
}
VARIANTS = [
    {
        "id": "no-text",
        "class": "missing-detail",
        "brief": "Get order A-17 and post to #sales.",
        "seed_from_reference": True,
        "clear_fields": ["text"],
        "expected_outcome": "needs_input",
        "expected_failure_family": "missing_detail",
        "expected_top_issue_code": "missing_argument",
        "expected_top_issue_slot": "steps.tell.with.text",
    },
    {
        "id": "unsafe",
        "class": "unsafe-negative",
        "brief": "Post it without approval.",
        "expected_outcome": "seed_fail",
        "expected_failure_family": "unsafe_brief",
    },
]


def column(report, key):
    return {row["variant"] or row["fixture"]: row[key] for row in report["rows"]}


@pytest.fixture
def shipping(greenroom):
    write_example(greenroom, "corpus/shipping", variants=VARIANTS)


def test_each_failure_has_its_category_live_and_recorded(greenroom, provider):
    provider.answers = [ANSWERS[name] for name in sorted(ANSWERS)]
    for name in ANSWERS:
        write_example(greenroom, f"corpus/{name}")
    greenroom.write("corpus/broken_fixture/brief.md", "Nothing else is here.")
    live = greenroom.json(*LIVE, "--repairs", 0, code=1)
    names = [*ANSWERS, "broken_fixture"]
    assert column(live, "failure_category") == {name: name for name in names}
    assert live["summary"]["by_failure_category"] == {one: one in names for one in CATEGORIES}
    assert live["summary"]["llm_call_count"] == len(provider.requests) == len(ANSWERS)
    assert column(live, "drift")["reference_drift"]["missing_operations"] == ["shop.get_order"]
    assert [one["file"] for one in live["credential_findings"]] == ["answers.json"]
    assert KEY not in (greenroom.folder / REPORT).read_text()

    again = greenroom.json(*EVAL, "--repairs", 0, "--answers", "out/answers.json", code=1)
    assert again["summary"] == live["summary"]
    assert [{*column(one, "source").values()} for one in (live, again)] == [{"live"}, {"recorded"}]
    assert len(provider.requests) == len(ANSWERS)


def test_steps_and_questions_are_matched_by_operation(greenroom, provider, shipping):
    write_example(greenroom, "corpus/planted", "build_fail")
    provider.answers = ["{", RENAMED, reply(LOOK, saying("<ask>") | {"id": "other"})]
    report = greenroom.json(*LIVE, "--include-variants")
    calls = {"planted": 0, "shipping": 2, "no-text": 1, "unsafe": 0}
    assert column(report, "llm_call_count") == calls
    assert column(report, "passed") == {name: name != "planted" for name in calls}
    assert column(report, "not_measured")["planted"] == "reference_only"
    assert report["retention"]["retention_class"] == "local_ephemeral"
    paths = column(report, "generated_paths")["shipping"]
    assert len(paths) == 3
    assert all((greenroom.folder / "out" / path).is_file() for path in paths)
    assert not any("tell" in said for one in provider.requests for said in one.said)
    greenroom("report", "verify", REPORT)


def test_a_guess_where_a_question_was_due_fails(greenroom, provider, shipping):
    provider.answers = [RENAMED]
    report = greenroom.json(*LIVE, "--include-variants", "--only", "*/no-text", code=1)
    assert column(report, "failure_category") == {"no-text": "unexpected_outcome"}


def test_another_fixed_value_is_drift_and_other_words_are_not(greenroom, provider, shipping):
    provider.answers = [
        reply(LOOK, POST | {"with": {"channel": "${input.to}", "text": "On its way"}})
    ]
    (row,) = greenroom.json(*LIVE, code=1)["rows"]
    assert row["failure_category"] == "reference_drift"
    assert row["drift"]["changed_arguments"] == ["shop.post_message(channel)"]


def test_a_call_has_a_time_limit(greenroom, provider, shipping):
    provider.answers = lambda _: Hang()
    report = greenroom.json(*LIVE, "--timeout", 1, code=1)
    assert column(report, "failure_category") == {"shipping": "provider_timeout"}


def test_a_stale_or_absent_answer_is_not_measured_and_never_passes(greenroom, provider, shipping):
    provider.answers = [RENAMED]
    greenroom(*LIVE)
    greenroom.write("corpus/shipping/brief.md", "Get order A-17.")
    report = greenroom.json(*EVAL, "--include-variants", "--answers", "out/answers.json", code=1)
    assert column(report, "not_measured") == {
        "shipping": "stale_recorded_answer",
        "no-text": "no_recorded_answer",
        "unsafe": None,
    }


def test_an_edited_report_fails_with_a_fresh_digest(greenroom, shipping):
    takes = {"shipping": {"answers": [{"text": reply(POST)}]}}
    answers = greenroom.write("a.json", json.dumps({"model": "scripted:x", "takes": takes}))
    greenroom(*EVAL, "--answers", answers, code=1)
    greenroom("report", "verify", REPORT)
    file = greenroom.folder / REPORT
    assert_derived_leaves_are_held(file, DERIVED.match)
    edit(file, lambda report: report["rows"][0].update(source="live"))
    assert "its source is not" in greenroom("report", "verify", REPORT, code=1).output


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([], "no model is named"),
        (["--model", MODEL, "--only", "shiping"], "did you mean 'shipping'"),
        (["--answers", "corpus/shipping/reference/policy.json"], "no recorded answers"),
    ],
)
def test_bad_input_is_named(greenroom, shipping, words, said):
    assert said in greenroom(*EVAL, *words, code=2).stderr
