"""The real SDKs, through the gateway, against a scripted provider."""

import pytest

from tests.connectors.harness import sdk_agent
from tests.connectors.harness.clients import APIS, options, text
from tests.provider import KEY, calls

LOOKS_UP = calls(("lookup_order", {"order_id": "A-1"}), ("lookup_order", {"order_id": "B-22"}))
ANSWER = "Both orders have shipped, and will be with you on Tuesday. ✓"


def test_a_command_is_run_recorded_and_replayed_without_its_provider(stand):
    stand.copy("sdk_agent.py")
    stand.agent({"command": ["python", "sdk_agent.py", "chat"]})
    stand.case({"calls": "lookup_order", "with": {"order_id": "B-22"}}, {"contains": ANSWER})
    with stand.provider([LOOKS_UP, ANSWER] * 2) as provider:
        job = stand.run()
        assert stand.tested("--record")["outcome"] == "passed"

    assert (job["status"], job["answer"]) == ("completed", ANSWER)
    assert [(step["kind"], step["name"]) for step in job["steps"]] == [
        ("harness", "python"),
        ("model", "openai-chat:gpt-4o"),
        ("tool", "lookup_order"),
        ("tool", "lookup_order"),
        ("model", "openai-chat:gpt-4o"),
    ]
    assert job["steps"][3]["input"] == {"order_id": "B-22"}
    assert job["steps"][3]["output"] == '{"order": "B-22", "status": "shipped"}'
    assert (job["input_tokens"], job["output_tokens"]) == (200, 40)
    assert {one.headers["authorization"] for one in provider.requests} == {f"Bearer {KEY}"}
    replayed = stand.tested("--strict")
    assert (replayed["outcome"], replayed["notes"]) == ("passed", [])


def use(stand, api, *, is_streamed=False):
    loop = getattr(sdk_agent, api)
    stand.endpoint(lambda handed: loop(handed["input"], is_streamed, **options(api, handed)))


@pytest.mark.parametrize("is_streamed", [False, True])
@pytest.mark.parametrize("api", APIS)
def test_each_api_is_recorded_and_replayed(stand, api, is_streamed):
    use(stand, api, is_streamed=is_streamed)
    stand.case({"calls_in_order": ["lookup_order"] * 2}, {"equals": ANSWER}, {"max_tokens": 240})
    with stand.provider([LOOKS_UP, ANSWER]):
        recorded = stand.tested("--record")

    replayed = stand.tested("--strict")

    assert (recorded["outcome"], recorded["notes"]) == ("passed", [])
    assert recorded["cost"] > 0
    assert (replayed["outcome"], replayed["notes"]) == ("passed", [])
    first, second = stand.cassette["replies"]
    assert [call["args"] for call in first["calls"]] == [{"order_id": "A-1"}, {"order_id": "B-22"}]
    assert (second["text"], second["input_tokens"], second["output_tokens"]) == (ANSWER, 100, 20)
    assert (stand.folder / "own.log").read_text().split() == ["A-1", "B-22"] * 3


@pytest.mark.parametrize("is_streamed", [False, True])
@pytest.mark.parametrize("api", APIS)
def test_a_case_kept_from_a_trace_replays_through_each_api(stand, api, is_streamed):
    use(stand, api, is_streamed=is_streamed)
    call = {"name": "lookup_order", "arguments": '{"order_id": "A-1"}'}
    messages = [
        {"role": "system", "content": sdk_agent.INSTRUCTIONS},
        {"role": "user", "content": "Where is A-1?"},
        {"role": "assistant", "content": "I look.", "tool_calls": [{"id": "c", "function": call}]},
        {"role": "tool", "tool_call_id": "c", "content": '{"order": "A-1", "status": "shipped"}'},
        {"role": "assistant", "content": ANSWER},
    ]
    stand.load({"id": "traced", "agent": "own", "messages": messages})
    stand.json("keep", "traced", "--yes", "--no-verify")

    replayed = stand.tested()

    assert (replayed["outcome"], replayed["path"]) == ("passed", ["lookup_order"])


@pytest.mark.parametrize(
    ("part", "changed", "message"),
    [
        ("INSTRUCTIONS", "You help customers with orders.", "the instructions differ"),
        ("SCHEMA", {"type": "object"}, "lookup_order is described otherwise"),
    ],
)
def test_a_change_to_what_it_sends_is_stale(stand, monkeypatch, part, changed, message):
    use(stand, "responses")
    stand.case({"contains": ANSWER})
    with stand.provider([ANSWER]):
        stand.tested("--record")
    monkeypatch.setattr(sdk_agent, part, changed)

    stale = stand.tested(code=1)

    assert (stale["outcome"], stale["message"]) == ("stale", message)


def test_another_model_or_setting_is_stale_and_a_volatile_part_is_not(stand):
    sent = {"instructions": "Today is 2026-01-01.", "temperature": 0}
    stand.endpoint(lambda handed: text("responses", handed, "Hi", **sent), volatile=r"\d{4}-\S+")
    stand.case({"contains": "Hello"})
    with stand.provider(["Hello"]):
        stand.tested("--record")

    sent["instructions"] = "Today is 2027-12-31."
    assert stand.tested()["outcome"] == "passed"
    sent |= {"temperature": 1, "extra_body": {"model": "gpt-4.1"}}
    assert stand.tested(code=1)["message"] == (
        "the model was openai:gpt-4o and is openai:gpt-4.1; "
        'the model\'s settings were {"temperature": 0} and are {"temperature": 1}'
    )
