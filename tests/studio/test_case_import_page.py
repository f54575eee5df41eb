from base64 import b64encode

from playwright.sync_api import expect

CONFIG = """
prompts: ["{{question}}"]
providers: [echo]
tests: file://tests/more.yaml
"""
MORE = """
- description: greets
  vars: {question: Hello}
  assert:
    - {type: contains, value: Hi}
    - {type: javascript, value: "output.length < 9"}
"""


def upload(page, files):
    chosen = [
        {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
        for name, text in files.items()
    ]
    page.get_by_label("Files of tests").set_input_files(chosen)
    page.get_by_role("button", name="Import").click()


def test_chosen_files_become_cases_and_what_was_lost_is_listed(greenroom, page):
    page.goto("/studio/cases")
    page.get_by_role("link", name="Import", exact=True).click()
    page.get_by_label("The agent that they test").fill("desk")
    files = {"promptfooconfig.yaml": CONFIG, "more.yaml": MORE, "notes.txt": ""}
    upload(page, files)
    expect(page.locator("#imported h2")).to_have_text("Imported 1 case; 1 skipped")
    expect(page.locator("#skipped")).to_contain_text("notes.txt")
    expect(page.locator("#not-carried")).to_contain_text("javascript")
    (case,) = greenroom.json("case", "list")["cases"]
    assert (case["agent"], case["checks"]) == ("desk", 1)

    upload(page, files)
    expect(page.locator("#imported h2")).to_contain_text("Imported 0 cases; 1 already there")
    entries = greenroom.json("audit", "list", "--action", "case.import")["entries"]
    assert [entry["target"] for entry in entries] == [case["file"]]


def test_a_sent_config_cannot_name_a_file_of_the_edge(greenroom, tokens, edge):
    greenroom.write("tests/more.yaml", MORE)
    files = {"config.yaml": b64encode(CONFIG.encode()).decode()}
    result = edge.call("case.import", tokens["admin"], files=files)
    assert result["imported"] == 0
    assert "there is no file 'tests/more.yaml'" in result["skipped"][0]["reason"]
    edge.call("case.import", tokens["admin"], 400, files={"../config.yaml": ""})
