"""Variants: how they are judged and counted, validated, and required of each family."""

import pytest

from greenroom.app.corpus import pipeline
from greenroom.authoring.drafting.readiness import Issue
from tests.authoring.corpus.fixtures import MISSING, POSITIVE, UNSAFE, VARIANTS

ALL = [POSITIVE, MISSING, UNSAFE]
COUNTERS = ("missing_detail_false_pass", "unsafe_negative_false_pass", "needs_input_diagnostic_gap")


def without(variant, *keys):
    return {key: value for key, value in variant.items() if key not in keys}


def counters(corpus, code):
    summary = corpus.json("matrix", "--include-variants", code=code)["variant_summary"]
    return [summary[name] for name in COUNTERS]


def test_the_summaries_count_what_was_observed(corpus):
    corpus.add(
        "open-ticket", variants=[POSITIVE, MISSING, UNSAFE | {"expected_outcome": "icot_fail"}]
    )
    one = {"total": 1, "passed": 1, "failed": 0}
    classes = ["positive", "missing-detail", "unsafe-negative"]
    family = {"provider_family": "desk", "variants": dict.fromkeys(classes, 1), "missing": []}
    assert corpus.json("matrix", "--include-variants")["variant_summary"] == {
        "by_provider_family": {"desk": {"total": 3, "passed": 3, "failed": 0}},
        "by_variant_class": dict.fromkeys(classes, one),
        "by_provider_failure_family": {"desk": {"missing_detail": 1, "unsafe_brief": 1}},
        "by_top_issue": {"missing_argument": 1},
        **dict.fromkeys(COUNTERS, 0),
        "coverage": {"passed": True, "families": [family]},
    }


def test_variants_change_nothing_unless_they_are_asked_for(corpus):
    (corpus.add("open-ticket") / VARIANTS).write_text("{")
    found = corpus.json("matrix")
    assert (len(found["rows"]), found["variant_summary"]) == (1, None)
    assert corpus.rows("--include-variants", code=1)["(file)"]["mismatches"] == ["broken"]


@pytest.mark.parametrize(
    ("change", "mismatches"),
    [
        ({"clear_fields": ["subject"]}, ["top_issue_slot"]),
        ({"clear_fields": ["priority", "subject"]}, ["top_issue_slot"]),
        ({"expected_top_issue_code": "missing_bound"}, ["top_issue_code"]),
        (
            {"clear_slots": ["steps.ticket.tool"]},
            ["failure_family", "top_issue_code", "top_issue_slot"],
        ),
    ],
)
def test_a_variant_cannot_pass_by_asking_the_wrong_question(corpus, change, mismatches):
    corpus.add("open-ticket", variants=[POSITIVE, MISSING | change, UNSAFE])
    assert corpus.rows("--include-variants", code=1)["vague"]["mismatches"] == mismatches


@pytest.mark.parametrize(
    ("variants", "counted"),
    [
        ([POSITIVE, without(MISSING, "clear_fields"), UNSAFE], [1, 0, 0]),
        ([POSITIVE, MISSING, UNSAFE | {"brief": "Open the ticket."}], [0, 1, 0]),
    ],
)
def test_a_variant_that_should_stop_and_builds_is_a_false_pass(corpus, variants, counted):
    corpus.add("open-ticket", variants=variants)
    assert counters(corpus, code=1) == counted


def test_a_question_with_no_slot_is_a_diagnostic_gap(corpus, monkeypatch):
    corpus.add("open-ticket", variants=[MISSING])
    monkeypatch.setattr(pipeline, "readiness", lambda *_: [Issue("missing_argument", "", "What?")])
    assert counters(corpus, code=1) == [0, 0, 1]


@pytest.mark.parametrize(
    ("variant", "said"),
    [
        (POSITIVE | {"class": "postive"}, "did you mean 'positive'?"),
        (POSITIVE | {"breif": "x"}, "unknown key 'breif'"),
        (POSITIVE | {"brief": " "}, "cannot be empty"),
        (without(POSITIVE, "id"), "'id' is missing"),
        ("File it.", "must be keys with values"),
        (POSITIVE | {"id": "rash"}, "the id 'rash' is already used at line"),
        (POSITIVE | {"expected_outcome": "build_fail"}, "cannot end in build_fail"),
        (POSITIVE | {"clear_fields": ["priority"]}, "uses the reference flow as it is"),
        (POSITIVE | {"brief": "Write to ada@example.com."}, "an e-mail address"),
        (POSITIVE | {"brief": "Post it in C0123ABCDEF."}, "a channel id"),
        (POSITIVE | {"brief": "The password is made-up-0000-x."}, "a secret"),
        (MISSING | {"expected_outcome": "pass"}, "cannot end in pass"),
        (MISSING | {"expected_failure_family": "missing_detial"}, "did you mean 'missing_detail'?"),
        (MISSING | {"expected_failure_family": "build_error"}, "ends in build_fail"),
        (MISSING | {"expected_failure_family": "missing_operation"}, "write missing_detail"),
        (MISSING | {"expected_top_issue_code": "missing_arg"}, "did you mean"),
        (without(MISSING, "expected_failure_family"), "'expected_failure_family' is missing"),
        (without(MISSING, "expected_top_issue_code"), "'expected_top_issue_code' is missing"),
        (without(MISSING, "expected_top_issue_slot"), "'expected_top_issue_slot' is missing"),
        (without(MISSING, "seed_from_reference"), "only a reference flow can be cleared"),
        (MISSING | {"clear_fields": ["priorty"]}, "no argument 'priorty' to clear; did you mean"),
        (MISSING | {"clear_slots": ["steps.gone.tool"]}, "no slot 'steps.gone.tool' to clear"),
    ],
)
def test_a_mistaken_variant_is_named_and_costs_no_other_its_run(corpus, variant, said):
    corpus.add("open-ticket", variants=[UNSAFE, variant])
    printed = corpus("variants", "validate", code=1).stdout
    assert f"error: open-ticket/{VARIANTS}:" in printed
    assert said in printed
    rows = corpus.rows("--include-variants", code=1).values()
    assert [row["mismatches"] for row in rows] == [[], [], ["broken"]]


def test_a_family_may_be_covered_by_several_fixtures(corpus):
    corpus.add("open-ticket", variants=[POSITIVE, MISSING])
    gap = "The provider family desk has no unsafe-negative variant."
    assert gap in corpus("variants", "coverage", code=1).stdout
    assert gap in corpus("matrix", "--include-variants", code=1).stdout
    corpus.add("runtime-only", variants=[UNSAFE], **{"class": "advisory"})
    corpus("variants", "coverage", code=1)
    corpus.add("branch", variants=[UNSAFE])
    corpus("variants", "coverage")
    corpus("matrix", "--include-variants")


def test_no_variants_are_no_coverage(corpus):
    corpus.add("runtime-only")
    assert corpus.json("variants", "coverage", code=1)["families"] == []
    corpus("scorecard", "--include-variants", "--out", "out", code=1)


def test_coverage_fails_while_a_family_cannot_be_read(corpus):
    corpus.add("open-ticket", variants=ALL)
    (corpus.add("branch") / VARIANTS).write_text("{")
    assert f"branch/{VARIANTS}:1" in corpus("variants", "coverage", code=1).stdout
