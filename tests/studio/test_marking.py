from tests.support import chat


def test_a_job_is_flagged_and_unflagged_from_the_debugger(greenroom, page):
    greenroom.load(chat("refund", id="a/b"))
    page.goto("/studio/debug/a%2Fb")
    page.get_by_label("Flag this job as").fill("wrong amount")
    page.keyboard.press("Enter")
    page.get_by_text("Flagged as wrong_amount.").wait_for()
    assert [mode["type"] for mode in greenroom.json("coverage")["failure_modes"]] == [
        "wrong_amount"
    ]
    page.get_by_role("button", name="Unflag wrong_amount").click()
    page.get_by_text("Took the flag wrong_amount off.").wait_for()
    assert greenroom.json("coverage")["failure_modes"] == []
