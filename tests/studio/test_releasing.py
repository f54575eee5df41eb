"""From an edit to an installed and explained revision, in a browser."""

import json

import pytest
from playwright.sync_api import expect

from tests.evals.comparing.shop import Counter, as_instructed, case
from tests.provider import Provider
from tests.runtime.shop import MODEL

expect.set_options(timeout=60_000)
AGENT = f"""\
model: {MODEL}
tools: [shop.*]
instructions: |
  Be brief.
"""


@pytest.fixture(autouse=True)
def _shop(greenroom, no_keys, monkeypatch):
    with Provider(as_instructed) as provider:
        for name, value in provider.environment.items():
            monkeypatch.setenv(name, value)
        shop = Counter(greenroom, provider)
        shop.cases(case("refund-1"), case("look-1"))
        greenroom.write("agents/support.yaml", AGENT)
        greenroom.write("flows/sign.yaml", "steps: [{id: sign_off, approval: Ship it?}]\n")
        yield


def test_edit_compare_save_install_and_explain(greenroom, page):
    page.set_default_timeout(60_000)
    greenroom("test", "--record")
    first = greenroom.json("plugin", "install")["revision"]
    file, standing = greenroom.folder / "agents/support.yaml", page.locator("#standing")
    page.goto("/studio")
    page.get_by_label("Studio").get_by_role("link", name="Workspace").click()
    expect(standing).to_contain_text("Same as the head")

    editor = page.get_by_role("textbox", name="agents/support.yaml")
    editor.press("Control+End")
    page.keyboard.type("tols: []")
    expect(page.locator(".mistaken")).to_have_text("5")
    expect(page.locator("#said")).to_contain_text("did you mean 'tools'")
    for key in ("Shift+Home", "Backspace", "Backspace", "Enter"):
        page.keyboard.press(key)
    page.keyboard.type("Be kind.")
    expect(page.locator("#problems")).to_contain_text("No problem")
    assert file.read_text() == AGENT
    page.keyboard.press("Control+s")
    expect(standing).to_contain_text("Differs from the head")
    assert file.read_text() == f"{AGENT}  Be kind."

    page.locator("main").get_by_role("link", name="Compare draft").click()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("#verdict")).to_contain_text("same on all 2 cases")

    page.get_by_label("Studio").get_by_role("link", name="Workspace").click()
    page.get_by_role("link", name="Save revision").click()
    expect(page.locator(".workspace-diff .added")).to_contain_text("Be kind.")
    page.get_by_label("What changed").fill("Be <b>kind</b>")
    page.keyboard.press("Enter")
    expect(standing).to_contain_text("Not installed")
    page.get_by_role("listitem").filter(has_text="Be <b>kind</b>").get_by_text("Install…").click()
    page.get_by_role("button", name="Install").click()
    expect(page.locator(".headline h2")).to_contain_text("Installed revision")
    expect(page.locator(".workspace-gate")).to_contain_text("Sources")
    second = greenroom.json("plugin", "log")["installed"]
    assert second != first

    standing.get_by_role("link", name=second[:12]).last.click()
    expect(editor).not_to_be_editable()
    page.get_by_role("link", name="Explain").click()
    expect(page.locator(".explained")).to_contain_text("shop.refund")
    page.get_by_label("Flow", exact=True).fill("sign")
    page.keyboard.press("Enter")
    expect(page.locator(".explained")).to_contain_text("Ship it?")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download facts.json").click()
    subject = json.loads(download.value.path().read_text())["subject"]
    assert (subject["revision"], subject["flow"]) == (second, "sign")


def test_unsaved_text_survives_tabs_a_conflict_and_a_wish_to_leave(greenroom, page):
    file, asked = greenroom.folder / "agents/support.yaml", []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    page.goto("/studio/workspace?file=agents/support.yaml&line=2")
    editor = page.get_by_role("textbox", name="agents/support.yaml")
    expect(editor).to_be_focused()
    page.keyboard.type("owner: ann\n")
    typed = AGENT.replace("tools", "owner: ann\ntools")
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Save file")).to_be_focused()
    page.get_by_role("link", name="Checks").click()
    expect(page.locator("#inspector")).to_contain_text("Not measured")
    page.get_by_role("link", name="sign.yaml").click(no_wait_after=True)
    expect(editor).to_have_value(typed)

    file.write_text(f"# theirs\n{AGENT}")
    page.get_by_role("button", name="Save file").click()
    expect(page.get_by_role("alert")).to_contain_text("changed meanwhile")
    expect(page.locator("#conflict .dropped")).to_contain_text("# theirs")
    assert (asked, editor.input_value()) == (["beforeunload"], typed)
    page.get_by_role("button", name="Save file").click()
    expect(page.locator("#saved")).to_have_text("Saved")
    assert file.read_text() == typed
    page.get_by_role("link", name="sign.yaml").click()
    expect(page.get_by_role("textbox", name="flows/sign.yaml")).to_be_visible()
    assert asked == ["beforeunload"]
