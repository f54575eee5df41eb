"""Assembling on other cores gives what one core gives, whatever becomes of the workers."""

import gc
import json
import sqlite3
from contextlib import closing, suppress

import pytest

from greenroom.app.ingest import batches, importing, receiving, sending, workers
from greenroom.app.opening import open_context
from greenroom.core.limits import Limits
from greenroom.server import assembler
from greenroom.traces.span import Fragment, Span
from tests.edge import eventually
from tests.support import jsonl
from tests.traces import spans

_STORED = (
    "SELECT id, signature, shape FROM jobs ORDER BY number",
    "SELECT * FROM contents",
    "SELECT id, body FROM traces ORDER BY id",
    "SELECT * FROM trace_subjects ORDER BY 1, 2",
    *(f"SELECT * FROM {table}" for table in ("amounts", "signatures", "call_totals")),
)


@pytest.fixture
def started(monkeypatch):
    """Any batch is shared, among two workers. Lists the processes that were started."""
    processes, start = [], workers._start
    monkeypatch.setattr(workers, "WORTH_SHARING", 0)
    monkeypatch.setattr(workers, "_usual_count", lambda: 2)
    monkeypatch.setattr(workers, "_start", lambda: processes.append(start()) or processes[-1])
    monkeypatch.setattr(importing, "_BATCH_JOBS", 3)
    monkeypatch.setenv("GREENROOM_MAX_STEPS", "5")
    return processes


@pytest.fixture
def done_by_the_writer(monkeypatch):
    traces, assembled = [], batches.assembled

    def noted(fragments, limits):
        traces.append(json.loads(fragments[0])["trace_id"])
        return assembled(fragments, limits)

    monkeypatch.setattr(batches, "assembled", noted)
    return traces


def trace(number, *parts):
    return spans.request(*(one | {"traceId": f"{number:032x}"} for one in parts))


def refund(number):
    root = spans.agent(1, "support", {"greenroom.subject": f"customer {number}"})
    return trace(number, root, spans.tool(2, "refund", "c1", {"amount": number}, "ok \ud83d"))


def import_twice(greenroom, plugin):
    """New traces, then some again and some with more spans. The eleventh has too many steps."""
    too_long = trace(11, *(spans.tool(number, "lookup") for number in range(2, 9)))
    unread = trace(12, spans.agent(1, "support"), spans.span(2, {"tool.name": "refund"}))
    no_job = trace(13, spans.span(1, {}))
    later = [trace(number, spans.tool(3, "email")) for number in (1, 2)]
    files = (
        jsonl(*map(refund, range(1, 11)), too_long, unread, no_job),
        jsonl(*later, refund(3), refund(4)),
    )
    plugin.mkdir()
    results = []
    for data, code in zip(files, (1, 0), strict=True):
        (plugin.parent / "traces.jsonl").write_bytes(data)
        results.append(greenroom.json("import", "traces.jsonl", "--plugin", plugin, code=code))
    with closing(sqlite3.connect(plugin / ".greenroom/default.db")) as store:
        return results, [store.execute(one).fetchall() for one in _STORED]


def on_one_core(greenroom, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(workers, "_usual_count", lambda: 0)
        return import_twice(greenroom, tmp_path / "alone")


def test_workers_store_and_report_what_one_core_does(
    greenroom, tmp_path, monkeypatch, started, done_by_the_writer
):
    (tmp_path / "msgspec.py").write_text("raise SystemExit")  # a plugin's module, never imported
    alone = on_one_core(greenroom, tmp_path, monkeypatch)
    first, second = alone[0]
    assert (first["imported"], first["skipped_total"], len(first["doubts"])) == (11, 1, 1)
    assert (second["updated"], second["duplicates"]) == (2, 2)
    done_by_the_writer.clear()
    assert import_twice(greenroom, tmp_path / "shared") == alone
    assert done_by_the_writer == [f"{11:032x}"]
    assert [process.returncode is None for process in started] == [False] * 4


@pytest.mark.parametrize("fate", ["killed", "never started"])
def test_an_import_goes_on_without_workers_that_fail(
    greenroom, tmp_path, monkeypatch, started, caplog, fate
):
    alone = on_one_core(greenroom, tmp_path, monkeypatch)
    give = workers.Workers.give

    def give_and_kill(self, traces, limits):
        if started:
            started[-1].kill()
        give(self, traces, limits)

    if fate == "killed":
        monkeypatch.setattr(workers.Workers, "give", give_and_kill)
    else:
        monkeypatch.setattr("sys.executable", str(tmp_path / "no-python"))
    assert import_twice(greenroom, tmp_path / "shared") == alone
    assert "assembling jobs on one core, since a worker failed" in caplog.text


def call(trace_id, number, name):
    about = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
    return Fragment(trace_id, [Span(str(number), name, about, started_at=number)], [])


def paths(greenroom):
    return {job["id"]: job["path"] for job in greenroom.json("job", "list")["jobs"]}


def test_a_span_that_arrives_while_a_worker_has_its_trace_is_not_lost(
    greenroom, tmp_path, started, done_by_the_writer
):
    with open_context(tmp_path) as context:

        class Overtaken(workers.Workers):
            def take(self):
                receiving.receive(context, [call("a", 2, "refund")])
                return super().take()

        receiving.receive(context, [call("a", 1, "lookup"), call("b", 1, "lookup")])
        with closing(Overtaken()) as helping:
            receiving.assemble_batch(context.tenant, helping)
    assert done_by_the_writer == ["a"]
    assert paths(greenroom) == {"a": ["lookup", "refund"], "b": ["lookup"]}


def test_answers_that_were_never_taken_are_not_taken_for_the_next_batchs(started):
    def fragments(name):
        return [json.dumps({"trace_id": name, "spans": [], "logs": []}).encode()]

    with closing(workers.Workers()) as helping:
        helping.give({"a": fragments("a")}, Limits())
        helping.give({"b": fragments("b")}, Limits())
        assert [helping.take()["b"].if_from(fragments("b")).spans] == fragments("b")


def test_an_edge_ends_its_workers_when_it_has_caught_up(
    greenroom, tmp_path, monkeypatch, started, done_by_the_writer
):
    monkeypatch.setattr(assembler, "_WORKERS_STAY_SECONDS", 0.05)
    edge = assembler.Assembler()
    with open_context(tmp_path) as context:
        edge.note(context.tenant, receiving.receive(context, [call("a", 1, "lookup")]))
        edge.start()
        try:
            eventually(lambda: started and all(one.returncode is not None for one in started))
        finally:
            edge.stop()
    assert (paths(greenroom), done_by_the_writer) == ({"a": ["lookup"]}, [])


def test_a_worker_ends_with_its_parent():
    with workers._start() as process:
        process.stdin.close()
        assert process.wait(60) == 0


def test_an_import_that_is_interrupted_between_batches_ends_quietly(tmp_path, monkeypatch, started):
    def interrupt(*_):
        raise KeyboardInterrupt

    complaints = []
    monkeypatch.setattr("sys.unraisablehook", lambda one: complaints.append(one.exc_value))
    monkeypatch.setattr(sending.LocalSink, "traces", interrupt)
    file = tmp_path / "traces.jsonl"
    file.write_bytes(jsonl(*map(refund, range(1, 11))))
    with open_context(tmp_path) as context, suppress(KeyboardInterrupt):
        importing.import_files(context, [str(file)], sending.LocalSink(context))
    gc.collect()
    assert complaints == []
    assert [process.returncode is None for process in started] == [False] * 2
