"""The rule editor, and the way from it to a report and the debugger."""

import re

import pytest
from playwright.sync_api import expect

from tests.studio.policy_desk import Desk, open_shop, rules_of, words
from tests.studio.shop import press

LARGE = {"match": "refund", "action": "ask", "mode": "enforce", "when": "args.amount > 100"}
SHIP = {"match": "ship", "action": "ask", "mode": "shadow"}


@pytest.fixture
def desk(greenroom, edge, tokens):
    open_shop(greenroom)
    return Desk(edge, tokens["chief"])


def mistakes_in(page):
    found = re.findall(r'id="mistake-(\w+)" data-slot>(.*?)</div>', page, re.DOTALL)
    return {key: words(text) for key, text in found if text}


def test_every_field_of_a_new_rule_is_saved(greenroom, desk):
    assert '<option value="get_order">' in desk.get("/new")
    typed = {"callers": "till, depot", "kinds": "mcp", "deadline": "2h", "not_starter": "true"}
    desk.post("/new", based_on=1, id="mine", before="large", expires="2099-01-01", **SHIP, **typed)
    raising = {"origins": "to=user\ncc=user,trusted", "sequence": "get_*, level:secret"}
    desk.post("/new", based_on=2, id="raising", classes="write", **SHIP, **raising)
    rules = rules_of(greenroom)
    assert list(rules) == ["small", "mine", "large", "watched", "raising"]
    assert {key: rules["mine"][key] for key in (*typed, "expires")} == {
        "callers": ["till", "depot"],
        "kinds": ["mcp"],
        "deadline": "2h",
        "not_starter": True,
        "expires": "2099-01-01T00:00:00Z",
    }
    assert {key: rules["raising"][key] for key in (*raising, "when")} == {
        "origins": {"to": ["user"], "cc": ["user", "trusted"]},
        "sequence": [{"match": "get_*"}, {"level": "secret"}],
        "when": "tool.class in ['write', 'host.write']",
    }


def test_counting_shows_load_effect_and_new_warnings_and_saves_nothing(greenroom, desk):
    greenroom("policy", "refuse", "refnd")
    said = words(desk.post("/new", based_on=2, do="count", **SHIP))
    assert "1 ask by this rule in 30 days, over 5 jobs" in said
    assert "On enforcing it This tightens the policy" in said
    assert "The lint finds nothing new" in said
    assert "Matches no function" in desk.post(
        "/new", based_on=2, do="count", match="x", action="ask"
    )

    shadowed = desk.post("/rule/large", based_on=2, do="count", **{**LARGE, "mode": "shadow"})
    assert "On saving This loosens the policy" in words(shadowed)
    assert greenroom.json("policy", "show")["version"] == 2


def test_a_shadow_draft_is_backtested_as_if_enforced(greenroom, desk):
    said = words(desk.post("/new", based_on=1, do="backtest", **SHIP))
    assert "1 of 5 jobs would change (20%): 1 stricter. shipment Allow → becomes Ask" in said
    assert "The draft rule “Ask ship” against version 1 1 of 5" in words(desk.get("/backtests"))
    assert greenroom.json("policy", "show")["version"] == 1


def test_a_mistake_stands_at_its_field_and_what_was_typed_stays(greenroom, desk):
    typed = {**LARGE, "when": "args.a > 1 &&\narg.b", "reason": "mine", "deciders": "nobody"}
    page = desk.post("/new", 400, based_on=1, **typed)
    mistakes = mistakes_in(page)
    assert list(mistakes) == ["when", "deciders"]
    assert mistakes["when"].startswith("The condition, at line 2, column 1")
    assert "<pre><mark>a</mark>rg.b</pre>" in page and 'value="mine"' in page
    assert page.count('<details class="more" open>') == 1

    page = desk.post("/new", 400, based_on=1, kinds="soap", classes="reed", **SHIP)
    assert list(mistakes_in(page)) == ["classes", "kinds"]
    assert list(mistakes_in(desk.post("/new", 409, based_on=1, id="small", **SHIP))) == ["id"]
    assert greenroom.json("policy", "show")["version"] == 1


def test_an_edit_over_another_admins_is_refused_once_and_keeps_both(greenroom, desk):
    greenroom("policy", "edit", "large", "--when", "args.amount > 200")
    page = desk.post("/rule/large", 409, based_on=1, reason="mine", **LARGE)
    assert "\nargs.amount &gt; 200</textarea>" in page and 'value="mine"' in page
    assert 'name="based_on" value="2"' in page

    greenroom("policy", "remove", "large")
    page = desk.post("/rule/large", 409, based_on=2, reason="mine", **LARGE)
    assert 'action="/studio/policy/new"' in page and 'value="mine"' in page


def test_an_edit_leaves_alone_what_a_field_cannot_spell(greenroom, page):
    rule = r"""{id: odd, match: ship, action: ask, callers: ["a,b"], reason: "two\nlines",
                when: "args.a == '\u202e'"}"""
    open_shop(greenroom, policy=f"rules: [{rule}]")
    page.goto("/studio/policy/rule/odd")
    page.get_by_label("Ends").fill("72h")
    press(page, "Control+Enter")
    expect(page.get_by_role("status")).to_contain_text("version 2: changed expires of odd.")


def test_from_writing_a_rule_to_the_step_that_it_would_change(greenroom, page):
    open_shop(greenroom, policy="defaults: {destructive: allow}")
    page.get_by_role("link", name="Policy").click()
    page.get_by_role("link", name="Write a rule").click()
    page.get_by_label("Function").fill("refund")
    condition, trial = page.get_by_label("Condition"), page.locator("#trial")
    condition.fill("has(args.amount) && args.amount > > 200")
    condition.press("Enter")
    expect(page.locator("#mistake-when")).to_contain_text("column 35")
    expect(condition).to_be_focused()

    condition.fill("has(args.amount) && args.amount > 200")
    page.get_by_role("button", name="Count the prompts").click()
    expect(trial).to_contain_text("1 ask by this rule")
    expect(page.locator("#mistake-when")).to_be_empty()
    condition.fill("has(args.amount) && args.amount > 100")
    expect(trial.get_by_text("The rule has changed since")).to_be_visible()

    held = []
    page.route("**/policy/new", lambda route: held.append(route), times=1)
    with page.expect_request("**/policy/new"):
        page.get_by_role("button", name="Backtest").click()
    expect(page.locator("#progress")).to_contain_text("Backtest running")
    held[0].continue_()
    expect(trial).to_contain_text("2 of 5 jobs would change")
    assert rules_of(greenroom) == {}

    with page.expect_navigation():
        condition.press("Control+Enter")
    expect(page.get_by_role("status")).to_contain_text("Saved as version 2: added")
    (rule,) = rules_of(greenroom)
    page.get_by_label(f"Backtest {rule}").click()
    expect(page.locator(".policy-answer")).to_contain_text("Money in those calls: 420")
    page.get_by_role("link", name="refund-300").click()
    expect(page.locator("#steps [aria-current]")).to_contain_text("refund")
    assert "/studio/debug/refund-300?step=3" in page.url
