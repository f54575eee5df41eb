"""The studio's whole purpose, in a real browser: from a gap to a higher number."""

from playwright.sync_api import expect

from greenroom.core.figures import percent
from tests.studio.shop import open_shop, press


def test_a_gap_is_closed_through_the_queue_and_the_rubric_editor(greenroom, page):
    open_shop(greenroom)
    score, failures = page.locator(".ring"), page.locator("#failures")
    before = greenroom.score()
    page.get_by_role("link", name="Coverage", exact=True).click()
    expect(score).to_have_text(percent(before))
    expect(failures.locator(".aside .status")).to_have_text(["Untested"])

    failures.get_by_role("link", name="Review a job").click()
    page.wait_for_load_state()
    expect(page.locator(".queue-job")).to_contain_text("it scored 0")
    press(page, "a")
    expect(page.get_by_role("heading", name="What should have happened?")).to_be_visible()
    press(page, "Enter")
    editor = page.url
    assert "/studio/case/" in editor

    # A case with no checks covers nothing, and the gap now leads straight to its editor.
    page.get_by_role("link", name="Coverage", exact=True).click()
    expect(score).to_have_text(percent(before))
    expect(failures.locator(".aside .status")).to_have_text(["Test has no checks"])
    failures.get_by_role("link", name="Add checks").click()
    page.wait_for_url(editor)

    page.get_by_role("button", name="Add a check").press("Enter")
    page.get_by_label("Kind").select_option("never_calls")
    page.keyboard.press("Tab")
    page.keyboard.type("ship_order")
    press(page, "Control+Enter")
    expect(page.locator("main > .notice")).to_contain_text("Saved.")

    page.get_by_role("link", name="Coverage", exact=True).click()
    after = greenroom.score()
    assert after > before
    expect(score).to_have_text(percent(after))
    expect(failures.locator(".aside .status")).to_have_text(["Covered"])
    expect(page.locator("#history")).to_contain_text(f"From {percent(before)} to {percent(after)}")
    (file,) = (greenroom.folder / "evals/cases").glob("*.yaml")
    assert "never_calls: ship_order" in file.read_text()
