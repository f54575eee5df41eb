"""The real SDKs, through the gateway, against a scripted provider."""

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
