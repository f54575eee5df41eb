"""Policy › Rules, Settings and History."""

import html
import re

import pytest
from playwright.sync_api import expect

from tests.studio.policy_desk import POLICY, Desk, open_shop, rules_of, words
from tests.studio.shop import HOSTILE, press

SETTINGS = {
    **dict.fromkeys(("read", "write", "egress", "destructive"), "allow"),
    **dict.fromkeys(("taint_default", "origin_default"), "true"),
    "levels": "public, internal, confidential, secret",
}


@pytest.fixture
def desk(edge, tokens):
    return Desk(edge, tokens["chief"])


def test_an_empty_policy_says_what_to_do(greenroom, desk):
    page = desk.get()
    assert "No rules yet" in page and "rule-taint-default" in page
    assert "Not measured No job in these days" in words(desk.get("/load"))
    assert "No policy has been saved yet" in desk.get("/history")
    assert "No jobs to backtest" in desk.get("/backtests")
    greenroom.run_printed(words(re.search(r'"command">(.*?)</p>', page)[1]))
    assert "No rules yet" not in desk.get()


def test_rules_stand_in_order_with_their_marks_and_warnings(greenroom, desk):
    more = "- {id: old, match: ship, action: ask, expires: '2020-01-01'}\n"
    open_shop(greenroom, policy=POLICY + more + "- {id: typo, match: refnd, action: deny}\n")
    page = desk.get()
    said = words(page)
    assert "Rules 5 3 enforced, 1 in shadow, 1 expired" in said
    assert "2 Ask refund when args.amount > 100 large · payments Counting" in said
    assert "3 Refuse ship Shadow watched Backtest Enforce 4 Ask ship Expired" in said
    assert "5 Refuse refnd typo Matches no function" in said
    (warning,) = greenroom.json("policy", "lint")["warnings"]
    assert warning["fix"] in html.unescape(page) and 'href="#rule:typo"' in page


def test_load_is_exact_with_content_and_a_bound_without(greenroom, desk, edge, tokens):
    open_shop(greenroom)
    assert "0.3 a day 3 asks 1 by an error" in words(desk.get("/load?days=10"))
    bounded = words(Desk(edge, tokens["admin"]).get("/load?days=10"))
    assert "at most 0.4 a day at most 4 asks" in bounded
    assert "days" in desk.get("/load?days=0", 400)


def test_a_rule_is_moved_enforced_and_removed(greenroom, desk):
    open_shop(greenroom)
    assert "Saved as version 2: reordered the rules." in words(
        desk.post("", based_on=1, up="large")
    )
    desk.post("", based_on=2, down="small")
    assert list(rules_of(greenroom)) == ["large", "watched", "small"]
    assert "can move no further" in desk.post("", 400, based_on=3, up="large")

    assert "This tightens the policy" in desk.post("", based_on=3, enforce="watched")
    assert rules_of(greenroom)["watched"]["mode"] == "enforce"

    loosens = "This loosens the policy. For example ship {} Refuse → becomes Allow"
    assert loosens in words(desk.get("/remove/watched"))
    assert "watched" in rules_of(greenroom)
    assert "has changed the policy since" in desk.post("/remove/watched", 409, based_on=3)
    assert f"removed watched. {loosens}" in words(desk.post("/remove/watched", based_on=4))
    assert list(rules_of(greenroom)) == ["large", "small"]


def test_controls_that_a_person_may_not_use_are_absent_and_explained(greenroom, edge, tokens):
    open_shop(greenroom)
    pages = [Desk(edge, tokens[name]).get() for name in ("reader", "admin", "chief")]
    for text, seen in {
        'name="promote"': [True, False, True],
        'name="enforce"': [False, True, True],
        "/studio/policy/new": [False, True, True],
        "needs the admin role": [True, False, False],
        "needs the <code>content</code>": [False, True, False],
    }.items():
        assert [text in page for page in pages] == seen, text
    assert "<fieldset disabled>" in Desk(edge, tokens["reader"]).get("/settings")
    assert 'value="backtest"' not in Desk(edge, tokens["admin"]).get("/new")


def test_the_rules_show_and_change_while_the_plugin_does_not_load(greenroom, desk):
    open_shop(greenroom)
    greenroom.write("map.yaml", "capabilities: 3\n")
    assert "The policy was not linted. map.yaml:1" in words(desk.get())
    saved = desk.post("/new", based_on=1, match="ship", action="ask")
    assert "whether this loosens the policy is not known" in saved


def test_settings_presets_and_label_egress(greenroom, desk):
    open_shop(greenroom)
    assert "nothing was changed" in desk.post("/settings", based_on=1, **SETTINGS)
    typed = {**SETTINGS, "write": "ask", "taint_default": "", "autonomy": "cautious"}

    refused = desk.post("/settings", 400, based_on=1, approval_deadline="soon", **typed)
    assert 'aria-invalid="true" value="soon"' in refused and 'value="cautious" checked' in refused
    desk.post("/settings", based_on=1, approval_deadline="8h", **typed)
    policy = greenroom.json("policy", "show")
    assert (policy["defaults"]["write"], policy["taint_default"]) == ("ask", False)
    assert (policy["approval_deadline"], policy["rules"][-1]["preset"]) == ("8h", "cautious")

    added = desk.post("/settings", based_on=2, level="secret", action="deny")
    assert "Refuse * any function Shadow label-egress preset" in words(added)


def test_hosts_for_harnesses_are_set_mended_and_taken_out(greenroom, desk):
    def hosts():
        return greenroom.json("policy", "show")["egress"]

    open_shop(greenroom)
    typed = "public=a.example, *.b.example\r\n\r\nsecret=c.example:443"
    desk.post("/settings", based_on=1, hosts=typed, **SETTINGS)
    assert hosts() == {"public": ["a.example", "*.b.example"], "secret": ["c.example:443"]}
    assert "public=a.example, *.b.example\nsecret=c.example:443" in desk.get("/settings")

    for wrong in ("public=https://a.example/x", "secrett=a.example", "a.example"):
        refused = desk.post("/settings", 400, based_on=2, hosts=wrong, **SETTINGS)
        assert re.search(f'aria-invalid="true"[^>]*>\\s*{re.escape(wrong)}</textarea>', refused)
    desk.post("/settings", based_on=2, hosts="secret=c.example:443", **SETTINGS)
    assert hosts() == {"secret": ["c.example:443"]}
    desk.post("/settings", based_on=3, hosts="", **SETTINGS)
    assert hosts() == {}


def test_settings_that_another_admin_changed_are_not_put_back(greenroom, desk):
    open_shop(greenroom)
    greenroom("policy", "set", "--default", "egress=refuse")
    page = desk.post("/settings", 409, based_on=1, **{**SETTINGS, "write": "ask"})
    checked = dict(re.findall(r'name="(\w+)" value="(\w*)" checked', page))
    assert (checked["egress"], checked["write"]) == ("deny", "ask")
    assert 'name="based_on" value="2"' in page


def test_history_says_who_changed_what(greenroom, desk):
    open_shop(greenroom)
    desk.post("/remove/large", based_on=1)
    assert re.search(
        "Version 2 Present Removed large 2 .* by chief Version 1 Added small.* by owner",
        words(desk.get("/history")),
    )
    version = desk.get("/version/2")
    assert "This loosens the policy" in version and '"dropped">-  - id: large<' in version
    desk.get("/version/3", 404)
    desk.get("/version/two", 400)


def test_users_text_stays_text(greenroom, desk):
    open_shop(greenroom)
    rule = {"match": HOSTILE, "action": "ask", "reason": HOSTILE, "when": 'args.a == "<img x>"'}
    pages = [desk.post("/new", based_on=1, id="odd", do=do, **rule) for do in ("count", "backtest")]
    pages.append(desk.post("/new", 400, based_on=1, **{**rule, "when": "<img x>"}))
    pages.append(desk.post("/new", based_on=1, id="odd", **rule))
    pages += map(desk.get, ("/rule/odd", "/remove/odd", "/version/2", "/backtests"))
    assert [("&lt;img" in page, "<img" in page) for page in pages] == [(True, False)] * 8


def test_the_page_stands_before_its_counts_and_rules_move_by_keyboard(greenroom, page):
    open_shop(greenroom)
    held = []
    page.route("**/policy/load*", lambda route: held.append(route), times=1)
    with page.expect_request("**/policy/load*"):
        page.goto("/studio/policy")
    load = page.locator("[id='load:large']")
    expect(load).to_have_text("Counting")
    held[0].continue_()
    expect(load).to_contain_text("3 asks")

    page.get_by_label("Move small down").focus()
    for version in (2, 3):
        press(page, "Enter")
        expect(page.get_by_role("status")).to_contain_text(f"Saved as version {version}")
    assert list(rules_of(greenroom)) == ["large", "watched", "small"]
