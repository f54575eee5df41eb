"""Where two limits meet. Each by itself is held beside the code that it bounds."""

from tests.support import chat
from tests.traces.test_bad_input import nested


def test_a_job_at_the_nesting_limit_is_not_kept_as_a_file_past_it(greenroom, monkeypatch):
    greenroom.load(chat(("refund", nested(200)), id="deep"))
    words = ("keep", "deep", "--yes", "--no-verify")
    assert "GREENROOM_MAX_NESTING" in greenroom(*words, code=2).stderr
    assert greenroom.json("case", "list")["total"] == 0
    monkeypatch.setenv("GREENROOM_MAX_NESTING", "210")
    greenroom(*words)
    assert greenroom.json("case", "list")["total"] == 1
