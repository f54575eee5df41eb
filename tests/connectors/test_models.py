"""The model connector, through the real SDKs, against a scripted provider."""

import asyncio
import json
import subprocess
import sys

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenroom.connectors.models import LiveModels
from greenroom.connectors.models.names import Names
from greenroom.core.function import ToolSchema
from greenroom.core.message import Call, Message
from greenroom.runtime.ports import ModelError, ModelReply, ModelRequest, SetupError
from greenroom.spec.agent import Agent
from tests.provider import KEY, MODELS, Drop, Garbage, Hang, Provider, Reply, Status, calls

CHAT, RESPONSES, ANTHROPIC = MODELS
HELLO = [Message("system", "You help."), Message("user", "Hello")]
LOOKUP = ToolSchema("orders.lookup", "Finds an order.", {"type": "object", "properties": {}})
each_model = pytest.mark.parametrize("model", MODELS)


def request(model, messages=HELLO, tools=(LOOKUP,), key="job/model-1", **agent):
    return ModelRequest(key, Agent(model=model, **agent), messages, tools)


def run(environment, *requests, pauses=None):
    async def sleep(seconds):
        if pauses is not None:
            pauses.append(seconds)

    async def main():
        models = LiveModels(environment, sleep=sleep)
        try:
            return await asyncio.gather(*map(models.reply, requests))
        finally:
            await models.close()

    return asyncio.run(main())


def ask(answers, asked, pauses=None):
    """The reply or the error, and the requests that the provider got."""
    with Provider(answers) as provider:
        try:
            return run(provider.environment, asked, pauses=pauses)[0], provider.requests
        except ModelError as error:
            return error, provider.requests


def through_json(message):
    return msgspec.json.decode(msgspec.json.encode(message), type=Message)


@pytest.mark.parametrize(
    ("model", "cost"), [(CHAT, 0.00045), (RESPONSES, 0.00045), (ANTHROPIC, 0.0004)]
)
def test_a_reply_has_its_text_tokens_and_cost(model, cost):
    reply, [sent] = ask(["Hi."], request(model))
    assert reply == ModelReply(Message("assistant", "Hi."), 100, 20, pytest.approx(cost))
    assert sent.said == ["Hello"]
    assert "You help." in json.dumps(sent.body)
    assert KEY in sent.headers.get("x-api-key", sent.headers.get("authorization"))
    assert not sent.body.get("stream")


@each_model
def test_catalog_names_go_out_safe_and_come_back_whole(model):
    history = [
        *HELLO,
        Message("assistant", calls=(Call("gone.now", {"n": 1}, "c1"),)),
        Message("tool", "done", call_id="c1", name="gone.now"),
    ]
    answer = calls(("orders__lookup", {"id": "é"}, "c2"), ("made__up", {}, "c3"))
    reply, [sent] = ask([answer], request(model, history))
    assert list(sent.tools) == ["orders__lookup"]
    assert (sent.calls, sent.results) == ([("c1", "gone__now", {"n": 1})], [("c1", "done")])
    assert reply.message.calls == (
        Call("orders.lookup", {"id": "é"}, "c2"),
        Call("made__up", {}, "c3"),
    )


@given(st.sets(st.text("a._ é/", max_size=4) | st.text("a.", min_size=60, max_size=80)))
def test_any_names_are_safe_distinct_and_reversible(offered):
    names = Names(offered, [])
    for name in offered:
        sent = names.sent(name)
        assert 0 < len(sent) <= 64
        assert sent.isascii()
        assert sent.replace("_", "a").isalnum()
        assert names.meant(sent) == name


def test_the_dotted_name_keeps_its_spelling_in_a_collision():
    assert Names(["a__b", "a.b"], []).sent("a.b") == "a__b"


@each_model
def test_schemas_go_as_they_are(model):
    schema = {
        "type": "object",
        "title": "Refund",
        "properties": {
            "amount": {"type": "number", "minimum": 0, "default": 1},
            "why": {"oneOf": [{"$ref": "#/$defs/why"}, {"type": "null"}]},
        },
        "required": ["amount"],
        "$defs": {"why": {"type": "string", "minLength": 2, "format": "uri"}},
    }
    _, [sent] = ask(["Hi."], request(model, tools=[ToolSchema("a.b", None, schema)]))
    assert sent.tools == {"a__b": schema}
    assert '"strict": true' not in json.dumps(sent.body)


def test_settings_reach_the_provider():
    settings = {"temperature": 0, "top_p": 0.5, "max_tokens": 7, "seed": 3, "parallel_calls": False}
    _, [sent] = ask(["Hi."], request(CHAT, settings=settings))
    names = ["temperature", "top_p", "max_completion_tokens", "seed", "parallel_tool_calls"]
    assert [sent.body[name] for name in names] == [0, 0.5, 7, 3, False]


MALFORMED = ['{"id": "A-', "[1]", '{"n": NaN}', '{"n": 1e999}', '{"a":' * 300 + "1" + "}" * 300]


@pytest.mark.parametrize("model", [CHAT, RESPONSES])
def test_empty_arguments_are_an_object_and_malformed_ones_stay_text(model):
    answer = calls(*[("orders__lookup", text) for text in ["", " ", *MALFORMED]])
    reply, _ = ask([answer], request(model))
    assert [call.arguments for call in reply.message.calls] == [{}, {}, *MALFORMED]


@each_model
def test_a_history_with_malformed_arguments_and_a_failure_can_be_sent(model):
    history = [
        *HELLO,
        Message("assistant", calls=(Call("orders.lookup", '{"id": "A-', "c1"),)),
        Message("tool", "no JSON", call_id="c1", failed=True),
    ]
    _, [sent] = ask(["Sorry."], request(model, history))
    assert sent.calls == [("c1", "orders__lookup", {"INVALID_JSON": '{"id": "A-'})]
    if model == ANTHROPIC:
        assert sent.messages[-1]["content"][0]["is_error"] is True
    else:
        assert sent.results == [("c1", '{"error":"no JSON"}')]


@each_model
def test_missing_and_repeated_ids_are_made_from_the_key(model):
    history = [
        *HELLO,
        Message("assistant", calls=(Call("a", {}, "old"),)),
        Message("tool", "done", call_id="old"),
    ]

    def ids(key):
        answer = calls(*[("a", {}, call_id) for call_id in ["x", "x", "", "", "old"]])
        reply, _ = ask([answer], request(model, history, key=key))
        return [call.id for call in reply.message.calls]

    first = ids("one")
    assert first[0] == "x"
    assert len({*first, "old"}) == 6
    assert ids("one") == first
    assert set(ids("two")) & set(first) == {"x"}


def test_a_compatible_servers_loose_calls_are_understood():
    loose = [
        {"function": {"name": "orders__lookup", "arguments": {"n": 1}}},
        {"id": None, "type": "function", "function": {"name": "orders__lookup"}},
    ]
    body = {"choices": [{"index": 0, "message": {"role": "assistant", "tool_calls": loose}}]}
    reply, _ = ask([Garbage(json.dumps(body).encode())], request(CHAT))
    first, second = reply.message.calls
    assert (first.name, first.arguments, second.arguments) == ("orders.lookup", {"n": 1}, {})
    assert len({first.id, second.id, None, ""}) == 4


def test_an_error_with_a_status_of_200_is_quoted():
    error, _ = ask([Garbage(b'{"error": {"message": "No credit."}}')], request(CHAT))
    assert str(error).endswith("reported an error: No credit.")


@each_model
def test_a_recorded_history_gets_ids_that_pair_up(model):
    history = [*HELLO]
    for index, call_id in enumerate([None, "c", "c"]):
        history.append(Message("assistant", calls=(Call("a", {"n": index}, call_id),)))
        history.append(Message("tool", str(index), call_id=call_id))
    _, [sent] = ask(["Hi."], request(model, history))
    assert [(call_id, str(args["n"])) for call_id, _, args in sent.calls] == sent.results
    assert len(dict(sent.results)) == 3


def second_turn(first_model, second_model):
    thought = calls(("orders__lookup", {}, "c1"), text="Looking.", reasoning="Hm.", signature="S1")
    with Provider([thought, "Done."]) as provider:
        [reply] = run(provider.environment, request(first_model))
        assert reply.message.reasoning == "Hm."
        history = [*HELLO, through_json(reply.message), Message("tool", "ok", call_id="c1")]
        run(provider.environment, request(second_model, history))
        return provider.requests[1]


def test_signed_thinking_goes_back_to_anthropic():
    assert second_turn(ANTHROPIC, ANTHROPIC).messages[1]["content"] == [
        {"type": "thinking", "thinking": "Hm.", "signature": "S1"},
        {"type": "text", "text": "Looking."},
        {"type": "tool_use", "id": "c1", "name": "orders__lookup", "input": {}},
    ]


def test_reasoning_items_go_back_to_responses():
    items = second_turn("openai:gpt-6.1-sol", "openai:gpt-6.1-sol").messages[2:5]
    assert [item["id"] for item in items] == ["rs_1", "msg_1", "fc_1_2"]
    assert items[0]["encrypted_content"] == "S1"


def test_reasoning_goes_back_to_a_chat_server_in_its_own_field():
    assert second_turn(CHAT, CHAT).messages[2]["reasoning_content"] == "Hm."


def test_a_signature_goes_to_no_other_provider():
    assert "S1" not in json.dumps(second_turn(ANTHROPIC, "openai:gpt-6.1-sol").body)


@each_model
def test_a_reply_that_is_cut_off_says_so_and_can_be_stored(model):
    reply, _ = ask([Reply("Half \ud83d", is_cut_off=True)], request(model))
    assert reply.is_cut_off
    assert through_json(reply.message).text == "Half \ufffd"


@each_model
def test_an_empty_reply_can_be_followed(model):
    reply, _ = ask([Reply("")], request(model))
    assert reply.message == Message("assistant")
    _, [sent] = ask(["Hi."], request(model, [*HELLO, reply.message, Message("user", "Well?")]))
    assert "".join(sent.said) == "HelloWell?"


@each_model
def test_unknown_tokens_and_prices_are_not_zero(model):
    price = {"input": 1, "output": 10}
    unlisted = model.partition(":")[0] + ":home-grown"
    assert ask(["Hi."], request(unlisted))[0].cost is None
    assert ask(["Hi."], request(model, price=price))[0].cost == pytest.approx(0.0003)
    uncounted, _ = ask([Reply("Hi.", tokens=None)], request(model, price=price))
    assert uncounted == ModelReply(Message("assistant", "Hi."))


@each_model
def test_passing_failures_are_retried_with_growing_pauses(model):
    failures = [Status(408), Status(409), Status(429), Status(500), Status(529), Drop()]
    pauses = []
    reply, sent = ask([*failures, "Hi."], request(model, settings={"retries": 6}), pauses)
    assert (reply.message.text, reply.attempts, len(sent)) == ("Hi.", 7, 7)
    assert all(0.375 * 2**n <= pause <= 0.5 * 2**n for n, pause in enumerate(pauses))


@each_model
def test_retry_after_is_followed_up_to_a_minute(model):
    pauses = []
    answers = [Status(429, "Slow down.", {"Retry-After": value}) for value in (3, 86_400, 1)]
    error, sent = ask(answers, request(model), pauses)
    assert (pauses, error.attempts, len(sent)) == ([3, 60], 3, 3)
    assert str(error) == (
        f"{model} failed after 3 attempts: {sent[0].headers['host']} "
        "is limiting the rate of requests (HTTP 429): Slow down."
    )


@each_model
@pytest.mark.parametrize("status", [400, 401, 403, 404])
def test_a_refusal_is_not_retried_and_never_holds_the_key(model, status):
    error, sent = ask([Status(status, f"Wrong: {KEY}."), "Hi."], request(model))
    assert (error.attempts, len(sent)) == (1, 1)
    assert f"(HTTP {status})" in str(error)
    assert KEY[-8:] not in str(error)
    assert error.__cause__ is None


@each_model
def test_each_attempt_has_its_own_time_out(model):
    error, _ = ask(lambda _: Hang(), request(model, settings={"timeout": "0.2s", "retries": 1}))
    assert error.attempts == 2
    assert "gave no answer in time" in str(error)


@each_model
@pytest.mark.parametrize(
    "garbage",
    [Garbage(), Garbage(content_type="text/html"), Garbage(b"{}"), Garbage(b"[]"), Garbage(b"")],
)
def test_garbage_is_a_clear_error(model, garbage):
    error, _ = ask(lambda _: garbage, request(model))
    assert "sent what is no model's reply" in str(error)


@each_model
def test_a_server_that_is_down_is_named(model):
    with Provider() as provider:
        pass
    address = provider.url.removeprefix("http://")
    with pytest.raises(ModelError, match=f"after 3 attempts: the connection to {address} failed"):
        run(provider.environment, request(model))


@each_model
def test_a_local_server_needs_no_key_and_gets_none_of_the_process(model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    with Provider(["Hi."]) as provider:
        addresses = {name: url for name, url in provider.environment.items() if "URL" in name}
        [reply] = run(addresses, request(model))
    assert reply.message.text == "Hi."
    assert KEY not in str(provider.requests[0].headers)


def test_other_providers_are_inferred(monkeypatch):
    with Provider([Status(500), calls(("orders__lookup", {}, "c1"))]) as provider:
        monkeypatch.setenv("OLLAMA_BASE_URL", f"{provider.url}/v1")
        [reply] = run({}, request("ollama:home-grown"))
    assert (reply.message.calls, reply.attempts) == ((Call("orders.lookup", {}, "c1"),), 2)


@pytest.mark.parametrize(
    ("model", "environment", "words"),
    [
        (CHAT, {"OPENAI_API_KEY": " "}, "needs a key; set OPENAI_API_KEY, or OPENAI_BASE_URL"),
        (ANTHROPIC, {}, "needs a key; set ANTHROPIC_API_KEY"),
        (CHAT, {"OPENAI_BASE_URL": "127.0.0.1:8000"}, "OPENAI_BASE_URL is no URL"),
        ("opnai:gpt-4o", {}, "unknown provider 'opnai'"),
        ("groq:llama", {}, 'run pip install "pydantic-ai-slim[groq]"'),
        ("deepseek:deepseek-chat", {}, "is not set up; set DEEPSEEK_API_KEY"),
    ],
)
def test_what_is_missing_is_named_with_its_fix(model, environment, words, monkeypatch):
    monkeypatch.delenv("DEEPSEEK_API_KEY", raising=False)
    monkeypatch.setitem(sys.modules, "groq", None)
    with pytest.raises(SetupError) as raised:
        run(environment, request(model))
    assert words in str(raised.value)


def test_a_key_is_trimmed_and_a_damaged_one_is_refused():
    with Provider(["Hi."]) as provider:
        run(provider.environment | {"OPENAI_API_KEY": f"{KEY}\r\n"}, request(CHAT))
        with pytest.raises(SetupError, match="OPENAI_API_KEY holds a line break"):
            run(provider.environment | {"OPENAI_API_KEY": f"“{KEY}”"}, request(CHAT))
    assert [sent.headers["authorization"] for sent in provider.requests] == [f"Bearer {KEY}"]


def test_concurrent_jobs_each_get_their_own_reply():
    asked = [request(MODELS[n % 3], [Message("user", str(n))]) for n in range(30)]
    with Provider(lambda sent: sent.said[0]) as provider:
        replies = run(provider.environment, *asked)
    assert [reply.message.text for reply in replies] == [str(n) for n in range(30)]


def test_no_sdk_is_imported_before_a_live_call():
    code = (
        "import sys; from greenroom.connectors.models import LiveModels; LiveModels({});"
        "print({'pydantic_ai', 'openai', 'anthropic', 'genai_prices'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
