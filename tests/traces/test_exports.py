"""Other tools' exports give the job that they recorded."""

import copy
import io
import json
import random
from contextlib import closing

import pytest

from greenroom.app.context import Context
from greenroom.app.ingest.importing import import_files
from greenroom.app.ingest.sending import LocalSink
from greenroom.app.tenant import Tenant
from greenroom.core.limits import Limits
from greenroom.traces.json_stream import WINDOW
from greenroom.traces.read import read_traces
from greenroom.traces.span import merged
from tests.support import chat, jsonl, read_bytes
from tests.traces import exports, test_dialects
from tests.traces.exports import ANSWER, ARGUMENTS, ERROR, EXPORTS, REQUEST, START, TRACE
from tests.traces.span_stores import STORES
from tests.traces.spans import calls_of, only_job
from tests.traces.test_bad_input import imported, with_odd_bytes, with_odd_value

REFUND = [("refund", ARGUMENTS, f"Error: {ERROR}", True)]  # the result as the model saw it


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_keeps_all_that_was_recorded(export):
    record = only_job(*EXPORTS[export])
    job, content = record.job, record.content
    assert (job.id, job.source, job.status) == (TRACE, export.split()[0], "completed")
    assert calls_of(record) == REFUND
    assert (content.request, content.answer, content.steps[1].error) == (REQUEST, ANSWER, ERROR)
    assert [step.name for step in job.steps] == ["gpt-4o", "refund", "gpt-4o"]
    assert (content.instructions, [t.name for t in content.tools]) == (
        exports.INSTRUCTIONS,
        ["refund"],
    )
    assert (job.input_tokens, job.output_tokens, job.cost) == (200, 20, 0.5)
    assert (job.started_at, job.ended_at) == ((START + 1) * 10**9, (START + 10) * 10**9)
    assert (job.score, job.conversation) == (0.25, "talk-1")


def spans_of(name):
    document = jsonl(getattr(test_dialects, name)())
    return merged(list(read_traces(io.BufferedReader(io.BytesIO(document)), Limits()))).spans


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize("convention", ["smolagents", "strands_latest", "vercel_stream"])
def test_any_convention_works_in_any_container(store, convention):
    expected = only_job(getattr(test_dialects, convention)())
    found = only_job(*STORES[store](spans_of(convention)))
    assert expected.job.path
    assert (found.job.id, found.job.source) == (TRACE, store.split()[0])
    assert (calls_of(found), found.content) == (calls_of(expected), expected.content)
    assert found.job.input_tokens == expected.job.input_tokens
    assert found.job.ended_at // 1000 == expected.job.ended_at // 1000


@pytest.mark.parametrize(
    "export", ["langsmith ingestion", "langsmith patches first", "langfuse pages"]
)
def test_parts_imported_one_by_one_complete_a_job_and_again_change_nothing(tmp_path, export):
    files = [tmp_path / f"{number}.json" for number in range(len(EXPORTS[export]))]
    for file, document in zip(files, EXPORTS[export], strict=True):
        file.write_text(json.dumps(document))
    (tmp_path / "all.json").write_bytes(jsonl(*EXPORTS[export]))
    with closing(Tenant("default", tmp_path, None, Limits())) as tenant:
        context = Context(tenant)

        def run(file):
            return import_files(context, [str(file)], LocalSink(context))

        assert sum(run(file).imported for file in files) == 1
        again = [run(file) for file in (*files, tmp_path / "all.json")]
    assert [result.imported + result.updated for result in again] == [0] * len(again)
    assert again[-1].duplicates == 1


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([("helpful", 0.9), ("correct", 0.4)], 0.4),
        ([("helpful", 0.9), ("toxicity", 0), ("hallucination", 0), ("latency", 0.2)], 0.9),
        ([("user_rating", 1), ("words", 250)], None),
        ([("resolved", False, "BOOLEAN")], 0.0),
        ([("verdict", "Pass", "CATEGORICAL"), ("topic", 0, "CATEGORICAL")], 1.0),
    ],
)
def test_a_jobs_score_is_the_lowest_of_those_that_plainly_grade_it(scores, expected):
    trace = exports.langfuse_trace(scores=[exports.langfuse_score(*score) for score in scores])
    assert only_job(trace).job.score == expected


def test_a_changed_score_replaces_the_earlier_one():
    assert only_job(exports.langfuse_trace(), exports.langfuse_score(value=1)).job.score == 1


def test_langchains_quirks_in_older_langfuse_are_undone():
    root, asking, tool, answering = exports.observations()
    asking["input"] = [*exports.OPENING, {"role": "tool", "content": exports.SCHEMA}]
    asking["output"] = {"role": "assistant", "content": "Wait.", "additional_kwargs": exports.ASKED}
    result = {"content": "refunded", "type": "tool", "name": "refund", "tool_call_id": "call_1"}
    tool |= {"type": "SPAN", "input": repr(ARGUMENTS), "output": result, "level": "DEFAULT"}
    told = {"role": "refund", "content": "refunded", "additional_kwargs": {}}
    answering["input"] = [*exports.OPENING, asking["output"], told]
    record = only_job([root, asking, tool, answering])
    assert calls_of(record) == [("refund", ARGUMENTS, "refunded", False)]
    assert record.job.steps[1].started_at == (START + 3) * 10**9
    roles = [message.role for message in record.content.messages]
    assert roles == ["system", "user", "assistant", "tool", "assistant"]
    assert [tool.name for tool in record.content.tools] == ["refund"]


def test_the_convention_in_an_observations_metadata_outranks_its_decorated_name():
    *_, tool, _ = exports.observations()
    metadata = json.dumps({"attributes": {"gen_ai.tool.name": "refund"}})
    record = only_job(tool | {"name": "running tool: refund", "metadata": metadata})
    assert calls_of(record) == [("refund", ARGUMENTS, ERROR, True)]


@pytest.mark.parametrize(
    "reply",
    [
        {"content": [{"type": "tool_use", "id": "c", "name": "refund", "input": ARGUMENTS}]},
        [{"type": "function_call", "call_id": "c", "name": "refund", "arguments": ARGUMENTS}],
        [{"toolCallId": "c", "toolName": "refund", "input": ARGUMENTS}],
        {
            "candidates": [
                {"content": {"parts": [{"functionCall": {"name": "refund", "args": ARGUMENTS}}]}}
            ]
        },
        {"output": {"message": {"content": [{"toolUse": {"name": "refund", "input": ARGUMENTS}}]}}},
        {
            "generations": [
                [{"message": {"id": ["AIMessage"], "kwargs": exports.ASKED | {"role": None}}}]
            ]
        },
    ],
)
def test_a_call_is_found_in_any_providers_reply(reply):
    record = only_job(exports.observations()[1] | {"output": reply})
    assert calls_of(record) == [("refund", ARGUMENTS, None, False)]


@pytest.mark.parametrize("summary", ["langfuse", "langsmith"])
def test_a_graphs_final_state_gives_its_last_turn_where_no_steps_were_exported(summary):
    earlier = chat("lookup")["messages"]
    state = {"messages": [*earlier, exports.OPENING[1], exports.ASKED, exports.TOLD, exports.FINAL]}
    trace = exports.langfuse_trace(observations=[], output=state)
    record = only_job(trace if summary == "langfuse" else exports.runs()[0] | {"outputs": state})
    job = record.job
    assert (job.id, job.source, job.path, job.score) == (TRACE, summary, ["refund"], 0.25)
    assert (record.content.request, record.content.answer) == (REQUEST, ANSWER)


@pytest.mark.parametrize(
    ("function", "path"), [("refund", ["refund"] * 2), (None, ["refund_1", "refund_2"])]
)
def test_the_numbers_that_mlflow_2_adds_to_repeated_names_are_dropped(function, path):
    trace = exports.mlflow_trace(2)
    spans = [copy.deepcopy(trace["data"]["spans"][2]) for _ in range(2)]
    for number, span in enumerate(spans, 1):
        span["name"], span["context"]["span_id"] = f"refund_{number}", f"a{number}"
        span["attributes"]["mlflow.spanFunctionName"] = json.dumps(function or span["name"])
    assert only_job(trace | {"data": {"spans": spans}}).job.path == path


def test_a_bad_record_of_a_page_is_named_and_costs_no_other():
    root, *others = exports.observations()
    page = {"data": [root, 7, others[0] | {"id": "x", "startTime": "soon"}, *others]}
    (record,), skips = read_bytes(jsonl(page))
    assert calls_of(record) == REFUND
    assert [skip.where for skip in skips] == ["line 1, data[1]", "line 1, data[2]"]
    assert "`startTime` is 'soon'" in skips[1].reason


def test_a_page_may_be_longer_than_a_record():
    copies = [
        one | {"traceId": f"t{number}", "metadata": {"note": "x" * (WINDOW // 20)}}
        for number in range(12)
        for one in exports.observations()
    ]
    found, skips = read_bytes(
        jsonl({"data": copies, "meta": {}}), limits=Limits(record_bytes=WINDOW)
    )
    assert ([record.job.path for record in found], skips) == ([["refund"]] * 12, [])


def test_a_large_trace_keeps_what_follows_its_observations():
    padded = [one | {"metadata": {"note": "x" * (WINDOW // 3)}} for one in exports.observations()]
    trace = exports.langfuse_trace(observations=padded)
    assert only_job(dict(sorted(trace.items()))) == only_job(exports.langfuse_trace())


def test_a_chat_log_with_the_ids_of_a_span_stays_a_chat_log():
    record = only_job(
        chat("refund", name="turn", trace_id="1", span_id="2", attributes={}, data=[])
    )
    assert (record.job.source, record.job.path) == ("chat", ["refund"])


def samples():
    spans = spans_of("strands_latest") + spans_of("smolagents")
    return [*EXPORTS.values(), *(write(spans) for write in STORES.values())]


@pytest.mark.slow
def test_no_odd_value_in_an_export_stops_an_import_or_costs_the_next_record(tmp_path):
    chance = random.Random(3)
    damaged = [with_odd_value(sample, chance) for sample in samples() for _ in range(25)]
    listed = [one if isinstance(one, list) else [one] for one in damaged]
    files = [
        jsonl(*documents, chat(id="good")).replace(b"4bf92f35", b"%08x" % number)
        for number, documents in enumerate(listed)
    ]
    result = imported(tmp_path, *files)
    assert result.duplicates >= len(files) - 1
    assert result.imported > len(files) / 2
    assert all(skip.where and skip.reason for skip in result.skipped)


def test_no_odd_bytes_in_an_export_stop_an_import(tmp_path):
    chance = random.Random(4)
    files = [with_odd_bytes(jsonl(*sample), chance) for sample in samples() for _ in range(8)]
    result = imported(tmp_path, *(f.replace(b"4bf92f35", b"%08x" % n) for n, f in enumerate(files)))
    assert result.imported and result.skipped


def test_runs_nested_very_deeply_cost_no_other_record(tmp_path):
    deep = b'{"id": "r", "run_type": "chain", "child_runs": [' * 450 + b"]}" * 450 + b"\n"
    result = imported(tmp_path, deep + jsonl(chat()))
    assert result.imported == 1
    assert result.skipped_total + result.not_jobs == 1


def test_an_id_that_every_child_would_repeat_may_not_be_huge():
    (root,) = exports.langsmith_nested()
    found, (skip,) = read_bytes(jsonl(root | {"id": "x" * 10_000}))
    assert (found, skip.reason) == ([], "its `id` is longer than 1,000 characters")


def test_attributes_that_langfuse_cut_short_give_way_to_the_whole_input_and_output():
    arguments, result = {"note": "x" * 300}, "y" * 300
    cut = {
        "attributes.gen_ai.tool.name": "refund",
        "attributes.gen_ai.tool.call.arguments": json.dumps(arguments)[:200],
        "attributes.gen_ai.tool.call.result": result[:200],
    }
    tool = exports.observations()[2] | {"input": arguments, "output": result, "metadata": cut}
    assert calls_of(only_job(tool)) == [("refund", arguments, result, True)]
