"""Four eyes in the studio."""

from playwright.sync_api import expect

from tests.studio.policy_desk import words
from tests.support import chat


def sign_in(page, admin):
    page.context.clear_cookies()
    page.goto("/signin")
    page.get_by_label("Token").fill(admin.token)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def test_a_rule_is_enforced_by_one_admin_and_approved_by_another(office, greenroom, page):
    greenroom.load(chat(("pay.refund", {"amount": 500}), id="large"), chat("pay.lookup", id="look"))
    office.ann("policy", "allow", "pay.refund", "--first", "--shadow", "--id", "all")
    sign_in(page, office.ann)
    page.goto("/studio/policy")
    page.get_by_role("button", name="Enforce all").click()
    expect(page.get_by_role("status")).to_contain_text("waits for another admin")
    expect(page.locator("#decide")).to_contain_text("You cannot approve it: ann proposed it")
    expect(page.locator("#decide button")).to_have_text(["Withdraw"])

    sign_in(page, office.bo)
    page.goto("/studio/policy")
    expect(page.get_by_role("link", name="1 change", exact=True)).to_be_visible()
    page.get_by_role("link", name="Changes", exact=True).click()
    page.get_by_role("link", name="Changed mode of all").click()
    expect(page.locator("#why")).to_contain_text("pay.refund")
    expect(page.locator("#diff .dropped")).to_have_text(["-    mode: shadow"])
    expect(page.locator("#backtest")).to_contain_text("1 of 2 jobs would change")
    expect(page.locator("#lint")).to_contain_text("Hidden by an earlier rule")

    office.cy("policy", "refuse", "pay.lookup")
    page.get_by_label("Note").fill("<b>fine</b>")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("alert")).to_contain_text("has changed since you looked")
    page.get_by_role("button", name="Approve").click()
    expect(page.locator(".policy-answer")).to_contain_text("<b>fine</b>")
    page.goto("/studio/policy")
    expect(page.locator("[id='rule:all']")).to_contain_text("proposed by ann, approved by bo")
    assert office.decision("pay.refund", 500) == "allow"


def test_settings_and_the_catalog_lead_to_the_request(office, edge):
    def post(path, **form):
        sent = edge.send("POST", path, office.ann.token, data=form, follow_redirects=True)
        assert sent.url.path.startswith("/studio/changes/chg-")
        return words(sent.text)

    confirmed = {"only": "pay.refund", "class:pay.refund": "read"}
    assert "from the class destructive to read" in post("/studio/catalog", **confirmed)
    kept = {"read": "allow", "write": "allow", "egress": "allow", "destructive": "ask"}
    kept |= {"taint_default": "true", "origin_default": "true"}
    levels = "public, internal, confidential, secret"
    said = post("/studio/policy/settings", based_on=1, levels=levels, **kept)
    assert "It turns four eyes off" in said
    assert len(office.waiting()) == 2


def test_a_request_is_denied_on_its_page_or_by_either_name_of_the_operation(office, edge):
    loosen = ("policy", "remove", "big")
    page = f"/studio/changes/{office.ann.proposes(*loosen)}"
    assert "Deny" in words(edge.send("GET", page, office.bo.token).text)
    sent = edge.send("POST", page, office.bo.token, data={"do": "deny"}, follow_redirects=True)
    assert "Denied" in words(sent.text)
    assert "reject" not in sent.text.lower()
    for name in ("change.deny", "change.reject"):
        denied = edge.call(name, office.bo.token, id=office.ann.proposes(*loosen))
        assert denied["status"] == "rejected"
