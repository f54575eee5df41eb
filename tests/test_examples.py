"""Each example, on its real framework, against a scripted provider on loopback."""

import shutil
from pathlib import Path

import pytest

from tests.provider import calls
from tests.streaming_provider import StreamingProvider

EXAMPLES = Path(__file__).parents[1] / "examples"
GATED = ["langgraph", "openai-agents", "pydantic-ai"]
ANSWERS = [
    calls(("get_order", {"order_id": "A-1001"})),
    calls(("refund", {"order_id": "A-1001", "amount": 42.5})),
    "That is settled.",
]


@pytest.fixture
def example(request, greenroom, no_keys):
    shutil.copytree(EXAMPLES / request.param, greenroom.folder, dirs_exist_ok=True)
    return request.param


def live(greenroom, *words):
    with StreamingProvider(ANSWERS) as provider, pytest.MonkeyPatch.context() as patch:
        for name, value in provider.environment.items():
            patch.setenv(name, value)
        return greenroom.json(*words), provider.requests


@pytest.mark.parametrize("example", ["openai-sdk", *GATED], indirect=True)
def test_it_records_and_then_passes_with_the_provider_stopped(greenroom, example):
    assert live(greenroom, "test", "--record")[0]["passed"] == 1
    program = greenroom.folder / "agent.py"
    if example in GATED:  # a replay must not run a gated tool
        program.write_text(program.read_text().replace('"refunded": amount', '"refunded": 1 / 0'))
    (case,) = greenroom.json("test", "--strict")["cases"]
    assert (case["outcome"], case["path"]) == ("passed", ["get_order", "refund"])
    program.write_text(program.read_text().replace("Look an order up, and refund", "Refund"))
    assert greenroom.json("test", code=1)["stale"] == 1


@pytest.mark.parametrize("example", GATED, indirect=True)
def test_a_refusal_reaches_the_model(greenroom, example):
    greenroom("policy", "refuse", "refund", "--when", "args.amount > 20", "--reason", "too much")
    job, requests = live(greenroom, "run", "support", "My order A-1001 arrived broken")
    assert (job["status"], job["answer"]) == ("completed", "That is settled.")
    assert "too much" in requests[-1].results[-1][1]
    steps = greenroom.json("job", "show", job["id"])["steps"]
    made = [(step["name"], step["failed"]) for step in steps if step["kind"] == "tool"]
    assert made == [("get_order", False), ("refund", True)]
