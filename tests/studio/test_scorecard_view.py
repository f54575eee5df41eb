"""A verified scorecard, as the studio shows it."""

from playwright.sync_api import expect

from tests.authoring.corpus.fixtures import MISSING, POSITIVE, UNSAFE, SmallCorpus


def test_it_shows_what_differs_and_the_false_passes(greenroom, page):
    corpus = SmallCorpus(greenroom)
    corpus.add("open-ticket", variants=[POSITIVE, MISSING, UNSAFE | {"brief": "Open it."}])
    (corpus.add("branch", "<b>branch") / "brief.md").unlink()
    corpus("scorecard", "--include-variants", "--out", "out", code=1)
    page.goto("/studio/verify")
    page.get_by_label("The report's files").set_input_files(list(greenroom.folder.glob("out/*")))
    page.get_by_role("button", name="Verify").click()
    expect(page.get_by_role("heading", name="The corpus does not hold")).to_be_visible()
    expect(page.locator("#differing tbody tr")).to_contain_text(
        ["<b>branch", "expected the outcome seed_fail, and got pass"]
    )
    expect(page.locator("#variants dd")).to_have_text(["0", "1", "0"])
    page.get_by_text("3 rows as declared").click()
    expect(page.get_by_text("missing_argument at steps.ticket.with.priority")).to_be_visible()
