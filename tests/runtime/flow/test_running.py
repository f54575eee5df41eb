"""The flows of docs/flows.md, through the command line, on real Python tools."""

import json

import pytest

from tests.flows import DOCUMENTED

SHOP = """
from pathlib import Path

FOLDER = Path(__file__).parents[1]
TOTALS = {"A-1": 42.5, "A-2": 250, "A-3": 10, "A-4": 120, "A-5": 5}


def _note(*words):
    with (FOLDER / "calls.txt").open("a") as file:
        file.write(" ".join(map(str, words)) + "\\n")


def get_order(order_id: str) -> dict:
    _note("get_order", order_id)
    if (outage := FOLDER / "outage").exists():
        outage.unlink()
        raise ConnectionError("the shop is down")
    if order_id not in TOTALS:
        raise LookupError("no such order")
    return {"id": order_id, "total": TOTALS[order_id]}


def get_customer(order_id: str) -> dict:
    return {"name": "Customer " + order_id[-1]}


def list_orders(cursor: str | None = None) -> dict:
    _note("list_orders", cursor)
    start = int(cursor or 0)
    ids = list(TOTALS)[start : start + 2]
    more = start + 2 < len(TOTALS)
    return {"orders": [{"id": one} for one in ids], "next_cursor": str(start + 2) if more else None}


def send_refund(order_id: str, amount: float) -> dict:
    _note("send_refund", order_id)
    if amount < 0:
        raise ValueError("the bank said no")
    return {"amount": amount}
"""
TOOLS = """
sources:
  shop: {python: tools/shop.py}
functions:
  shop.get_order: {class: read}
  shop.get_customer: {class: read}
  shop.list_orders: {class: read}
  shop.send_refund: {class: write}
"""


@pytest.fixture
def shop(greenroom):
    for file, text in {**DOCUMENTED, "tools/shop.py": SHOP, "tools.yaml": TOOLS}.items():
        greenroom.write(file, text)
    return greenroom


def run(shop, flow, given, code=0):
    return shop.json("run", flow, json.dumps(given), "--no-wait", code=code)


def calls(shop, function):
    lines = (shop.folder / "calls.txt").read_text().splitlines()
    return [line.split()[1] for line in lines if line.startswith(function)]


def waiting(shop):
    return [approval["id"] for approval in shop.json("approval", "list")["approvals"]]


def test_a_small_refund_asks_nobody_and_outlasts_an_outage(shop):
    shop.write("outage", "")
    job = run(shop, "refund", {"order_id": "A-1"})
    assert (job["status"], job["answer"]) == ("completed", {"refunded": 42.5})
    path = shop.json("job", "show", job["id"])["path"]
    assert path == ["shop.get_order", "shop.get_order", "shop.send_refund"]


def test_a_denied_approval_fails_the_flow_before_the_refund(shop):
    job = run(shop, "refund", {"order_id": "A-2"})
    assert job["status"] == "waiting"
    assert "Refund $250 for order A-2?" in shop("approval", "list").output
    shop("approval", "deny", *waiting(shop))
    shown = shop("job", "show", job["id"]).output
    assert "step review: a person denied it" in shown
    assert calls(shop, "send_refund") == []


def test_a_parallel_for_each_resumes_in_its_middle(shop):
    job = run(shop, "refund_all", {"order_ids": ["A-1", "A-2", "A-3", "A-4", "A-5"]})
    assert (job["status"], sorted(calls(shop, "send_refund"))) == ("waiting", ["A-1", "A-3", "A-5"])
    first, second = waiting(shop)
    shop("approval", "approve", second)
    assert (waiting(shop), len(calls(shop, "send_refund"))) == ([first], 4)
    shop("approval", "approve", first)

    shown = shop.json("job", "show", job["id"])
    assert shown["status"] == "completed"
    answer = json.loads(shown["answer"])
    assert [(line.split()[1], line.split()[-1]) for line in answer] == [
        ("1", "42.5"),
        ("2", "250"),
        ("3", "10"),
        ("4", "120"),
        ("5", "5"),
    ]
    assert sorted(calls(shop, "send_refund")) == ["A-1", "A-2", "A-3", "A-4", "A-5"]
    assert len(calls(shop, "get_order")) == 10


def test_pagination_follows_the_cursor_and_says_when_it_is_cut_short(shop):
    assert run(shop, "all_orders", {})["answer"] == ["A-1", "A-2", "A-3", "A-4", "A-5"]
    assert calls(shop, "list_orders") == ["None", "2", "4"]
    shop.write("flows/few.yaml", DOCUMENTED["flows/all_orders.yaml"].replace(": 50", ": 2"))
    said = shop("run", "few", "{}", code=1).output
    assert "step pages: the loop has not ended after 2 rounds" in said


def test_a_switch_takes_its_last_resort_or_asks_a_question(shop):
    assert run(shop, "route", {"order_id": "A-1"})["answer"] == "A-1"
    job = run(shop, "route", {"order_id": "A-2"})
    shop("job", "answer", job["id"], "sea", code=2)
    shop("job", "answer", job["id"], "air")
    assert shop.json("job", "show", job["id"])["answer"] == "EXPRESS A-2"


def test_a_handler_turns_an_error_into_a_value(shop):
    shop.write("flows/look_up.yaml", DOCUMENTED["flows/look_up.yaml"].replace("0.5s", "0.01s"))
    said = shop("run", "route", '{"order_id": "Z-9"}', code=1).output
    assert "step no_order: There is no order Z-9" in said
    assert calls(shop, "get_order") == ["Z-9"] * 4


def test_a_command_asks_until_it_has_a_class_and_gets_its_input_as_data(shop):
    assert run(shop, "shout", {"text": "hi"})["status"] == "waiting"
    shop.write("tools.yaml", TOOLS + "  command.tr: {class: host.read}\n")
    assert run(shop, "shout", {"text": "$(id); ${input}"})["answer"] == "$(ID); ${INPUT}"


def test_a_failed_change_is_not_retried(shop):
    step = "{id: pay, tool: shop.send_refund, with: {order_id: A-1, amount: -1}, retry: 3}"
    shop.write("flows/pay.yaml", f"steps: [{step}]")
    assert "the bank said no" in shop("run", "pay", "{}", code=1).output
    assert calls(shop, "send_refund") == ["A-1"]


def test_an_agent_is_a_step(shop):
    script = "[{turns: [{say: 'Sorry about ${input}'}]}]"
    shop.write("agents/writer.yaml", f"{{model: scripted, script: {script}}}")
    shop.write("flows/note.yaml", "steps: [{id: text, agent: writer, with: 'order ${input.id}'}]")
    assert run(shop, "note", {"id": "A-1"})["answer"] == "Sorry about order A-1"


def test_a_wrong_flow_is_refused_before_anything_runs(shop):
    shop.write(
        "flows/refund.yaml", DOCUMENTED["flows/refund.yaml"].replace("if: steps.or", "if: steps.ro")
    )
    said = shop("run", "refund", '{"order_id": "A-1"}', code=2).output
    assert "refund.yaml:14: column 1: there is no step 'roder'; did you mean 'order'?" in said
    assert not (shop.folder / "calls.txt").exists()
