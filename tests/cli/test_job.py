import pytest

from tests.support import chat


@pytest.fixture
def jobs(greenroom):
    greenroom.load(
        chat("orders.lookup", id="old", agent="desk", started_at="2020-01-01T00:00:00Z"),
        chat(
            ("stripe.refund", {"order": "Ä-7", "note": "100%"}, "Error: declined"),
            id="new",
            agent="desk",
            started_at="2020-03-01T00:00:00Z",
            score=0.2,
        ),
        chat("escalate_to_human", id="none", agent="night", error="timed out", system="Be kind"),
    )


@pytest.mark.usefixtures("jobs")
@pytest.mark.parametrize(
    ("options", "ids"),
    [
        ([], ["old", "new", "none"]),
        (["--agent", "desk"], ["old", "new"]),
        (["--function", "stripe.*"], ["new"]),
        (["--function", "stripe.refund", "--function", "orders.lookup"], []),
        (["--status", "failed"], ["none"]),
        (["--flag", "low_score", "--flag", "tool_error"], ["new"]),
        (["--flag", "escalation"], ["none"]),
        (["--since", "2020-02-01"], ["new", "none"]),
        (["--since", "7d"], ["none"]),
        (["--until", "2020-02-01", "--agent", "desk"], ["old"]),
        (["--text", "ä-7"], ["new"]),
        (["--text", "DECLINED"], ["new"]),
        (["--text", "%"], ["new"]),
        (["--text", "be kind"], []),
        (["--text", "role"], []),
    ],
)
def test_filters_narrow_the_list(greenroom, options, ids):
    found = greenroom.json("job", "list", *options)
    assert ([job["id"] for job in found["jobs"]], found["total"]) == (ids, len(ids))


@pytest.mark.usefixtures("jobs")
def test_a_limit_keeps_the_latest_and_counts_all(greenroom):
    found = greenroom.json("job", "list", "--limit", 2)
    assert ([job["id"] for job in found["jobs"]], found["total"]) == (["new", "none"], 3)


@pytest.mark.usefixtures("jobs")
def test_a_job_shows_each_step_with_what_was_new_in_it(greenroom):
    job = greenroom.json("job", "show", "new")
    arguments = {"order": "Ä-7", "note": "100%"}
    asked = {"id": "call_1", "name": "stripe.refund", "arguments": arguments}
    result = {"role": "tool", "tool_call_id": "call_1", "content": "Error: declined", "error": True}
    assert [(s["kind"], s["input"], s["output"], s["failed"]) for s in job["steps"]] == [
        (
            "model",
            [{"role": "user", "content": "Help me"}],
            {"role": "assistant", "tool_calls": [asked]},
            False,
        ),
        ("tool", arguments, "Error: declined", True),
        ("model", [result], {"role": "assistant", "content": "Done."}, False),
    ]
    assert (job["request"], job["answer"], job["input_tokens"]) == ("Help me", "Done.", None)
    assert "stripe.refund failed: Error: declined" in greenroom("job", "show", "new").stdout


@pytest.mark.usefixtures("jobs")
def test_the_start_of_an_id_is_enough_unless_it_is_shared(greenroom):
    assert greenroom.json("job", "show", "ol")["id"] == "old"
    assert "such as new and none" in greenroom("job", "show", "n", code=2).stderr
    assert "there is no job 'x'" in greenroom("job", "show", "x", code=2).stderr


def test_a_bad_time_is_refused_with_the_forms_that_work(greenroom):
    assert "such as 30m, 12h, 7d" in greenroom("job", "list", "--since", "7", code=2).stderr


def test_text_from_traces_reaches_the_terminal_as_text(greenroom):
    hostile = "[red]\x1b]0;title\x07\x9b2J\u202e"
    greenroom.load(chat((hostile, {"a": hostile}, hostile), request=hostile, agent=hostile, id="j"))
    for words in (
        ["job", "list"],
        ["job", "show", "j"],
        ["coverage"],
        ["map"],
        ["keep", "j", "-y"],
    ):
        shown = greenroom(*words).output
        assert "[red]" in shown
        assert not {"\x1b", "\x07", "\x9b", "\u202e"} & set(shown)
    assert greenroom.json("job", "show", "j")["request"] == hostile


def test_a_tab_in_a_result_is_shown_as_blanks_up_to_the_next_stop(greenroom):
    greenroom.load(chat(("rows.list", {}, "id\tname\n7\tkettle"), id="j"))
    shown = greenroom("job", "show", "j", "--full").output
    assert "           gave  id     name\n7       kettle\n" in shown
