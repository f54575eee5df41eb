"""The list of cases and the rubric editor, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from greenroom.app.cases.check_kinds import KINDS
from greenroom.spec.edits.case_edit import as_written, cases_in
from tests.support import chat

FILE = "evals/cases/refunds.yaml"
REFUNDS = """\
# Refunds
- id: kept/<b>
  history:
    - {role: user, content: My SECRET order broke}
    - role: assistant
      tool_calls: [{name: get_order, arguments: {id: SECRET}}]
    - {role: tool, name: get_order, content: SECRET result}
  input: "Refund SECRET\\r\\n<script>alert(1)</script>\\a"
  from: {job: job-1, path: [get_order, refund]}
  checks:
    # it looks first
    - calls: get_order
      with: {id: SECRET}  # the same order
    - contains: "SECRET\\r"  # in so many words

- id: empty
  input: Hello  # a greeting
"""


@pytest.fixture(autouse=True)
def _plugin(greenroom):
    greenroom.load(chat("get_order", "refund", id="job-1"), chat("cancel_order", id="job-2"))
    greenroom.write(FILE, REFUNDS)


def written(greenroom, file=FILE):
    return (greenroom.folder / file).read_text()


def test_checks_are_added_moved_and_removed_by_keyboard_and_the_score_follows(greenroom, page):
    page.goto("/studio/cases?standing=weak")
    page.get_by_role("link", name="kept/<b>").click()
    expect(page.get_by_role("link", name="job-1")).to_have_attribute("href", "/studio/debug/job-1")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".notice.done")).to_have_text("Nothing had changed.")

    page.get_by_role("button", name="+ Calls refund").press("Enter")
    page.keyboard.press("Alt+ArrowUp")
    page.keyboard.press("Alt+ArrowUp")
    for text in ("", "1", '{"amount": 4.5}'):
        page.keyboard.press("Tab")
        page.keyboard.type(text)
    page.get_by_role("button", name="Remove check").last.press("Enter")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".notice.done")).to_contain_text("Saved. Coverage stays at")
    assert written(greenroom) == REFUNDS.replace(
        "    # it looks",
        "    - calls: refund\n      with: {amount: 4.5}\n      times: 1\n    # it looks",
    ).replace('    - contains: "SECRET\\r"  # in so many words\n', "")

    page.goto("/studio/cases/new?calls=cancel_order")
    page.get_by_label("Id", exact=True).fill("Cancels an order")
    page.get_by_label("Input", exact=True).fill("Cancel it")
    page.get_by_role("button", name="Add a check").click()
    page.get_by_label("Kind").last.select_option("Calls in order")
    page.keyboard.press("Tab")
    page.keyboard.type("cancel_order")
    page.get_by_label("Times").first.fill("often")
    page.get_by_role("button", name="Add case").click()
    expect(page.get_by_role("alert")).to_contain_text("Check 1: ")
    page.get_by_label("Times").first.fill("")
    page.get_by_role("button", name="Add case").click()
    expect(page.locator(".notice.done")).to_contain_text("Coverage rose by")
    expect(page.locator(".case-score")).to_have_text("100%")
    assert written(greenroom, "evals/cases/cancels-an-order.yaml") == (
        "- id: Cancels an order\n  input: Cancel it\n  checks:\n"
        "    - calls: cancel_order\n    - calls_in_order: [cancel_order]\n"
    )

    page.get_by_text("Remove this case").click()
    page.get_by_role("button", name="Remove", exact=True).click()
    expect(page.locator(".notice.done")).to_contain_text("Removed the case. Coverage fell by")
    assert [file.name for file in (greenroom.folder / "evals/cases").iterdir()] == ["refunds.yaml"]


def test_an_edit_to_a_changed_file_is_refused_with_the_difference_and_can_be_applied(
    greenroom, page
):
    page.goto("/studio/case/empty")
    page.get_by_label("Description").fill("Says <hello>")
    theirs = REFUNDS.replace("input: Hello", "input: Good day")
    greenroom.write(FILE, theirs)
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".case-diff .dropped")).to_have_text("-  input: Hello  # a greeting")
    expect(page.locator(".case-diff .added")).to_have_text("+  input: Good day  # a greeting")
    expect(page.get_by_label("Description")).to_have_value("Says <hello>")
    assert written(greenroom) == theirs

    greenroom.write(FILE, theirs + "  chekcs: []\n")
    page.get_by_role("button", name="Apply to the new version").click()
    expect(page.get_by_role("alert")).to_contain_text(f"{FILE}:18")
    greenroom.write(FILE, theirs)
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".notice.done")).to_contain_text("Saved.")
    assert written(greenroom) == theirs.replace("empty\n", "empty\n  description: Says <hello>\n")

    greenroom.write(FILE, theirs + "  chekcs: []\n")
    for address in ("/studio/cases", "/studio/case/empty"):
        page.goto(address)
        expect(page.get_by_role("alert")).to_contain_text(f"{FILE}:18")


def test_without_content_nothing_quoted_is_shown_or_lost(greenroom, tokens, page):
    def sign_in(name):
        page.context.clear_cookies()
        page.request.post("/signin", form={"token": tokens[name]})
        page.goto("/studio/case/kept%2F%3Cb%3E")
        assert "SECRET" not in page.content()

    sign_in("viewer")
    expect(page.locator("main")).to_contain_text("With arguments: withheld")
    expect(page.locator("main").locator("button, textarea, select")).to_have_count(0)
    download = page.request.get("/studio/cases/export.csv").text()
    assert "SECRET" not in download
    assert "Hello" in download

    sign_in("admin")
    page.get_by_role("button", name="+ No other changes").click()
    page.get_by_role("button", name="Move down").first.click()
    greenroom.write(FILE, REFUNDS.replace("Refund SECRET", "Repay SECRET"))
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("seeing the difference needs content")
    assert "SECRET" not in page.content()
    page.get_by_role("button", name="Apply to the new version").click()
    expect(page.locator(".notice.done")).to_contain_text("Saved.")
    last = '    - contains: "SECRET\\r"  # in so many words\n'
    assert written(greenroom) == (
        REFUNDS.replace("Refund SECRET", "Repay SECRET")
        .replace(last, "    - no_other_changes: true\n")
        .replace("    # it looks", last + "    # it looks")
    )


SCRIPTED = """\
- id: scripted
  input: Refund it
  from: {job: job-1}
  tools:
    get_order: [{result: null}, {with: {id: SECRET}, error: SECRET}]
  approvals: {refund: deny}
  answers: {"*": SECRET}
  checks:
"""
EVERY_KIND = [
    ("Calls", {"Function": "refund", "At most": "2", "With": "id: SECRET", "Ignored": "a, b[].c"}),
    ("Calls in order", {"Function": "refund"}),
    ("Never calls", {"Function": "cancel_*", "With": "all: true"}),
    ("Only calls", {"Function": "get_*"}),
    ("No other changes", {}),
    ("Policy decides", {"By rule": "big"}),
    ("Answer contains", {"Text": "SECRET"}),
    ("Answer lacks", {"Text": "SECRET"}),
    ("Answer equals", {"Text": '{"SECRET": 1}'}),
    ("Answer matches", {"Pattern": "SECRET("}),
    ("Answer schema", {"JSON Schema": "const: SECRET"}),
    ("Status", {}),
    ("Error contains", {"Text": "SECRET"}),
    ("Max turns", {"Model calls": "4"}),
    ("Max tokens", {"Tokens": "900"}),
    ("Max cost", {"Dollars": "0.05"}),
    ("Max time", {"Seconds": "2.5"}),
    ("CEL", {"Condition": "job.txet != 'SECRET'"}),
    ("Python", {"File and function": "checks.py:polite"}),
    ("Model judges", {"Rubric": "Says SECRET", "Judge": "scripted"}),
]


def test_every_kind_of_check_is_offered_with_its_mistakes_at_the_field(greenroom, tokens, page):
    file = "evals/cases/scripted.yaml"
    greenroom.write(file, SCRIPTED + "    - contains: x\n")
    page.goto("/studio/case/scripted")
    page.get_by_role("button", name="Remove check").click()
    fields = page.locator(".case-check").last.locator("[data-kind]")
    for kind, texts in EVERY_KIND:
        page.get_by_role("button", name="Add a check").click()
        page.locator(".case-check select[name$='.kind']").last.select_option(label=kind)
        if kind == "Calls":
            fields.get_by_text("More options").click()
        for label, text in texts.items():
            fields.get_by_role("textbox", name=label).or_(
                fields.get_by_role("combobox", name=label)
            ).first.fill(text)
    page.get_by_label("At least").fill("3")
    page.get_by_label("Ignore letter case").last.check()
    page.get_by_role("button", name="Save").click()

    wrong = page.locator("[aria-invalid]")
    expect(wrong).to_have_count(3)
    mends = [
        ("is more than", "1"),
        ("is no pattern", "SECRET"),
        ("olumn 5", "job.text != 'SECRET'"),
    ]
    for control, (said, mended) in zip(wrong.all(), mends, strict=True):
        expect(control).to_have_accessible_description(re.compile(said))
        control.fill(mended)
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".notice.done")).to_contain_text("Saved.")
    assert written(greenroom, file).startswith(SCRIPTED)
    (case,) = cases_in(written(greenroom, file), file)
    assert [as_written(check) for check in case.checks] == [
        {
            "calls": "refund",
            "with": {"id": "SECRET"},
            "at_least": 1,
            "at_most": 2,
            "ignore": ["a", "b[].c"],
        },
        {"calls_in_order": ["refund"]},
        {"never_calls": "cancel_*", "with": {"all": True}},
        {"only_calls": ["get_*"]},
        {"no_other_changes": True},
        {"decision": "allow", "rule": "big"},
        {"contains": "SECRET"},
        {"not_contains": "SECRET", "ignore_case": True},
        {"equals": {"SECRET": 1}},
        {"pattern": "SECRET"},
        {"schema": {"const": "SECRET"}},
        {"status": "completed"},
        {"error": "SECRET"},
        {"max_turns": 4},
        {"max_tokens": 900},
        {"max_cost": 0.05},
        {"max_seconds": 2.5},
        {"cel": "job.text != 'SECRET'"},
        {"python": "checks.py:polite"},
        {"rubric": "Says SECRET", "model": "scripted"},
    ]
    assert len(case.checks) == len(KINDS)

    for name in ("viewer", "admin"):
        page.context.clear_cookies()
        page.request.post("/signin", form={"token": tokens[name]})
        page.goto("/studio/case/scripted")
        expect(page.locator(".case-check")).to_have_count(len(KINDS))
        download = page.request.get("/studio/cases/export.csv").text()
        assert "max_turns" in download
        assert "SECRET" not in page.content() + download
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".notice.done")).to_have_text("Nothing had changed.")
