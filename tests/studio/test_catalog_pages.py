from playwright.sync_api import expect

from tests.support import chat

ODD = '<img src=x onerror=alert(1)>/"a?b'
TOOL = {"name": "get_user", "description": "Finds Ada.", "parameters": {"properties": {"vip": {}}}}


def classes(greenroom):
    rows = greenroom.json("catalog")["functions"]
    return {row["name"]: row["function_class"] for row in rows if not row["guessed"]}


def test_an_admin_confirms_and_corrects_classes_by_keyboard(greenroom, page):
    greenroom.load(chat(*["get_user"] * 4, *["refund"] * 3, *["think"] * 2, ODD, tools=[TOOL]))
    page.goto("/studio/catalog")
    for key in "jxj4c":
        page.keyboard.press(key)
    expect(page.get_by_role("status")).to_contain_text("Confirmed 2 classes")
    assert classes(greenroom) == {"get_user": "read", "refund": "destructive"}

    page.get_by_role("button", name="Tick the guesses").click()
    page.get_by_role("button", name="Confirm think").click()
    expect(page.get_by_role("status")).to_contain_text("Confirmed think as read")
    assert ODD not in classes(greenroom)

    page.keyboard.press("/")
    page.keyboard.type("onerror\n")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.locator("tbody a").click()
    expect(page.locator("h1")).to_have_text(ODD)
    page.get_by_role("combobox").select_option("egress")
    page.get_by_role("button", name="Confirm class").click()
    expect(page.get_by_role("status")).to_contain_text("as egress")
    assert classes(greenroom)[ODD] == "egress"


def test_what_traces_taught_needs_content_and_confirming_needs_an_admin(greenroom, tokens, edge):
    greenroom.load(chat("get_user", tools=[TOOL]))
    for path in ("/studio/catalog", "/studio/function/get_user"):
        seen = {name: edge.send("GET", path, tokens[name]) for name in ("viewer", "chief")}
        assert [one.status_code for one in seen.values()] == [200, 200]
        for text in ("Finds Ada.", 'name="only"'):
            assert [text in one.text for one in seen.values()] == [False, True]
    shown = edge.call("catalog.show", tokens["viewer"], function="get_user")
    assert (shown["schema"], shown["arguments"], shown["schema_withheld"]) == (None, [], True)
    assert edge.call("catalog.list", tokens["viewer"], search="Ada")["total"] == 0
    edge.call("catalog.confirm", tokens["keeper"], 403, functions={"get_user": None})

    form = {"function": ["get_user", "gone"], "class:get_user": "egress"}
    refused = edge.send("POST", "/studio/catalog", tokens["admin"], data=form)
    assert (refused.status_code, "<option selected>egress" in refused.text) == (404, True)
    assert classes(greenroom) == {}
