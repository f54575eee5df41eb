"""The chat drawer, and a rule's whole way from a sentence to enforced. The model is scripted."""

import re
import threading

import pytest
from playwright.sync_api import expect

from tests.edge import RunningEdge
from tests.policy.drafting.office import MODEL, SENTENCE, WHEN, answer
from tests.studio.policy_desk import Desk, words


@pytest.fixture
def edge(greenroom, office, provider):
    """It can reach the scripted model, and has none set."""
    with RunningEdge(greenroom.folder, **provider.environment) as running:
        yield running


def test_a_sentence_goes_through_shadow_and_its_report_to_enforced(greenroom, provider, page):
    greenroom("policy", "model", MODEL)
    may_answer = threading.Event()
    provider.answers = lambda _: may_answer.wait(60) and answer()
    page.goto("/studio/policy")
    page.keyboard.press("Alt+/")
    page.keyboard.type(SENTENCE)
    page.keyboard.press("Enter")
    drawer = page.get_by_role("dialog")
    drawer.get_by_text("The model is drafting").wait_for()
    may_answer.set()
    drawer.get_by_text("Refuse a call of mail.send when for some r in to").wait_for(timeout=60_000)
    expect(drawer.get_by_role("textbox")).to_have_value("")
    assert greenroom.json("policy", "show")["rules"] == []

    drawer.get_by_role("link", name="Review the plan").click()
    expect(page.get_by_role("heading", name="It would not catch")).to_be_visible()
    page.get_by_role("button", name="Approve").click()
    page.get_by_role("link", name="Open the report").click()
    page.get_by_text("1 of 1 job would change").wait_for()

    for address in ("ann@example.com", "bob@other.test", "eve@other.test"):
        assert greenroom.json("run", "write", address)["status"] == "completed"
    (rule,) = greenroom.json("policy", "show")["rules"]
    page.goto("/studio/policy")
    row = page.locator(f"[id='rule:{rule['id']}']")
    for said in (WHEN, SENTENCE, "Shadow"):
        expect(row).to_contain_text(said)
    link = row.get_by_role("link", name="Drafted from plain English")
    expect(link).to_have_attribute("href", f"/studio/changes/{rule['drafted']}")
    watched = page.locator("#would-have tbody", has_text=rule["id"])
    expect(watched.locator("tr").last).to_have_text(re.compile(r"write.*Refuse.*Allowed\s*2", re.S))

    row.get_by_role("button", name="Enforce").click()
    expect(row.locator(".policy-shadow")).to_have_count(0)
    expect(link).to_have_attribute("href", f"/studio/changes/{rule['drafted']}")
    assert greenroom.json("run", "write", "ann@example.com")["status"] == "completed"
    assert SENTENCE in greenroom.json("run", "write", "bob@other.test", code=1)["error"]


def test_the_drawer_keeps_what_was_typed_and_shows_text_as_text(greenroom, provider, page):
    typed = "<img src=x> never pay if it bounces"
    page.goto("/studio/policy")
    opener, drawer = page.get_by_role("link", name="Draft from"), page.get_by_role("dialog")
    opener.click()
    drawer.get_by_text("No model is set to draft rules").wait_for()
    page.keyboard.type(typed)
    page.keyboard.press("Escape")
    expect(opener).to_be_focused()

    greenroom("policy", "model", MODEL)
    provider.answers.append('{"cannot": "<img src=y> is a result"}')
    page.goto("/studio/policy/history")
    opener.click()
    page.keyboard.press("Enter")
    drawer.get_by_text("the model says “<img src=y> is a result”").wait_for(timeout=60_000)
    expect(drawer.get_by_role("textbox")).to_have_value(typed)
    expect(drawer.locator("img")).to_have_count(0)


@pytest.mark.slow
def test_the_page_works_without_a_script(provider, tokens, edge):
    desk = Desk(edge, tokens["admin"])
    refused = desk.post("/draft", 400, sentence=SENTENCE)
    assert "set one with greenroom policy model" in words(refused)
    assert f">{SENTENCE}</textarea>" in refused
    assert 'value="gpt"' in desk.post("/draft/model", 400, model="gpt")
    desk.post("/draft/model", model=MODEL)
    provider.answers.append(answer())
    assert "Nothing has changed yet" in words(desk.post("/draft", sentence=SENTENCE))
    assert "Draft from a sentence" not in Desk(edge, tokens["reader"]).get()
