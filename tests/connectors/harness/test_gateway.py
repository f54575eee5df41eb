"""What passes the gateway live, and what a replay makes of it. The provider is scripted."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenroom.connectors.gateway.api import Spoken, Usage, reply_in
from greenroom.connectors.gateway.events import EventReader
from greenroom.connectors.gateway.prices import cost_of, listed_price
from greenroom.connectors.gateway.serving import APIS as SPOKEN
from greenroom.core.message import Call, Message
from tests.connectors.harness.clients import APIS, ERRORS, pieces, text
from tests.provider import KEY, Drop, Garbage, Reply, Status, calls
from tests.streaming_provider import Broken, Held, WithHeaders

ASKED = {"model": "gpt-4o", "messages": [{"role": "user", "content": "Hi"}]}
LONG = "The first half of a long answer, which"


def post(handed, path="/v1/chat/completions", token=None, **options):
    headers = {"Authorization": f"Bearer {token or handed['token']}"} | options.pop("headers", {})
    body = {} if "content" in options else {"json": ASKED}
    return httpx2.post(handed["session_url"] + path, headers=headers, **(body | options))


def test_bytes_pass_unchanged_with_the_providers_key_over_one_connection(stand):
    raw = b'{ "messages" : [{"role":"user","content":"\\u00e9"}],\n"model":"gpt-4o", "new":1.50}'
    answer = b'{"choices": [{"message": {"role": "assistant", "content": "Hi"}}],  "new": 1.0}'
    headers = {"Cookie": "own=1", "OpenAI-Beta": "new"}
    stand.endpoint(lambda h: [post(h, content=raw, headers=headers).text for _ in range(3)])
    with stand.provider(lambda _: Garbage(answer)) as provider:
        job = stand.run()

    assert json.loads(job["answer"]) == [answer.decode()] * 3
    assert (provider.bodies, len(provider.connections)) == ([raw] * 3, 1)
    sent = provider.requests[0].headers
    assert (sent["authorization"], sent["openai-beta"]) == (f"Bearer {KEY}", "new")
    assert "cookie" not in sent


def test_only_its_routes_and_only_its_token_and_only_while_it_runs(stand):
    seen = []

    def answer(handed):
        seen.append(handed)
        tries = [
            post(handed, token=seen[0]["token"] if len(seen) > 1 else "made-up"),
            post(handed, "/v1/files"),
            post(handed, content=b"[1"),
            post(handed, content=b'{"model": "m", "input": ' + b"[" * 5000),
        ]
        return [response.status_code for response in tries]

    stand.endpoint(answer)
    with stand.provider([]) as provider:
        answers = [stand.run()["answer"] for _ in range(2)]

    assert (answers, provider.requests) == (["[401,404,400,400]"] * 2, [])
    assert seen[0]["thread_id"] != seen[1]["thread_id"]


def test_a_providers_error_passes_unchanged_and_is_replayed(stand):
    def answer(handed):
        response = post(handed)
        seen.append((response.status_code, response.json(), response.headers.get("retry-after")))
        return text("chat", handed, "Hi", retries=1)

    seen = []
    stand.endpoint(answer)
    stand.case({"equals": "Hello"})
    limited = Status(429, "slow down", {"Retry-After": "17"})
    with stand.provider([limited, Status(503, "busy", {"retry-after-ms": "1"}), "Hello"]):
        recorded = stand.tested("--record")

    body = {"type": "error", "error": {"type": "api_error", "message": "slow down"}}
    assert seen == [(429, body, "17"), (429, body, None)]
    assert recorded["outcome"] == "passed"
    assert recorded["notes"][0].endswith("as it failed: the provider answered 429: slow down")


@pytest.mark.parametrize(
    ("answer", "said"),
    [(Status(500), "answered 500: scripted failure"), (Drop(), "the provider gave no answer")],
)
def test_a_case_that_the_provider_failed_is_errored_and_not_recorded(stand, answer, said):
    stand.endpoint(lambda handed: text("chat", handed, "Hi"))
    stand.case({"never_calls": "refund"})
    with stand.provider([answer]):
        result = stand.tested("--record", code=2)

    assert result["outcome"] == "errored"
    assert said in result["message"]
    assert not (stand.folder / "evals/cassettes").exists()


def test_a_missing_key_or_cassette_is_errored(stand):
    stand.endpoint(lambda handed: text("messages", handed, "Hi"))
    stand.case({"never_calls": "refund"})

    assert "needs a key; set ANTHROPIC_API_KEY" in stand.tested("--record", code=2)["message"]
    assert stand.tested(code=2)["message"] == "it has no recording"


@pytest.mark.parametrize("api", APIS)
def test_a_stream_is_not_buffered(stand, api):
    held = Held("One piece after another")

    def answer(handed):
        stream = pieces(api, handed, "Hi")
        first = next(stream)
        held.release.set()  # only now does the provider send the rest
        return [first, "".join(stream)]

    stand.endpoint(answer, {"stream_timeout": "30s"})
    with stand.provider([held]):
        assert stand.run()["answer"] == '["One"," piece after another"]'


@pytest.mark.parametrize("how", ["error", "drop", "hang"])
@pytest.mark.parametrize("api", APIS)
def test_a_stream_that_breaks_off_is_replayed_so(stand, api, how):
    def answer(handed):
        got = []
        try:
            got += pieces(api, handed, "Hi")
        except (*ERRORS, httpx2.TransportError) as error:
            seen.append(("".join(got), len(got) > 1, type(error), how == "drop" or str(error)))
        return "Sorry"

    seen = []
    stand.endpoint(answer, {"stream_timeout": "2s" if how == "hang" else "1m"})
    stand.case({"equals": "Sorry"})
    with stand.provider([Broken(LONG, how)]):
        assert stand.tested("--record")["outcome"] == "passed"

    live, replayed = seen
    assert replayed == live
    assert live[:2] == (LONG, True)
    assert {"error": "scripted overload", "drop": "True", "hang": "within 2s"}[how] in str(live[3])


def test_a_stream_that_the_harness_leaves_is_kept_as_far_as_it_came(stand):
    stand.endpoint(lambda handed: next(pieces("chat", handed, "Hi")))
    stand.case({"equals": "Yes"})
    with stand.provider([Broken("Yes", "hang")]):
        assert stand.tested("--record")["outcome"] == "passed"

    assert stand.tested()["outcome"] == "passed"


@pytest.mark.parametrize("api", APIS)
def test_no_key_cookie_or_address_reaches_a_file_though_it_is_split_over_chunks(stand, api):
    address, cookie = "marta.keller@postbox.example.org", "session=7f3a9c1e5b2d8f64"
    answer = WithHeaders(f"Write to {address}, with {KEY}.", {"Set-Cookie": cookie})
    tokens = []

    def harness(handed):
        tokens.append(handed["token"])
        with pytest.raises(ERRORS):
            text(api, handed, "Hi")
        return "".join(pieces(api, handed, "Hi"))

    stand.endpoint(harness)
    stand.case({"pattern": r"^Write to \S+@\S+, with \S+\.$"})
    for _ in range(2):
        with stand.provider([Status(400, f"{address} may not use {KEY}"), answer] * 2) as provider:
            assert stand.tested("--record")["outcome"] == "passed"
            assert "marta" not in json.dumps(stand.cassette)
            stand.run()
        assert not any("cookie" in request.headers for request in provider.requests)
        for secret in (KEY, cookie, *tokens):
            assert stand.files_holding(secret) == []
    assert stand.tested("--strict")["outcome"] == "passed"


def test_an_answer_with_no_role_usage_or_offered_tool_is_read_and_replayed(stand):
    bare = {"content": [{"type": "tool_use", "id": "t", "name": "find", "input": {"order": "A-1"}}]}
    answers = [bare, {"choices": [{"message": {"content": "Hi"}}]}, {"output": []}]
    got = []

    def harness(handed):
        got.append(post(handed, "/v1/messages").json()["content"][0]["input"])
        got.extend(post(handed, path).json().get("usage") for path in list(SPOKEN)[:2])
        return "done"

    stand.endpoint(harness)
    stand.case({"calls": "find", "with": {"order": "A-1"}})
    with stand.provider([Garbage(json.dumps(one).encode()) for one in answers]):
        assert stand.tested("--record")["outcome"] == "passed"
    assert stand.tested()["outcome"] == "passed"

    assert got[:3] == [{"order": "A-1"}, None, None]
    assert (got[-3], got[-2]["total_tokens"], got[-1]["total_tokens"]) == ({"order": "A-1"}, 0, 0)


def test_streamed_calls_with_neither_an_id_nor_a_number_stay_apart():
    stream = SPOKEN["/v1/chat/completions"].stream()
    for part in ({"name": "a", "arguments": '{"n"'}, {"arguments": ": 1}"}, {"name": "b"}):
        stream.add({"choices": [{"delta": {"tool_calls": [{"function": part}]}}]})

    assert reply_in(stream.body())[0].calls == (Call("a", {"n": 1}), Call("b", {}))


def test_identical_polls_are_answered_in_order(stand):
    stand.endpoint(lambda handed: [text("chat", handed, "Is it ready?") for _ in range(3)])
    stand.case({"equals": ["pending", "pending", "done"]})
    with stand.provider(["pending", "pending", "done"]):
        stand.tested("--record")

    assert stand.tested("--strict")["outcome"] == "passed"


def test_parallel_requests_each_get_their_own_answer_in_any_order(stand):
    topics = ["ana@one.example.org", "bo@two.example.org", "the weather", "the parcel"]
    together, order = threading.Barrier(4), []

    def provide(request):
        together.wait(60)
        return f"Number {topics.index(request.said[0].split(': ')[1].partition(' at ')[0])}"

    def answer(handed):
        def ask(topic):
            return text("chat", handed, f"Tell me of: {topic}{suffix}")

        if order:
            return [reply for _, reply in sorted((n, ask(topics[n])) for n in order)]
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(ask, topics))

    suffix = ""
    stand.endpoint(answer)
    stand.case({"equals": [f"Number {n}" for n in range(4)]})
    with stand.provider(provide):
        assert stand.tested("--record")["outcome"] == "passed"

    for order[:] in ([3, 2, 1, 0], [1, 3, 0, 2]):
        assert stand.tested("--strict")["outcome"] == "passed"
    suffix, order[:] = " at noon", [3, 2, 0, 1]  # no digest fits now, so the nearest text does
    replies = stand.json("run", "own", "Go", "--replay", "one")["answer"]
    assert replies[2:] == ["Number 2", "Number 3"]


def test_parallel_conversations_go_on_from_their_own_replies(stand):
    stand.script(
        """
        import time
        names = json.loads(open("order.json").read())
        opened = {name: ask(f"Find {name}", tools=["find"]) for name in sorted(names)}
        answers = {}
        for name in names:
            call = opened[name]["tool_calls"][0]
            result = {"role": "tool", "tool_call_id": call["id"], "content": str(time.time())}
            answers[name] = ask(f"Find {name}", opened[name], result, tools=["find"])["content"]
        print(answers["a"], answers["b"])
        """
    )
    stand.case({"equals": "Found a Found b"})
    stand.write("order.json", '["a", "b"]')

    def provide(request):
        return f"Found {request.said[0][-1]}" if request.results else calls(("find", {}))

    with stand.provider(provide):
        stand.tested("--record")
    stand.write("order.json", '["b", "a"]')

    assert stand.tested()["outcome"] == "passed"


@pytest.mark.parametrize("api", APIS)
def test_a_request_past_the_end_is_refused_once_and_fails_the_case(stand, api):
    def answer(handed):
        try:
            return [text(api, handed, said, retries=5) for said in questions]
        except ERRORS as error:
            seen.append((error.status_code, error.response.request.headers))
            return "It went well"

    questions, seen = ["One"], []
    stand.endpoint(answer)
    stand.case({"never_calls": "refund"})
    with stand.provider(["1"]):
        stand.tested("--record")
    questions.append("Two")

    result = stand.tested(code=1)

    assert result["outcome"] == "failed"
    assert result["message"] == "the model's call turn2 is past the end of the recording"
    assert [(status, sent["x-stainless-retry-count"]) for status, sent in seen] == [(400, "0")]


def test_a_call_that_the_provider_ran_is_on_the_path_and_is_not_asked_of_the_harness(stand):
    search = {"type": "web_search_call", "id": "ws_1", "action": {"query": "parcels"}}
    said = {"type": "message", "role": "assistant", "content": "Soon."}
    mcp = {"type": "mcp", "server_label": "crm", "authorization": "a-token-of-the-crm"}
    asked = {"model": "gpt-4o", "input": "When?", "tools": [{"type": "web_search"}, mcp]}
    asked["api_key"] = "a-token-of-the-crm"  # as some proxies take one

    def answer(handed):
        items = post(handed, "/v1/responses", content=json.dumps(asked)).json()["output"]
        return [item["type"] for item in items if item["type"] != "web_search_call"]

    stand.endpoint(answer)
    stand.case({"calls": "web_search"}, {"equals": ["message"]})
    with stand.provider([Garbage(json.dumps({"output": [search, said]}).encode())]):
        stand.tested("--record")

    assert stand.tested()["path"] == ["web_search"]
    assert stand.files_holding("a-token-of-the-crm") == []


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ({"turns": 2}, "it had no answer after 2 turns (loop.turns)"),
        ({"repeats": 1}, "it called find more than 1 times alike (loop.repeats)"),
        ({"tokens": 200}, "it used 240 of 200 tokens (loop.tokens)"),
        ({"cost": 0.02}, "it cost $0.0240 of $0.02 (loop.cost)"),
    ],
)
def test_loop_rules_end_a_harness_that_goes_on(stand, rule, said):
    price = {"input": 100, "output": 100}
    stand.script("print(loop(said, find=lambda: 'nothing'))", loop=rule, price=price)
    with stand.provider(lambda _: calls(("find", {}))) as provider:
        job = stand.run(code=1)

    assert (job["error"], len(provider.requests)) == (said, 2)


def test_a_budget_holds(stand):
    stand.script("print(ask('a'), ask('b'), ask('c'))", price={"input": 1000, "output": 0})
    stand.case({"contains": "x"})
    with stand.provider(lambda _: Reply("x")) as provider:
        result = stand.tested("--live", "--budget", "0.15", code=1)

    assert (result["outcome"], len(provider.requests)) == ("not_measured", 2)


@pytest.mark.parametrize("usage", [Usage(1200, 80, 900), Usage(500_000, 7, 1000, 2000)])
@pytest.mark.parametrize(
    ("path", "model"),
    [("responses", "gpt-4o"), ("messages", "claude-sonnet-4-5"), ("messages", "claude-haiku-4-5")],
)
def test_a_cost_is_the_price_lists(path, model, usage):
    api = SPOKEN[f"/v1/{path}"]
    listed = float(listed_price(usage, model, api.provider).total_price)

    assert cost_of(usage, api, model, None) == pytest.approx(listed)
    assert cost_of(usage, api, "a-model-of-ones-own", None) is None


_TEXT = st.text(min_size=1, max_size=60)
_CALLS = st.lists(st.dictionaries(_TEXT, _TEXT | st.integers(-9, 9), max_size=3), max_size=3)


@pytest.mark.parametrize("api", SPOKEN.values(), ids=SPOKEN)
@given(said=_TEXT, arguments=_CALLS, size=st.integers(1, 50), end=st.sampled_from([b"\r\n", b"\n"]))
def test_a_stream_reads_the_same_however_its_bytes_are_cut(api, said, arguments, size, end):
    made = tuple(Call("find", one, f"call_{n}") for n, one in enumerate(arguments))
    spoken = Spoken("1", {"model": "m"}, said, made, Usage(3, 4), is_cut_off=False)
    data = b"".join(map(api.framed, api.events(spoken, to_the_end=True))) + api.last_line
    data, stream = data.replace(b"\n", end), api.stream()
    reader = EventReader(stream)
    for at in range(0, len(data), size):
        reader.feed(data[at : at + size])

    assert stream.is_over
    assert reply_in(stream.body())[0] == Message("assistant", said, made)
    assert reply_in(api.whole(spoken))[0] == Message("assistant", said, made)
