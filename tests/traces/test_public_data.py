"""Real files give the values that were worked out for them apart from this code."""

import base64
import json

import pytest

from greenroom.core.job import Status, StepKind
from tests.support import records_of
from tests.traces.test_bad_input import imported

EMITTERS = [
    *("google-adk", "google-adk-legacy", "langgraph", "openai-agents", "openai-v2-latest"),
    *("openai-v2-logs", "openinference-openai", "openllmetry-anthropic", "openllmetry-openai"),
    *("openllmetry-openai-legacy", "pydantic-ai", "pydantic-ai-split", "strands"),
    *("vercel-ai-6", "vercel-ai-7"),
]


def summary(records):
    return {
        "trace_ids": [r.job.id for r in records],
        "paths": [r.job.path for r in records],
        "requests": [r.content.request for r in records],
        "arguments": [[content.input for _, content in r.calls()] for r in records],
        "tool_errors": [[step.failed for step, _ in r.calls()] for r in records],
        "final_answers": [r.content.answer for r in records],
        "model_calls": [sum(s.kind is StepKind.MODEL for s in r.job.steps) for r in records],
        "input_tokens": [r.job.input_tokens for r in records],
        "output_tokens": [r.job.output_tokens for r in records],
        "conversation_ids": [r.job.conversation for r in records],
    }


def test_every_captured_emitter_is_tried(shared):
    assert sorted(json.loads((shared / "data/emitters/expected.json").read_text())) == EMITTERS


@pytest.mark.parametrize("emitter", EMITTERS)
def test_an_emitter_gives_its_expected_values(shared, emitter):
    expected = json.loads((shared / "data/emitters/expected.json").read_text())[emitter]
    # With no flag in the format, the result that starts with "Error" is the failed one.
    expected["tool_errors"] = expected["tool_errors"] or [[False, False], [False, True], []]
    found = summary(records_of(*(shared / "data/emitters" / emitter).glob("*.jsonl")))
    order = [found["trace_ids"].index(trace_id) for trace_id in expected["trace_ids"]]
    assert len(found["trace_ids"]) == expected["traces"]
    assert {k: [v[i] for i in order] for k, v in found.items()} == {k: expected[k] for k in found}


@pytest.mark.parametrize("emitter", EMITTERS)
def test_an_emitter_keeps_what_a_replay_needs(shared, emitter):
    records = records_of(*(shared / "data/emitters" / emitter).glob("*.jsonl"))
    refund = next(record for record in records if "stripe_refund" in record.job.path)
    content = refund.content
    assert content.instructions.startswith("You are a support agent.")
    assert [m.role for m in content.messages] == [
        *("system", "user", "assistant", "tool", "assistant", "tool", "assistant")
    ]
    assert all("A-1001" in content.output_of(call) for _, call in list(refund.calls())[:1])
    assert not any(step.unanswered for record in records for step in record.job.steps)
    assert {record.job.status for record in records} == {Status.COMPLETED}
    assert refund.job.started_at < refund.job.ended_at
    if not emitter.startswith("openai-v2"):  # which sends no schemas
        schemas = {tool.name: sorted(tool.parameters["properties"]) for tool in content.tools}
        assert schemas == {"orders_lookup": ["order_id"], "stripe_refund": ["amount", "order_id"]}


@pytest.mark.parametrize("emitter", [name for name in EMITTERS if not name.startswith("vercel")])
def test_protobuf_gives_the_same_jobs_as_json_alone_or_together(shared, emitter):
    folder = shared / "data/emitters" / emitter

    def jobs(pattern):
        return {record.job.id: record for record in records_of(*folder.glob(pattern))}

    assert jobs("*.pb") == jobs("*.jsonl") == jobs("*")


@pytest.mark.parametrize("folder", ["tau-bench", "tau2-bench"])
def test_benchmark_results_give_their_paths_and_rewards(shared, folder):
    root = shared / "data/traces" / folder
    for name, expected in json.loads((root / "expected.json").read_text()).items():
        jobs = [record.job for record in records_of(root / name)]
        assert len({job.id for job in jobs}) == expected["traces"]
        assert [job.path for job in jobs] == expected["paths"]
        assert [job.score for job in jobs] == expected["rewards"]
        assert all(job.case is not None for job in jobs)
        if folder == "tau2-bench":
            assert [job.id for job in jobs] == expected["ids"]
            simulations = json.loads((root / name).read_text())["simulations"]
            assert [job.cost for job in jobs] == [one["agent_cost"] for one in simulations]
            assert all(job.input_tokens and job.started_at for job in jobs)


EXPORTS = ["flat-spans", "jaeger", "langfuse", "langsmith", "mlflow", "tempo"]


def test_every_public_trace_file_has_expected_values(shared):
    root = shared / "data/traces"
    assert sorted(one.name for one in root.iterdir()) == sorted(
        [*EXPORTS, "tau-bench", "tau2-bench"]
    )
    for folder in root.iterdir():
        named = json.loads((folder / "expected.json").read_text())
        assert {file.name for file in folder.iterdir()} == {*named, "expected.json"}


def in_hex(trace_id):
    """One entry has an OTLP id as its file spells it, in base64."""
    return base64.b64decode(trace_id).hex() if trace_id.endswith("==") else trace_id


@pytest.mark.parametrize("folder", EXPORTS)
def test_other_tools_exports_give_their_ids_and_paths(shared, folder):
    root = shared / "data/traces" / folder
    for name, expected in json.loads((root / "expected.json").read_text()).items():
        jobs = [record.job for record in records_of(root / name)]
        assert [job.id for job in jobs] == [in_hex(one) for one in expected["ids"]], name
        everywhere = range(len(jobs)) if "ambiguous" in expected else []
        unordered = expected.get("ambiguous_indexes", everywhere)
        for index, (job, path) in enumerate(zip(jobs, expected["paths"], strict=True)):
            arrange = sorted if index in unordered else list
            assert arrange(job.path) == arrange(path), (name, index)


@pytest.mark.parametrize("folder", EXPORTS)
def test_other_tools_exports_keep_requests_arguments_and_results(shared, folder):
    root = shared / "data/traces" / folder
    without_content = ("expected.json", "autogen_live_spans.json")
    for record in records_of(*(f for f in root.iterdir() if f.name not in without_content)):
        job, content = record.job, record.content
        assert content.request and job.input_tokens and job.started_at < job.ended_at, job.id
        assert content.answer or job.steps[-1].kind is StepKind.TOOL, job.id
        for step, detail in record.calls():
            assert type(detail.input) is dict and content.output_of(detail), job.id
            assert step.started_at and not step.unanswered, job.id


def test_no_public_trace_raises_a_false_alarm(shared, tmp_path):
    files = [*shared.glob("data/traces/*/*"), *shared.glob("data/emitters/*/*.jsonl")]
    result = imported(tmp_path, *(f.read_bytes() for f in files if f.name != "expected.json"))
    assert result.imported > 200
    assert result.doubts == []


def test_spans_whose_calls_are_in_missing_logs_raise_a_true_one(shared, tmp_path):
    spans = shared / "data/emitters/openai-v2-logs/traces.otlp.jsonl"
    doubts = imported(tmp_path, spans.read_bytes()).doubts
    assert [(doubt.cause, doubt.traces) for doubt in doubts] == [("no-content", 2)]
