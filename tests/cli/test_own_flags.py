import pytest

from tests.support import chat

MAP = """\
failures:
  detect: [low_score]
  custom:
    - {name: angry, user_says: "lawyer|sue you"}
    - {name: blind_refund, calls: [refund], never_calls: [get_*]}
    - {name: empty_promise, agent_says: have refunded, never_calls: [refund]}
    - {name: outage, result_says: "^503"}
    - {name: by_hand_only}
"""
JOBS = (
    chat("get_order", "refund", request="My LAWYER will call", id="angry"),
    chat("refund", id="blind"),
    chat("get_order", answer="I have refunded it.", id="promise"),
    chat(("get_order", {}, "503 from upstream"), id="down"),
    chat("get_order", "refund", answer="I have refunded it. No lawyer needed.", id="fine"),
)
FLAGGED = {
    "angry": ["angry"],
    "blind": ["blind_refund"],
    "promise": ["empty_promise"],
    "down": ["outage"],
    "fine": [],
}


def flags(greenroom, *filters):
    return {job["id"]: job["flags"] for job in greenroom.json("job", "list", *filters)["jobs"]}


def modes(greenroom, *words):
    found = greenroom.json("coverage", *words)["failure_modes"]
    return {mode["type"]: (mode["status"], mode["evidence"]) for mode in found}


@pytest.mark.parametrize("defined_after", [0, 2, 5])
def test_a_flag_finds_the_jobs_from_before_and_after_it_was_defined(greenroom, defined_after):
    if defined_after:
        greenroom.load(*JOBS[:defined_after])
    greenroom.write("map.yaml", MAP)
    greenroom("coverage")
    greenroom.load(*JOBS)
    assert flags(greenroom) == FLAGGED
    assert flags(greenroom, "--flag", "angry") == {"angry": ["angry"]}
    assert modes(greenroom) == modes(greenroom, "traces.jsonl")
    assert modes(greenroom) == {
        "angry": ("untested", "user says “LAWYER”"),
        "blind_refund": ("untested", "called refund; did not call get_*"),
        "empty_promise": ("untested", "agent says “have refunded”; did not call refund"),
        "outage": ("untested", "result says “503”"),
    }


def test_a_changed_pattern_counts_at_once_and_needs_a_new_profile(greenroom):
    greenroom.write("map.yaml", MAP)
    greenroom.load(*JOBS)
    greenroom("coverage", "export", "-o", "p.json")
    assert greenroom.json("coverage", "p.json")["parts"] == greenroom.json("coverage")["parts"]
    assert "lawyer" not in (greenroom.folder / "p.json").read_text().lower()
    greenroom.write("map.yaml", MAP.replace("lawyer|sue you", "^help"))
    assert set(flags(greenroom, "--flag", "angry")) == FLAGGED.keys() - {"angry"}
    assert "no matches of the flag angry" in greenroom("coverage", "p.json", code=2).stderr


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("{name: a, user_says: '(unclosed'}", "this pattern cannot be used: missing )"),
        ("{name: a, user_says: 'x*'}", "it matches every text"),
        ("{name: loop}", "'loop' is a built-in type"),
        ("{name: two words}", "cannot name a flag"),
    ],
)
def test_a_wrong_flag_is_refused_with_its_line(greenroom, flag, message):
    greenroom.write("map.yaml", f"failures:\n  custom:\n    - {flag}\n")
    refusal = greenroom("coverage", code=2).stderr
    assert refusal.startswith("error: map.yaml:3: ")
    assert message in refusal


def test_a_mark_is_a_failure_mode_that_survives_an_import_and_makes_keep_ask(greenroom):
    greenroom.load(JOBS[4])
    assert greenroom.json("job", "mark", "fine", "wrong_amount")["marks"] == ["wrong_amount"]
    assert greenroom.load(JOBS[4])["duplicates"] == 1
    assert modes(greenroom) == {"wrong_amount": ("untested", "marked by hand")}
    assert greenroom.json("coverage", "suggest")["suggestions"] == []
    assert greenroom.json("keep", "fine", "--yes")["without_checks"]
    greenroom("keep", "fine", "--yes", "--should-not-call", "refund")
    report = greenroom.json("coverage")
    assert (report["score"], report["weak_cases"]) == (1, [])
    greenroom("job", "mark", "fine", "wrong_amount", "--remove")
    assert (modes(greenroom), flags(greenroom)) == ({}, {"fine": []})


def test_a_slip_in_a_flags_name_is_pointed_out(greenroom):
    greenroom.load(JOBS[4])
    assert (
        "did you mean 'low_score'?" in greenroom("job", "list", "--flag", "lowscore", code=2).stderr
    )
    assert "did you mean 'tool_error'?" in greenroom("job", "mark", "fine", "tool_eror").stderr
    greenroom("job", "mark", "fine", "loop", "--remove", code=2)
