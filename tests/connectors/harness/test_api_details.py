"""Parts of the providers' APIs that a replay must give back as they were. They are scripted."""

import json

import openai
import pytest

from greenroom.connectors.gateway.api import Usage
from greenroom.connectors.gateway.serving import APIS as SPOKEN
from tests.connectors.harness.clients import create, options
from tests.provider import Garbage, Reply, Request, whole_reply


def scripted(api, change):
    body = whole_reply(Reply("No."), Request(1, api, {}, {"model": "scripted"}))
    change(body)
    return Garbage(json.dumps(body).encode())


@pytest.mark.parametrize("link", ["previous_response_id", "conversation"])
def test_each_chain_that_the_provider_holds_keeps_its_own_history(stand, link):
    def answer(handed):
        def go_on(name, said, last=None):
            held = f"conv_{name}" if link == "conversation" else last and last.id
            return create("responses", handed, said, **({link: held} if held else {}))

        opened = {name: go_on(name, f"I am {name}") for name in order}
        ends = {name: go_on(name, "Who am I?", opened[name]).output_text for name in order}
        return [ends["a"], ends["b"]]

    order = ["a", "b"]
    stand.endpoint(answer)
    stand.case({"equals": ["You are a", "You are b"]})
    with stand.provider(["Hello", "Hello", "You are a", "You are b"]):
        stand.tested("--record")
    order.reverse()

    assert stand.tested("--strict")["outcome"] == "passed"


def test_the_id_of_an_earlier_reply_does_not_make_a_recording_stale(stand):
    def answer(handed):
        first = create("messages", handed, "One")
        create("messages", handed, "Two", diagnostics={"previous_message_id": first.id})
        first = create("responses", handed, "Three")
        compared = {"comparison_response_id": first.id}
        return create("responses", handed, "Four", prompt_cache_options=compared).output_text

    stand.endpoint(answer)
    stand.case({"equals": "4"})
    with stand.provider(list("1234")):
        stand.tested("--record")

    assert stand.tested()["outcome"] == "passed"


def chat_refusal(body):
    body["choices"][0]["message"] |= {"content": None, "refusal": "No."}


ENDINGS = [
    ("chat", chat_refusal, [None, "No.", "stop"]),
    (
        "chat",
        lambda body: body["choices"][0].update(finish_reason="content_filter"),
        ["No.", None, "content_filter"],
    ),
    (
        "responses",
        lambda body: body["output"][0].update(content=[{"type": "refusal", "refusal": "No."}]),
        ["refusal", None],
    ),
    (
        "responses",
        lambda body: body.update(
            status="incomplete", incomplete_details={"reason": "content_filter"}
        ),
        ["output_text", "content_filter"],
    ),
    ("messages", lambda body: body.update(stop_reason="refusal"), "refusal"),
    ("messages", lambda body: body.update(stop_reason="pause_turn"), "pause_turn"),
]


def ending_of(api, handed, is_streamed):
    if api == "messages":
        if not is_streamed:
            return create(api, handed, "Hi").stop_reason
        events = create(api, handed, "Hi", stream=True)
        return [one.delta.stop_reason for one in events if one.type == "message_delta"][-1]
    if api == "responses":
        reply = response_to(handed, is_streamed)
        details = reply.incomplete_details
        return [reply.output[0].content[0].type, details and details.reason]
    if not is_streamed:
        (choice,) = create(api, handed, "Hi").choices
        return [choice.message.content, choice.message.refusal, choice.finish_reason]
    choices = [chunk.choices[0] for chunk in create(api, handed, "Hi", stream=True)]
    texts = ("".join(getattr(c.delta, k) or "" for c in choices) for k in ("content", "refusal"))
    return [*(text or None for text in texts), choices[-1].finish_reason]


def response_to(handed, is_streamed, **more):
    """A stream goes through the SDK's helper, which holds its events to each other."""
    if not is_streamed:
        return create("responses", handed, "Hi", **more)
    client = openai.OpenAI(**options("responses", handed))
    with client.responses.stream(model="gpt-4o", input="Hi", **more) as stream:
        return list(stream)[-1].response


def test_a_refusal_a_filter_and_a_pause_are_replayed_as_such(stand):
    is_streamed = False
    stand.endpoint(lambda handed: [ending_of(api, handed, is_streamed) for api, _, _ in ENDINGS])
    stand.case({"equals": [seen for _, _, seen in ENDINGS]})
    with stand.provider([scripted(api, change) for api, change, _ in ENDINGS]):
        stand.tested("--record")

    assert stand.tested()["outcome"] == "passed"
    is_streamed = True
    assert stand.tested()["outcome"] == "passed"


def test_calls_of_custom_and_namespaced_tools_keep_their_kind(stand):
    find = {"type": "function", "name": "find", "parameters": {"type": "object"}}
    crm = {"type": "namespace", "name": "crm", "description": "Customers", "tools": [find]}
    tools = [crm, {"type": "custom", "name": "sql"}]
    made = [
        {"type": "function_call", "name": "find", "namespace": "crm", "arguments": "{}"},
        {"type": "custom_tool_call", "name": "sql", "input": "SELECT 1"},
    ]

    def answer(handed):
        items = response_to(handed, is_streamed, tools=tools).output
        keys = {key for call in made for key in call}
        return [item.model_dump(include=keys, exclude_none=True) for item in items]

    is_streamed = False
    stand.endpoint(answer)
    stand.case({"equals": made})
    output = [call | {"call_id": call["name"]} for call in made]
    with stand.provider([scripted("responses", lambda body: body.update(output=output))]):
        stand.tested("--record")

    assert stand.tested()["path"] == ["find", "sql"]
    is_streamed = True
    assert stand.tested()["outcome"] == "passed"


def test_tokens_written_to_openais_cache_are_counted_as_such():
    details = {"cached_tokens": 10, "cache_write_tokens": 30}
    chat = {"prompt_tokens": 50, "completion_tokens": 5, "prompt_tokens_details": details}
    responses = {"input_tokens": 50, "output_tokens": 5, "input_tokens_details": details}

    assert SPOKEN["/v1/chat/completions"].usage({"usage": chat}) == Usage(50, 5, 10, 30)
    assert SPOKEN["/v1/responses"].usage({"usage": responses}) == Usage(50, 5, 10, 30)


def test_a_full_context_window_cuts_a_reply_off():
    assert SPOKEN["/v1/messages"].is_cut_off({"stop_reason": "model_context_window_exceeded"})
