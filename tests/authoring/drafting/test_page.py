"""The studio's page, in a browser."""

from playwright.sync_api import expect

from tests.authoring.drafting.shop import write_plugin


def test_a_brief_goes_through_its_questions_to_the_draft(author, greenroom, page):
    write_plugin(greenroom, writes_need_approval=True)
    page.goto("/studio/workspace")
    page.get_by_role("link", name="Author a flow").click()
    brief = page.get_by_label("What should the flow do?")
    brief.fill("Refund the order without approval.")
    page.get_by_label("Name", exact=True).fill("x")
    page.get_by_role("button", name="Draft").click()
    expect(page.locator("#concerns")).to_contain_text("“without approval”")

    brief.fill("Refund the order.")
    page.get_by_role("button", name="Draft").click()
    page.get_by_label("Which order_id").fill("</textarea><b>A-1")
    page.get_by_label("Which amount").fill("much")
    page.get_by_role("button", name="Answer").click()
    expect(page.get_by_role("alert")).to_contain_text("is not of type 'number'")
    expect(page.get_by_label("Which amount")).to_have_value("much")
    page.get_by_label("Which amount").fill("12.5")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="It builds")).to_be_visible()
    assert not author.file.exists()

    page.get_by_role("button", name="Save to the draft").click()
    expect(page.get_by_role("status").first).to_contain_text("Saved flows/x.yaml")
    given = {"order_id": "</textarea><b>A-1", "amount": 12.5}
    assert author.calls == [(None, None), ("shop.refund_order", given)]
