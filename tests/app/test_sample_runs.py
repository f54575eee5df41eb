"""The sample's scripted agent and its flow, run as its README says."""

import json
from datetime import UTC, datetime

import pytest

from greenroom.app.sample import sample_files, sample_traces
from tests.provider import Provider

BROKEN = "My order A-1001 arrived broken"


@pytest.fixture
def shop(greenroom):
    for name, text in sample_files().items():
        greenroom.write(name, text)
    return greenroom


def ledger(shop):
    file = shop.folder / "ledger.jsonl"
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def answered(shop, verb, *run):
    """The job, after it has waited for a person with nothing changed."""
    job = shop.json("run", *run, "--no-wait")
    [approval] = shop.json("approval", "list")["approvals"]
    assert (job["status"], approval["job"], ledger(shop)) == ("waiting", job["id"], [])
    shop("approval", verb, approval["id"])
    return shop.json("job", "show", job["id"])


def test_a_refund_waits_for_a_person_and_then_runs_once(shop):
    job = answered(shop, "approve", "support", BROKEN)
    assert (job["status"], job["path"]) == ("completed", ["orders.lookup", "stripe.refund"])
    assert "refunded 42.5 dollars" in job["answer"]
    assert ledger(shop) == [{"change": "refund", "order_id": "A-1001", "amount": 42.5}]


def test_a_denied_refund_becomes_a_ticket(shop):
    job = answered(shop, "deny", "support", BROKEN)
    assert job["answer"].endswith("ticket T-1001.")
    assert [line["change"] for line in ledger(shop)] == ["ticket"]


@pytest.mark.parametrize(
    ("said", "answer"),
    [
        ("Where is order a-1002?", "The wool blanket of order A-1002 is in transit."),
        ("Refund A-1002", "Order A-1002 hasn't been delivered yet, so I can't refund it."),
        ("A-9 is damaged", "I can't find order A-9. Could you check the number?"),
        ("Can I return things?", "You can return anything unused within 30 days."),
        ("Will it rain?", "I can help with orders, deliveries and products."),
    ],
)
def test_other_messages_are_answered_at_once(shop, said, answer):
    assert shop.json("run", "support", said, "--no-wait")["answer"].startswith(answer)
    assert ledger(shop) == []


def test_the_flow_gives_a_small_credit_unasked(shop):
    job = shop.json("run", "make_amends", '{"order_ids": ["A-1001"]}', "--no-wait")
    assert job["status"] == "completed"
    assert ledger(shop) == [{"change": "store credit", "customer_id": "cus_1001", "amount": 42.5}]


@pytest.mark.parametrize(
    ("verb", "status", "amounts"), [("approve", "completed", [42.5, 98]), ("deny", "failed", [])]
)
def test_the_flow_asks_before_a_large_credit(shop, verb, status, amounts):
    job = answered(shop, verb, "make_amends", '{"order_ids": ["A-1001", "A-1003"]}')
    assert job["status"] == status
    assert [line["amount"] for line in ledger(shop)] == amounts


def test_the_tools_are_those_that_the_traces_were_offered(shop):
    [record] = sample_traces(1, end=datetime(2026, 3, 15, tzinfo=UTC))
    shop.write("agents/live.yaml", "model: openai-chat:gpt-4o\ntools: ['*']\n")
    with Provider(["Hello."]) as provider, pytest.MonkeyPatch.context() as patch:
        for name, value in provider.environment.items():
            patch.setenv(name, value)
        shop("run", "live", "Hello")
    traced = [tool["function"] for tool in record["tools"]]
    assert {name: schema["properties"] for name, schema in provider.requests[0].tools.items()} == {
        tool["name"].replace(".", "__"): tool["parameters"]["properties"] for tool in traced
    }


def test_its_cases_record_replay_and_go_stale(shop):
    assert [shop.json("test", *options)["passed"] for options in (["--record"], [])] == [4, 4]
    assert sorted(line["change"] for line in ledger(shop)) == ["new address", "refund"]
    agent = shop.folder / "agents/support.yaml"
    agent.write_text(agent.read_text().replace("Look an order up", "Look it up"))
    assert shop.json("test", code=1)["stale"] == 4


def test_a_case_with_no_recording_says_what_the_script_cannot_answer(shop):
    [case] = shop.json("test", "order-status", code=2)["cases"]
    assert "no recording of the call of orders.lookup" in case["message"]


def test_the_script_retraces_most_of_the_traffic_so_that_a_change_stands_out(shop):
    shop.load(*sample_traces(end=datetime(2026, 3, 15, tzinfo=UTC)))
    shop("plugin", "install")
    agent = shop.folder / "agents/support.yaml"
    agent.write_text(agent.read_text().replace("${double(amount)}", "${double(amount) / 2.0}"))
    report = shop.json("compare", "support", "--traffic", "50")
    assert report["left_out"] == []
    assert report["noise"] < 10 < report["changed"]
    ways = {way["summary"] for path in report["paths"] for way in path["ways"]}
    assert ways == {"calls `stripe.refund` with other arguments"}
    told = shop("compare", "--traffic", "2", "--instructions", shop.write("new.txt", "Be brief."))
    assert "reads no instructions" in told.stdout
