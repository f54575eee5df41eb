import pytest
import yaml

from tests.support import chat

REFUND = ("stripe.refund", {"order": "A-1", "amount": 40})


def written(greenroom):
    files = sorted((greenroom.folder / "evals/cases").glob("*"))
    loaded = (yaml.safe_load(file.read_text()) for file in files)
    return [case for one in loaded for case in (one if isinstance(one, list) else [one])]


def test_it_shows_what_becomes_source_and_writes_only_on_a_yes(greenroom):
    greenroom.load(chat(REFUND, request="Refund me: pat@mail.test", id="j", agent="desk"))
    assert "pass --yes" in greenroom("keep", "j", code=2).stderr
    shown = greenroom("keep", "j", input="n\n", code=1).stdout
    assert written(greenroom) == []
    greenroom("keep", "j", input="y\n")
    text = (greenroom.folder / "evals/cases/stripe-refund-j.yaml").read_text()
    assert text in shown
    assert "pat@mail.test" not in text
    assert written(greenroom)[0]["checks"] == [
        {"calls": "stripe.refund", "with": REFUND[1], "times": 1},
        {"no_other_changes": True},
    ]


def test_keeping_again_leaves_an_edited_case_alone(greenroom):
    greenroom.load(chat(REFUND, id="j"))
    kept = greenroom.json("keep", "j", "--yes", "--no-verify")
    assert (kept["cases"], kept["label"]) == (["stripe-refund-j-turn-1"], "unverified")
    file = greenroom.folder / kept["files"][0]
    file.write_text(edited := file.read_text().replace("40", "45"))
    assert greenroom.json("keep", "j", "--yes")["written"] is False
    assert (file.read_text(), len(written(greenroom))) == (edited, 1)


@pytest.mark.parametrize("wrong", [{"score": 0.2}, {"error": "crashed"}])
def test_a_bad_job_covers_nothing_until_someone_says_what_should_have_happened(greenroom, wrong):
    greenroom.load(chat(REFUND, id="j", **wrong))
    greenroom("keep", "j", "--yes")
    report = greenroom.json("coverage")
    assert (report["score"], written(greenroom)[0]["checks"]) == (0, [])
    (mode,) = report["failure_modes"]
    assert mode["status"] == "no_checks"
    assert "Test has no checks" in greenroom("coverage").stdout

    greenroom.run_printed(mode["command"], input="n\norders.lookup\nstripe.refund\n\n\ny\n")
    (case,) = written(greenroom)
    assert case["checks"] == [{"calls": "orders.lookup"}, {"never_calls": "stripe.refund"}]
    report = greenroom.json("coverage")
    assert (report["score"], report["weak_cases"]) == (1, [])


def test_an_answer_never_overwrites_a_case_that_someone_edited(greenroom):
    greenroom.load(chat(REFUND, id="j", score=0))
    file = greenroom.folder / greenroom.json("keep", "j", "--yes")["files"][0]
    file.write_text(edited := file.read_text() + "# ask the payments team\n")
    kept = greenroom.json("keep", "j", "--yes", "--should-say", "sorry")
    assert (kept["files"][0], file.read_text()) == ("evals/cases/stripe-refund-j-2.yaml", edited)
    assert greenroom.score() == 1


def test_one_turns_trace_keeps_its_whole_conversation(greenroom):
    greenroom.load(
        chat(REFUND, request="Yes", id="second", conversation="c", started_at=1_700_000_060),
        chat(
            "orders.lookup", answer="Sure?", id="first", conversation="c", started_at=1_700_000_000
        ),
    )
    greenroom("keep", "second", "--yes")
    asks, acts = written(greenroom)
    assert {"never_calls": "stripe.refund"} in asks["checks"]
    assert (acts["input"], acts["history"][-1]["content"]) == ("Yes", "Sure?")
    assert acts["from"]["path"] == ["orders.lookup", "stripe.refund"]
    assert greenroom.score() == 1


def test_redacting_more_rewrites_an_unedited_file_and_never_pretends_otherwise(greenroom):
    greenroom.load(chat(REFUND, request="Refund the Zanzibar lamp from Oslo", id="j"))
    file = greenroom.folder / greenroom.json("keep", "j", "--yes")["files"][0]
    greenroom("keep", "j", "--yes", "--redact", "Zanzibar")
    assert "Zanzibar" not in file.read_text()
    file.write_text(file.read_text() + "# ours\n")
    refusal = greenroom("keep", "j", "--yes", "--redact", "Oslo", code=2).stderr
    assert "holds what you want redacted" in refusal


def test_a_change_that_never_succeeded_is_not_kept_as_the_expectation(greenroom):
    greenroom.load(chat("orders.lookup", (*REFUND, "Error: no such order"), id="j"))
    assert greenroom.json("keep", "j", "--yes")["without_checks"] == ["stripe-refund-j-turn-1"]
    assert greenroom.score() == 0


@pytest.mark.parametrize("answer", [("--should-say", " "), ("--should-call", "")])
def test_a_blank_answer_is_refused(greenroom, answer):
    greenroom.load(chat(REFUND, id="j", score=0))
    assert "is blank" in greenroom("keep", "j", "--yes", *answer, code=2).stderr
    assert written(greenroom) == []


def test_jobs_whose_ids_start_alike_get_files_of_their_own(greenroom):
    ids = ["3a7be91c0000000a", "3a7be91c0000000b"]
    greenroom.load(*(chat(REFUND, id=job_id) for job_id in ids))
    assert [greenroom.json("keep", job_id, "--yes")["files"] for job_id in ids] == [
        [f"evals/cases/{name}.yaml", f"evals/cassettes/{name}-turn-1.json"]
        for name in ("stripe-refund-3a7be91c-000a", "stripe-refund-3a7be91c-000b")
    ]
