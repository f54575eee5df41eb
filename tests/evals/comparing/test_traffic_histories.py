"""What a provider is sent for traces as frameworks write them."""

import pytest

from greenroom.core.message import Call, Message
from greenroom.evals.traffic.history import coherent
from greenroom.evals.traffic.moments import moments_of, under_prompt
from tests.evals.comparing.traffic import MODEL
from tests.provider import Provider, calls
from tests.runtime.shop import Shop
from tests.support import chat, records_of

TRACES = [
    "flat-spans/openai_agents_genai_live_spans.json",  # a call's id is not its result's
    "langfuse/koog-2025-08-26.trace.json",  # results have no ids
    "langfuse/langgraph-js-2025-10-30.trace.json",
    "tempo/tempo_export_with_batches.json",  # a wrapper hands the work to one agent
]


@pytest.fixture
def provider(monkeypatch, no_keys):
    with Provider() as running:
        for name, value in running.environment.items():
            monkeypatch.setenv(name, value)
        yield running


@pytest.mark.parametrize("trace", TRACES)
def test_each_call_is_sent_with_its_recorded_result(greenroom, provider, shared, trace):
    file = shared / "data/traces" / trace
    (record,) = records_of(file)
    own = [(step, inner) for step, inner in record.calls() if step.parent is None]
    replies = [moment.reply for moment in moments_of([record])]
    provider.answers = [
        calls(*((call.name, call.arguments) for call in reply.calls), text="So.")
        for reply in replies
    ]
    provider.answers = [reply for reply in provider.answers for _side in range(2)]
    greenroom("import", file)
    words = ("--traffic", 1, "--model", MODEL, "--baseline-model", MODEL)
    assert greenroom.json("compare", *words)["same"] == 1
    last = provider.requests[-1]
    assert [name for _, name, _ in last.calls] == [step.name for step, _ in own]
    results = [record.content.output_of(inner) for _, inner in own]
    assert last.results == list(zip([call[0] for call in last.calls], results, strict=True))
    assert all(len(call_id) <= 40 for call_id, _ in last.results)


def test_an_error_is_sent_in_its_own_words(greenroom, provider):
    greenroom.load(chat(("get_order", {}, "Error: no such order")))
    provider.answers = [calls(("get_order", {})), "Sorry."]
    greenroom("compare", "--traffic", 1, "--model", MODEL)
    assert provider.requests[-1].results == [("call_1", "Error: no such order")]


def test_a_call_with_no_result_and_a_result_with_no_call_are_mended():
    history = [
        Message("assistant", calls=(Call("lost", id="a"), Call("kept", id="b"))),
        Message("user", "Hurry."),
        Message("tool", "42", call_id="b"),
    ]
    assert [(one.role, one.call_id, one.text) for one in coherent(history)[1:]] == [
        ("tool", "a", "The trace holds no result of this call."),
        ("tool", "b", "42"),
        ("user", None, "Hurry."),
    ]
    assert coherent(history[2:]) == [Message("user", "Result of a call: 42")]


def test_new_instructions_replace_only_the_prompt_that_they_resemble(shared):
    file = shared / "data/traces/mlflow/tr-f082801e1021022e0756e7d089f1558c.json"
    moments = moments_of(records_of(file))
    planner, analyst = moments[:2], moments[3:5]
    assert under_prompt(moments, f"Be brief.\n{analyst[0].instructions}") == analyst
    assert under_prompt(moments, "Something else altogether.") == planner


def test_calls_made_by_code_are_not_called_the_same(greenroom, provider, shared):
    greenroom("import", shared / "data/traces/flat-spans/smolagents_live_spans.json")
    report = greenroom.json("compare", "--traffic", 1, "--model", MODEL, code=2)
    assert ("made by code" in report["left_out"][0]["reason"], provider.requests) == (True, [])


def test_a_flows_job_is_not_put_to_a_model(greenroom, provider):
    Shop(greenroom).run_flow(("lookup", {"order": "A"}))
    report = greenroom.json("compare", "--traffic", 1, "--model", MODEL, code=2)
    assert ("a flow's" in report["left_out"][0]["reason"], provider.requests) == (True, [])
