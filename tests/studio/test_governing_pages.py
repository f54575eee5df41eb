"""Notifications, the doctor, and "Would have"."""

from playwright.sync_api import expect

from tests.runtime.shop import Shop, refund
from tests.runtime.test_durability import until
from tests.support import chat
from tests.webhook import Webhook


def test_a_rule_is_added_tested_and_removed(greenroom, page):
    with Webhook() as hook:
        page.goto("/studio/notifications")
        page.get_by_label("Name").fill("on call")
        page.get_by_label("Webhook address").fill(hook.url)
        page.get_by_label("A job waits for a person").uncheck()
        page.get_by_role("button", name="Add rule").click()
        expect(page.get_by_role("alert")).to_contain_text("not a notification rule's name")
        page.get_by_label("Name").fill("on-call")
        page.get_by_role("button", name="Add rule").click()
        secret = page.locator("#secret").inner_text()
        page.get_by_role("button", name="Send a test").click()
        expect(page.get_by_role("status")).to_contain_text("was delivered")
        assert hook.received[0].is_signed_with(secret)
        assert "approval.asked" not in page.locator("#rules").inner_text()

        page.get_by_label("Public address").fill("https://gr.example/")
        page.get_by_role("button", name="Save address").click()
        hook.answers = [410]
        greenroom("policy", "refuse", "<b>*", "--id", "soon", "--expires", "1h")
        assert hook.wait_for(2)[1].json["url"] == "https://gr.example/studio/policy#rule:soon"
        until(lambda: greenroom.json("notify", "list")["rules"][0]["disabled"])
        page.reload()
        expect(page.locator("#rules")).to_contain_text("Disabled by its endpoint")
        expect(page.locator("#sent")).to_contain_text("The rule soon (Refuse <b>*) ends")
        assert not any(text in page.content() for text in (secret, "pathsecret"))
        page.get_by_role("button", name="Retry on-call").click()
        assert hook.wait_for(3)[2].id == hook.received[1].id
        page.get_by_role("button", name="Remove on-call").click()
        expect(page.get_by_text("No notification rules yet")).to_be_visible()


def test_the_doctor_gives_each_finding_its_fix(greenroom, page):
    greenroom.load(chat(("get_<b>", {}, "ok")))
    page.goto("/studio/doctor")
    expect(page.locator("#headline")).to_have_text("1 warning.")
    greenroom.run_printed(page.locator("#classes .command").inner_text())
    page.get_by_role("link", name="Check again").click()
    expect(page.locator("#headline")).to_have_text("Nothing wrong was found.")


def test_would_have_shows_each_rule_and_what_happened(greenroom, page):
    shop = Shop(greenroom)
    greenroom("policy", "refuse", "shop.refund", "--shadow", "--id", "watched")
    greenroom("policy", "ask", "shop.mail", "--shadow", "--id", "idle")
    shop.run_flow(refund())
    shop.answer("deny")
    page.goto("/studio/policy")
    rows = [" ".join(row.split()) for row in page.locator("#would-have tbody tr").all_inner_texts()]
    assert rows == [
        "watched shop.refund 1 100%",
        "flow Destructive Refuse Denied by a person 1 1",
        "idle shop.mail 0 No calls",
    ]
