"""Chat logs in each provider's form."""

import json

import pytest

from greenroom.core.job import StepKind
from tests.support import call, chat, jsonl, read_bytes
from tests.traces.spans import calls_of, only_job

ONE, TWO = {"order": "A-1"}, {"order": "A-2"}
USER = {"role": "user", "content": "Where are they?"}
DONE = {"role": "assistant", "content": "One shipped."}
MISSING = "Error: not found"


def function(arguments):
    return {"name": "lookup", "arguments": json.dumps(arguments)}


OPENAI = [
    {
        "role": "assistant",
        "tool_calls": [
            {"id": "a", "function": function(ONE)},
            {"id": "b", "function": function(TWO)},
        ],
    },
    {"role": "tool", "tool_call_id": "b", "content": MISSING},
    {"role": "tool", "tool_call_id": "a", "content": [{"type": "text", "text": "shipped"}]},
]
LEGACY = [
    {"role": "assistant", "content": None, "function_call": function(ONE)},
    {"role": "function", "name": "lookup", "content": "shipped"},
    {"role": "assistant", "content": None, "function_call": function(TWO)},
    {"role": "function", "name": "lookup", "content": MISSING},
]
RESPONSES = [
    {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Look."}]},
    {"type": "function_call", "call_id": "a", **function(ONE)},
    {"type": "function_call", "call_id": "b", **function(TWO)},
    {"type": "function_call_output", "call_id": "b", "output": MISSING},
    {"type": "function_call_output", "call_id": "a", "output": "shipped"},
]
ANTHROPIC = [
    {
        "role": "assistant",
        "content": [
            {"type": "thinking", "thinking": "Look.", "signature": "x"},
            {"type": "tool_use", "id": "a", "name": "lookup", "input": ONE},
            {"type": "tool_use", "id": "b", "name": "lookup", "input": TWO},
        ],
    },
    {
        "role": "user",
        "content": [
            {"type": "tool_result", "tool_use_id": "b", "content": MISSING, "is_error": True},
            {"type": "tool_result", "tool_use_id": "a", "content": "shipped"},
        ],
    },
]


@pytest.mark.parametrize(
    ("middle", "model_calls", "reasoning"),
    [(OPENAI, 2, None), (LEGACY, 3, None), (RESPONSES, 2, "Look."), (ANTHROPIC, 2, "Look.")],
)
def test_each_providers_messages_give_the_same_calls(middle, model_calls, reasoning):
    record = only_job({"messages": [USER, *middle, DONE]})
    assert calls_of(record) == [("lookup", ONE, "shipped", False), ("lookup", TWO, MISSING, True)]
    assert (record.content.request, record.content.answer) == (USER["content"], DONE["content"])
    assert sum(step.kind is StepKind.MODEL for step in record.job.steps) == model_calls
    assert record.content.messages[1].reasoning == reasoning


@pytest.mark.parametrize(
    ("result", "failed"),
    [
        ({"content": "Error codes: 4, 5"}, False),
        ({"content": "No such order", "is_error": True}, True),
    ],
)
def test_a_format_with_a_flag_fails_by_the_flag_alone(result, failed):
    answer = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", **result}]}
    assert calls_of(only_job({"messages": [USER, ANTHROPIC[0], answer]}))[0][3] is failed


@pytest.mark.parametrize(
    "reply",
    [
        {"role": "assistant", "content": None, "refusal": "No."},
        {"role": "assistant", "content": "", "refusal": "No."},
        {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "refusal", "refusal": "No."}],
        },
    ],
)
def test_a_refusal_is_the_answer(reply):
    assert only_job({"messages": [USER, reply]}).content.answer == "No."


def test_a_logged_request_and_response_are_one_job():
    usage = {"prompt_tokens": 9, "completion_tokens": 2}
    response = {"choices": [{"message": DONE}], "usage": usage}
    record = only_job({"request": {"messages": [USER]}, "response": response})
    assert (record.content.answer, record.job.input_tokens) == (DONE["content"], 9)
    failed = only_job({"request": {"messages": [USER]}, "response": {"error": "overloaded"}})
    assert (failed.job.status, failed.content.error) == ("failed", "overloaded")


def test_the_blanks_of_a_data_frame_are_no_values():
    blank = dict.fromkeys(("id", "agent", "started_at", "error", "conversation"), float("nan"))
    job = only_job(chat(**blank, score="n/a")).job
    assert (job.agent, job.started_at, job.conversation, job.score) == (None,) * 4
    assert (job.status, len(job.id)) == ("completed", 16)


def test_a_turn_that_repeats_the_conversation_holds_only_its_own_calls():
    first = chat("lookup", conversation="c")
    second = first | {"messages": first["messages"] + chat("refund", request="Yes")["messages"]}
    records, _ = read_bytes(jsonl(first, second, second))
    assert [(record.content.request, record.job.path) for record in records] == [
        ("Help me", ["lookup"]),
        *[("Yes", ["refund"])] * 2,
    ]


def test_a_tau_bench_run_that_crashed_is_a_failed_job():
    job = only_job({"task_id": 0, "reward": 0.0, "info": {"error": "rate limit"}, "traj": []}).job
    assert (job.status, job.case, job.score, job.source) == ("failed", "0", 0.0, "tau-bench")


def test_a_simulated_users_calls_are_not_on_the_path():
    def exchange(role, name, error):
        asked = {"role": role, "tool_calls": [{"id": "c", "name": name, "arguments": ONE}]}
        result = {"role": "tool", "id": "c", "content": name, "requestor": role, "error": error}
        return [asked, result]

    messages = [USER, *exchange("user", "reboot", False), *exchange("assistant", "lookup", True)]
    run = {"messages": messages, "reward_info": {"reward": 0}, "termination_reason": "max_steps"}
    record = only_job({"simulations": [run]})
    assert calls_of(record) == [("lookup", ONE, "lookup", True)]
    assert (record.job.status, record.job.score) == ("failed", 0)


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        ({"messages": []}, "it has no messages"),
        ({"messages": 3}, "`messages` is a number, not a list"),
        ({"messages": call("")}, "message 1: a tool call has no name"),
        ({"messages": [{"type": "function_call"}]}, "message 1: a tool call has no name"),
        ({"messages": [USER, {"role": "robot"}]}, "message 2: it has the unknown role 'robot'"),
        (chat(score="good"), "`score` is 'good'; write a number from 0 to 1"),
        (chat(started_at="01/02/2026"), "`started_at` is '01/02/2026', where day and month"),
    ],
)
def test_a_bad_record_is_named_with_its_cause(record, reason):
    records, (skip,) = read_bytes(jsonl(chat(), record))
    assert (len(records), skip.where, skip.reason[: len(reason)]) == (1, "line 2", reason)
