import json
import subprocess

import pytest
from playwright.sync_api import expect

from tests.command import EXECUTABLE
from tests.studio.shop import HOSTILE
from tests.studio.workshop import text_of

BENCH = "/studio/bench"
FILE = "evals/cassettes/refund.json"
HISTORY = [{"role": "user", "content": "quince"}, {"role": "assistant", "content": "Yes?"}]


@pytest.fixture
def recorded(workshop, greenroom):
    checks = [{"status": "completed"}]
    greenroom.cases(
        {
            "id": "refund",
            "agent": "desk",
            "input": "refund A-7",
            "history": HISTORY,
            "checks": checks,
        },
        {"id": "talk", "agent": "desk", "turns": ["hello", "again"], "checks": checks},
        {"id": "echo", "flow": "echo", "input": {"name": "a", "count": 2}, "checks": checks},
    )
    # A process of its own, as the browser's driver holds this thread's event loop.
    subprocess.run([EXECUTABLE, "test", "--record"], cwd=greenroom.folder, check=True)
    (greenroom.folder / "ledger").unlink(missing_ok=True)
    return workshop


def test_picking_a_recording_fills_the_form_in_and_replays_it(recorded, page):
    page.goto(f"{BENCH}?name=desk")
    picker = page.get_by_role("combobox", name="Recording")
    expect(picker).to_be_hidden()
    page.get_by_label("Recorded model answers").check()
    picker.select_option(FILE)
    expect(page.get_by_label("Input", exact=True)).to_have_value("refund A-7")
    assert json.loads(page.get_by_label("Earlier messages as JSON").input_value()) == HISTORY
    page.get_by_role("button", name="Run").click()
    expect(page.locator(".bench-answer")).to_contain_text("Refunded A-7.")
    expect(page.locator(".bench-replayed")).to_contain_text("No call differs")
    page.get_by_label("Input", exact=True).fill("refund A-8")
    page.get_by_role("button", name="Run").click()
    expect(page.locator(".bench-replayed")).to_contain_text("turn1 was sent other messages")
    page.reload()
    expect(page.get_by_label("Recorded model answers")).to_be_checked()
    expect(picker).to_have_value(FILE)
    assert recorded.refunds == []
    assert "Show 2 replays" in recorded.read("/studio/jobs")
    assert "· Replay" in recorded.read("/studio/jobs?replays=true")
    assert "replay-" not in recorded.get("/studio").text


def test_a_conversation_goes_on_to_its_next_turn(recorded, page):
    page.goto(f"{BENCH}?name=desk&recording=talk")
    page.get_by_role("button", name="Run").click()
    page.get_by_role("button", name="Replay the next turn").click()
    expect(page.locator(".bench-answer")).to_contain_text("Hello again.")
    expect(page.locator(".bench-replayed")).to_contain_text("No call differs from it. Turn 2 of 2.")
    expect(page.get_by_role("button", name="Replay the next turn")).to_have_count(0)
    first = recorded.call("run.start", name="desk", replay={"recording": "talk"})["id"]
    asked = {"name": "desk", "input": "again", "replay": {"after": recorded.rested(first)["id"]}}
    recorded.edge.call("run.start", recorded.tokens["admin"], 403, **asked)


def test_a_flow_replays_its_steps_or_shows_their_recording(recorded, page):
    page.goto(f"{BENCH}?name=echo&recording=echo")
    expect(page.get_by_label("Recorded step outputs")).to_be_checked()
    page.get_by_role("button", name="Run").click()
    expect(page.locator(".bench-replayed")).to_contain_text("evals/steps/echo.json")

    recorded.greenroom.write("flows/ask.yaml", "steps: [{id: who, question: 'Mail to?'}]")
    page.goto(f"{BENCH}?name=ask")
    page.get_by_label("Live, and record the steps").check()
    page.get_by_role("button", name="Run").click()
    page.locator(".inbox-card textarea").first.fill("ann@quince.test")
    page.keyboard.press("Control+Enter")
    steps = page.locator(".bench-steps")
    expect(steps).to_contain_text("1 output, with placeholders for 1 value")
    expect(steps).not_to_contain_text("ann@quince.test")
    expect(page.get_by_role("link", name="Keep as a case")).to_be_visible()


def test_a_bad_pasted_recording_keeps_what_was_typed(recorded, greenroom):
    form = {"name": "desk", "text": "refund A-7", "answers": "model", "pasted": HOSTILE}
    refused = recorded.post(BENCH, form, status=400)
    assert "The recording cannot be read" in text_of(refused)
    assert HOSTILE in text_of(refused)
    assert 'value="model" checked' in refused.text
    assert "<img" not in refused.text
    form["pasted"] = (greenroom.folder / FILE).read_text()
    assert "no list of messages" in text_of(
        recorded.post(BENCH, form | {"history": "3"}, status=400)
    )
    job = recorded.post(BENCH, form, "admin").headers["location"].partition("=")[2]
    recorded.rested(job)
    assert recorded.call("run.progress", "admin", job=job)["answer"] == "Refunded A-7."


def test_a_replay_needs_admin_and_what_a_picked_one_says_needs_content(recorded):
    page = recorded.read(f"{BENCH}?name=desk", "operator")
    assert all(said in page for said in ("Needs the admin role.", "Only for a flow."))
    picked = {"name": "desk", "replay": {"recording": FILE}}
    recorded.edge.call("run.start", recorded.tokens["keeper"], 403, **picked, input="x")
    recorded.edge.call("run.start", recorded.tokens["admin"], 403, **picked)
    job = recorded.call("run.start", "admin", **picked, input="refund A-7")["id"]
    assert recorded.rested(job)["status"] == "completed"
    assert recorded.call("run.progress", "admin", job=job)["answer"] is None
    listed = {"name": FILE, "case": "refund", "turns": 1}
    assert recorded.call("run.recordings", "admin", name="desk", recording="refund")[
        "recordings"
    ] == [listed | {"has_content": False, "input": None, "history": []}]
    assert recorded.call("run.recordings", name="desk", recording="refund")["recordings"] == [
        listed | {"has_content": True, "input": "refund A-7", "history": HISTORY}
    ]
    for other in ("tools.yaml", "evals/cassettes/../cases/golden.json", "evals/steps/echo.json"):
        asked = {"name": "desk", "input": "x", "replay": {"recording": other}}
        recorded.edge.call("run.start", recorded.tokens["chief"], 404, **asked)


def test_the_receiver_refuses_a_replays_id(workshop):
    span = {"traceId": "replay-1", "spanId": "01", "name": "chat"}
    body = {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}
    response = workshop.edge.send("POST", "/v1/traces", workshop.tokens["sender"], json=body)
    assert (response.status_code, "kept for Greenroom's replays" in response.text) == (400, True)
