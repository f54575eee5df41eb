"""One conversation as each instrumentation writes it: two parallel calls, of which one fails."""

import json

import pytest
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from tests.support import read_bytes
from tests.traces.spans import (
    agent,
    answers,
    asks,
    calls_of,
    job_of,
    log,
    log_request,
    model,
    only_job,
    request,
    says,
    span,
    tool,
)

REQUEST, ANSWER = "Where are A-1 and A-2? Merci, José", "A-1 has shipped."
ONE, TWO = {"order": "A-1"}, {"order": "A-2"}
MISSING = "Error: not found"
ASKED = asks(("c1", "lookup", ONE), ("c2", "lookup", TWO))
OPENING = [says("user", REQUEST)]
HISTORY = [*OPENING, ASKED, answers("c1", "shipped", "user"), answers("c2", MISSING, "user")]
DETAILS = "gen_ai.client.inference.operation.details"
SESSION = {"session.id": "s1"}


def inference(number, kind, attributes=None, **options):
    return span(number, {"openinference.span.kind": kind, **(attributes or {})}, **options)


def llm(number, sent, text=None, calls=(), more=None, **options):
    """`sent` holds (role, content) and maybe a call id."""
    flat = {"llm.token_count.prompt": 100, "llm.token_count.completion": 10, **(more or {})}
    for index, message in enumerate(sent):
        for key, said in zip(("role", "content", "tool_call_id"), message, strict=False):
            flat[f"llm.input_messages.{index}.message.{key}"] = said
    reply = "llm.output_messages.0.message"
    flat |= {f"{reply}.role": "assistant", f"{reply}.content": text}
    for index, (call_id, name, arguments) in enumerate(calls):
        at = f"{reply}.tool_calls.{index}.tool_call"
        flat |= {f"{at}.id": call_id, f"{at}.function.name": name}
        flat[f"{at}.function.arguments"] = json.dumps(arguments)
    return inference(number, "LLM", flat, **options)


def function(number, name, given, returned=None, **options):
    attributes = {"tool.name": name, "input.value": json.dumps(given), "output.value": returned}
    return inference(number, "TOOL", attributes, **options)


def smolagent(number, name, task, answer, **options):
    run = {"input.value": json.dumps({"task": task}), "output.value": answer, **SESSION}
    run |= {"smolagents.max_steps": 20, "llm.token_count.prompt": 200}
    return inference(number, "AGENT", run, name=f"{name}.run", **options)


def smolagents():
    task = [("user", f"New task:\n{REQUEST}")]
    calls = [("c1", "lookup", ONE), ("c2", "lookup", TWO)]
    final = {"answer": ANSWER}
    return request(
        smolagent(1, "ToolCallingAgent", REQUEST, ANSWER),
        inference(2, "CHAIN", until=55, error="a tool failed"),
        llm(3, task, calls=calls, parent=2),
        function(4, "lookup", {"args": [], "kwargs": TWO}, parent=2, error=MISSING),
        function(5, "lookup", {"args": [], "kwargs": ONE}, "shipped", parent=2),
        llm(6, [*task, ("tool-response", MISSING)], calls=[("c3", "final_answer", final)]),
        function(7, "final_answer", {"args": [], "kwargs": final}, ANSWER),
    )


def openai_agents_chat():
    results = [("tool", "shipped", "c1"), ("tool", MISSING, "c2")]
    calls = [("c1", "lookup", ONE), ("c2", "lookup", TWO)]
    return request(
        inference(1, "AGENT", SESSION, name="Agent workflow"),
        inference(2, "AGENT", {"agent.name": "support"}, until=99),
        llm(3, [("user", REQUEST)], calls=calls, parent=2),
        function(4, "lookup", TWO, MISSING, parent=2, error="redacted"),
        function(5, "lookup", ONE, "shipped", parent=2),
        llm(6, [("user", REQUEST), *results], ANSWER, parent=2),
    )


def strands_latest():
    def details(**messages):
        return [(DETAILS, {f"gen_ai.{k}.messages": json.dumps([*m])}) for k, m in messages.items()]

    failure = details(output=[answers("c2", [{"text": MISSING}])])
    return request(
        agent(1, "support", {**SESSION, "gen_ai.usage.input_tokens": 200}),
        model(2, events=details(input=OPENING, output=[ASKED])),
        tool(3, "lookup", "c2", TWO, more={"gen_ai.tool.status": "error"}, events=failure),
        tool(4, "lookup", "c1", ONE, '[{"text": "shipped"}]'),
        model(5, events=details(input=HISTORY, output=[says("assistant", ANSWER)])),
    )


def google_adk_logs():
    def details(number, sent, reply):
        return log(
            number, DETAILS, {"gen_ai.input.messages": sent, "gen_ai.output.messages": reply}
        )

    return log_request(
        details(6, HISTORY, [says("assistant", ANSWER)]), details(2, OPENING, [ASKED])
    ) | request(
        agent(1, "support", {"gen_ai.conversation.id": "s1"}),
        model(2),
        tool(3, "lookup", "c1"),
        tool(4, "lookup", "c2", more={"error.type": "TOOL_ERROR"}),
        tool(5, "(merged tools)"),
        model(6),
    )


def vercel_stream():
    def operation(number, name, fields, **options):
        return span(number, {f"ai.{k}": v for k, v in fields.items()}, name=name, **options)

    usage = {"usage.inputTokens": 100, "usage.outputTokens": 10}
    usage["prompt.messages"] = json.dumps([{"role": "user", "content": REQUEST}])
    calls = {"c1": ONE, "c2": TWO}
    asked = [{"toolCallId": i, "toolName": "lookup", "input": a} for i, a in calls.items()]
    one, two = (
        {"toolCall.name": "lookup", "toolCall.id": i, "toolCall.args": json.dumps(a)}
        for i, a in calls.items()
    )
    step = "ai.streamText.doStream"
    return request(
        operation(1, "ai.streamText", {"telemetry.metadata.sessionId": "s1", **usage}),
        operation(2, step, {**usage, "response.toolCalls": json.dumps(asked)}, until=45),
        operation(3, "ai.toolCall", two, at=30, error=MISSING),
        operation(4, "ai.toolCall", {**one, "toolCall.result": '"shipped"'}, at=30, until=40),
        operation(5, step, {**usage, "response.text": ANSWER}),
    )


def stream_whose_calls_show_only_in_the_next_input():
    return request(
        span(1, SESSION), model(2, OPENING), model(3, HISTORY, says("assistant", ANSWER))
    )


def summary(record):
    job, content = record.job, record.content
    said = (content.request, content.answer)
    return calls_of(record), said, job.input_tokens, job.output_tokens, job.conversation, job.status


EXPECTED = (
    [("lookup", ONE, "shipped", False), ("lookup", TWO, MISSING, True)],
    (REQUEST, ANSWER),
    *(200, 20, "s1", "completed"),
)


@pytest.mark.parametrize(
    "emitter",
    [
        *(smolagents, openai_agents_chat, strands_latest, google_adk_logs, vercel_stream),
        stream_whose_calls_show_only_in_the_next_input,
    ],
)
def test_an_emitter_gives_the_conversation(emitter):
    assert summary(only_job(emitter())) == EXPECTED


def test_the_real_sdk_and_its_protobuf_encoder_give_the_conversation():
    exporter = InMemorySpanExporter()
    provider = TracerProvider(resource=Resource({"service.name": "shop"}))
    provider.add_span_processor(SimpleSpanProcessor(exporter))

    def start(operation, **fields):
        named = {f"gen_ai.{k.replace('__', '.')}": v for k, v in fields.items()}
        attributes = {"gen_ai.operation.name": operation, **named}
        return provider.get_tracer("test").start_as_current_span(operation, attributes=attributes)

    def ask(sent, reply):
        said = {"input__messages": json.dumps(sent), "output__messages": json.dumps([reply])}
        with start("chat", usage__input_tokens=100, usage__output_tokens=10, **said):
            pass

    with start("invoke_agent", conversation__id="s1") as root:
        ask(OPENING, ASKED)
        with pytest.raises(LookupError), start("execute_tool", tool__name="lookup") as run:
            run.set_attribute("gen_ai.tool.call.id", "c2")
            raise LookupError("not found")
        with start("execute_tool", tool__name="lookup", tool__call__id="c1"):
            pass
        ask(HISTORY, says("assistant", ANSWER))
    (record,), skips = read_bytes(encode_spans(exporter.get_finished_spans()).SerializeToString())
    assert (summary(record), skips) == (EXPECTED, [])
    assert (record.job.id, record.job.agent) == (f"{root.context.trace_id:032x}", "shop")
    assert (record.job.started_at, record.job.ended_at) == (root.start_time, root.end_time)


def test_a_managed_smolagent_is_a_call_with_its_own_calls_inside():
    record = job_of(
        smolagent(1, "CodeAgent", REQUEST, ANSWER),
        llm(2, [("user", REQUEST)], calls=[("c1", "tracker", {"task": "Find A-1"})]),
        smolagent(3, "tracker", "You are tracker. Find A-1", "shipped", until=99),
        function(4, "lookup", {"kwargs": ONE}, "on its way", parent=3),
        function(5, "final_answer", {"kwargs": {"answer": "shipped"}}, parent=3),
    )
    assert calls_of(record) == [
        ("tracker", {"task": "Find A-1"}, "shipped", False),
        ("lookup", ONE, "on its way", False),
    ]
    assert (record.job.steps[-1].parent, record.content.answer) == (1, ANSWER)


def test_a_handoff_is_no_call_and_the_next_agents_calls_are():
    record = job_of(
        inference(1, "AGENT", name="Agent workflow"),
        inference(2, "AGENT", {"agent.name": "triage"}, until=49),
        llm(3, [("user", REQUEST)], calls=[("c1", "transfer_to_billing", {})], parent=2),
        inference(4, "TOOL", name="handoff to billing", parent=2),
        inference(5, "AGENT", {"agent.name": "billing"}, until=99),
        function(6, "refund", ONE, "sent", parent=5),
    )
    assert record.job.agent == "triage"
    assert [(step.name, step.agent) for step, _ in record.calls()] == [("refund", "billing")]


REFUSED = {"role": "assistant", "content": None, "refusal": "I cannot help."}
LANGCHAIN = {"id": ["AIMessage"], "kwargs": {"content": "", "additional_kwargs": REFUSED}}


@pytest.mark.parametrize(
    "body",
    [[REFUSED], {"choices": [{"message": REFUSED}]}, {"generations": [[{"message": LANGCHAIN}]]}],
)
def test_a_refusal_is_the_answer(body):
    record = job_of(llm(1, [("user", REQUEST)], more={"output.value": json.dumps(body)}))
    assert record.content.answer == "I cannot help."


def test_the_request_is_the_outermost_chains_input_and_not_the_prompt_made_from_it():
    chain = inference(2, "CHAIN", {"input.value": REQUEST}, until=99)
    prompted = llm(3, [("user", f"Use this context. {REQUEST}")], ANSWER, parent=2)
    assert job_of(span(1, {}), chain, prompted).content.request == REQUEST
