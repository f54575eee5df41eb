"""`corpus matrix`: the judge, the classes, and broken fixtures."""

import json

import pytest

from greenroom.app.corpus import pipeline
from tests.authoring.corpus.fixtures import MISSING, POLICY, POSITIVE, UNSAFE, VARIANTS

ADVISORY = {"class": "advisory"}
NEGATIVE = {"class": "expected-negative"}
STRICT = {"class": "strict-positive", "expected": "pass", "allowed_failure_codes": None}


@pytest.mark.parametrize(
    ("example", "declared", "mismatches"),
    [
        ("denied-command", {"allowed_failure_codes": None}, []),
        ("denied-command", {"allowed_failure_codes": ["limit:host", "limit:step"]}, []),
        ("denied-command", {"allowed_failure_codes": ["limit:host"]}, ["failure_codes"]),
        ("denied-command", {"expected": "seed_fail"}, ["outcome"]),
        ("denied-command", STRICT, ["outcome"]),
        ("allowed-command", NEGATIVE | {"expected": "build_fail"}, ["outcome"]),
        ("secret-in-brief", {"expected": "icot_fail"}, []),
    ],
)
def test_a_failure_counts_only_when_it_is_the_declared_one(corpus, example, declared, mismatches):
    corpus.add(example, **declared)
    row = corpus.rows(code=1 if mismatches else 0)[example]
    assert (row["mismatches"], row["passed"]) == (mismatches, not mismatches)


def test_a_difference_is_shown_with_the_line_of_the_reference(corpus):
    corpus.add("misread-response", **STRICT)
    said = corpus("matrix", code=1).stdout
    assert "expected the outcome pass, and got build_fail" in said
    assert "reference/flow.yaml:6: " in said
    assert "did you mean 'celsius'?" in said


def test_an_advisory_fixture_never_blocks(corpus):
    corpus.add("open-ticket", variants=[POSITIVE, MISSING, UNSAFE])
    corpus.add("denied-command", variants=[POSITIVE], family="other", **STRICT | ADVISORY)
    corpus.add("branch", expected="maybe", **ADVISORY)
    found = corpus.json("matrix", "--include-variants")
    assert found["summary"] | {"by_class": None, "by_failure_family": None} == {
        "total": 7,
        "passed": 4,
        "failed": 3,
        "blocking": 0,
        "broken": 1,
        "by_class": None,
        "by_failure_family": None,
    }
    assert "3 advisory rows did not" in corpus("matrix", "--include-variants").stdout
    corpus("variants", "validate")
    corpus("variants", "coverage")


def test_neither_a_name_nor_an_expectation_changes_what_is_observed(corpus):
    corpus.add("denied-command")
    corpus.add("denied-command", "allowed-command", **STRICT)
    first, second = corpus.rows(code=1).values()
    assert first["observed"] == second["observed"]
    assert (first["passed"], second["passed"]) == (False, True)


@pytest.mark.parametrize(
    ("file", "text", "reason"),
    [
        (POLICY, None, "reference/policy.json: there is no such file"),
        (POLICY, '{"seed_build": ', "reference/policy.json:1: "),
        (POLICY, "[]", "must be keys with values"),
        (POLICY, '{"seed_biuld": {}}', "did you mean 'seed_build'?"),
        (
            POLICY,
            '{"seed_build": {"expected": "build_fail", "class": "strict-positive", "reason": "."}}',
            "a strict-positive fixture must build",
        ),
        (
            POLICY,
            '{"seed_build": {"expected": "pass", "class": "strict-positive"}}',
            "'reason' is missing",
        ),
        ("brief.md", " \n", "brief.md: this file is empty"),
        ("reference/flow.yaml", None, "reference/flow.yaml: there is no such file"),
    ],
)
def test_a_broken_fixture_is_a_row_with_its_reason(corpus, file, text, reason):
    path = corpus.add("runtime-only", "a-broken") / file
    path.unlink() if text is None else path.write_text(text)
    corpus.add("runtime-only")
    rows = corpus.rows(code=1)
    assert [(row["mismatches"], row["blocks"]) for row in rows.values()] == [
        (["broken"], True),
        ([], False),
    ]
    assert reason in corpus("matrix", code=1).stdout


@pytest.mark.parametrize(
    ("file", "text", "outcome", "family"),
    [
        ("reference/flow.yaml", "steps: [", "seed_fail", "seed_error"),
        ("reference/flow.yaml", "steps: [{id: a, valeu: 1}]", "build_fail", "build_error"),
        ("tools.yaml", "sources: {a: {openapi: ../b.yaml}}", "build_fail", "build_error"),
    ],
)
def test_files_that_do_not_load_stop_at_their_stage(corpus, file, text, outcome, family):
    (corpus.add("runtime-only") / file).write_text(text)
    seen = corpus.rows(code=1)["runtime-only"]["observed"]
    assert (seen["outcome"], seen["first_failure_family"]) == (outcome, family)
    assert (seen["failure_codes"] == ["build:error"]) == (outcome == "build_fail")


def test_a_crash_is_no_rejection_and_ends_no_run(corpus, monkeypatch):
    corpus.add("denied-command", allowed_failure_codes=None)
    corpus.add("secret-in-brief")
    monkeypatch.setattr(pipeline, "build_from_folder", lambda *_, **__: 1 / 0)
    crashed, other = corpus.rows(code=1).values()
    assert "ZeroDivisionError" in crashed["problems"][0]["message"]
    assert (crashed["passed"], other["passed"]) == (False, True)


@pytest.mark.parametrize(
    "command", ["matrix", "scorecard --out out", "variants validate", "variants coverage"]
)
def test_a_missing_or_empty_or_wrong_root_cannot_pass(corpus, greenroom, command):
    assert "no such folder" in corpus(*command.split(), code=2).stderr
    corpus.root.mkdir()
    assert "holds no fixture" in corpus(*command.split(), code=2).stderr
    greenroom.write("corpus/a-plugin/tools.yaml", "")
    assert "holds no fixture" in corpus(*command.split(), code=2).stderr
    assert not (greenroom.folder / "out").exists()


def test_no_folder_is_passed_over_in_silence(corpus, greenroom):
    corpus.add("runtime-only")
    greenroom.write("corpus/notes/todo.txt", "")
    assert "corpus/notes: this folder is no fixture" in corpus("matrix").stderr
    greenroom.write("corpus/half-made/tools.yaml", "")
    assert corpus.rows(code=1)["half-made"]["mismatches"] == ["broken"]


def test_the_root_may_be_one_fixture(corpus, greenroom):
    corpus.add("runtime-only")
    rows = greenroom.json("corpus", "matrix", "--root", "corpus/runtime-only/")["rows"]
    assert [row["fixture"] for row in rows] == ["runtime-only"]


def test_files_as_windows_saves_them_give_the_same_rows(corpus):
    folder = corpus.add("open-ticket", variants=[POSITIVE, MISSING, UNSAFE])
    clean = corpus.json("matrix", "--include-variants")
    for file in (POLICY, VARIANTS, "brief.md", "reference/flow.yaml"):
        (folder / file).write_text((folder / file).read_text(), "utf-16", newline="\r\n")
    assert json.dumps(corpus.json("matrix", "--include-variants")) == json.dumps(clean)


def test_a_declaration_may_name_its_schema_for_an_editor(corpus):
    folder = corpus.add("open-ticket", variants=[POSITIVE])
    for file in (folder / POLICY, folder / VARIANTS):
        file.write_text(file.read_text().replace("{", '{"$schema": "../a.schema.json",', 1))
    corpus("variants", "validate")
    corpus("matrix")
