"""The edge: spans a second until they are queryable, memory when idle, and pages."""

import json
import os
import re
import sqlite3
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from benchmarks import inputs
from benchmarks.measuring import GREENROOM, Figure, python

BATCH = 512
SPAN_BYTES = 1300
PAGES = (
    *("", "/coverage", "/map", "/capability/Refunds", "/queue", "/keep/tiny-5", "/cases"),
    *("/jobs", "/jobs?functions=stripe.refund&flags=low_score", "/jobs?text=kettle"),
    *("/jobs?view=paths", "/debug/tiny-9", "/catalog", "/people", "/audit"),
)


class _Client:
    def __init__(self, port: int, token: str, pid: int) -> None:
        self._port, self.token, self._pid = port, token, pid
        self.url = f"http://127.0.0.1:{port}"

    def send(self, path: str, body: bytes | None = None, kind: str = "application/json") -> bytes:
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": kind}
        while True:
            with closing(HTTPConnection("127.0.0.1", self._port)) as connection:
                connection.request("GET" if body is None else "POST", path, body, headers)
                response = connection.getresponse()
                if response.status == 200:
                    return response.read()
                if response.status != 503:
                    raise SystemExit(f"{path} answered {response.status}")

    def seconds(self, path: str) -> float:
        started = time.perf_counter()
        self.send(path)
        return time.perf_counter() - started

    def megabytes(self) -> float:
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self._pid)])) / 1024

    def threads(self) -> int:
        return len(list(Path(f"/proc/{self._pid}/task").iterdir()))

    def processor_seconds(self) -> float:
        fields = Path(f"/proc/{self._pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def serving(folder: Path) -> Iterator[_Client]:
    added = subprocess.check_output([*GREENROOM, "token", "add", "owner", "--json"], cwd=folder)
    command = [*GREENROOM, "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            port = int(re.search(r":(\d+)/", process.stdout.readline())[1])
            client = _Client(port, json.loads(added)["token"], process.pid)
            client.send("/healthz")
            yield client
        finally:
            process.terminate()


def batches(traces: int) -> tuple[list[bytes], int]:
    """The demo's jobs as GenAI spans, padded with one attribute to 1.3 KB on average."""
    spans = []
    for request in inputs.otlp_requests(traces):
        for raw in request["resourceSpans"][0]["scopeSpans"][0]["spans"]:
            span = ExportTraceServiceRequest().resource_spans.add().scope_spans.add().spans.add()
            span.trace_id, span.span_id = (
                bytes.fromhex(raw["traceId"]),
                bytes.fromhex(raw["spanId"]),
            )
            span.parent_span_id, span.name = bytes.fromhex(raw["parentSpanId"]), raw["name"]
            span.start_time_unix_nano = int(raw["startTimeUnixNano"])
            span.end_time_unix_nano = int(raw["endTimeUnixNano"])
            for pair in raw["attributes"]:
                value = span.attributes.add(key=pair["key"]).value
                if "intValue" in pair["value"]:
                    value.int_value = int(pair["value"]["intValue"])
                else:
                    value.string_value = pair["value"]["stringValue"]
            spans.append(span)
    padding = "x" * (SPAN_BYTES - sum(span.ByteSize() for span in spans) // len(spans))
    bodies = []
    for start in range(0, len(spans), BATCH):
        request = ExportTraceServiceRequest()
        batch = request.resource_spans.add().scope_spans.add().spans
        batch.extend(spans[start : start + BATCH])
        for span in batch:
            span.attributes.add(key="app.note").value.string_value = padding
        bodies.append(request.SerializeToString())
    return bodies, len(spans)


def _bare_seconds(bodies: list[bytes], file: Path) -> float:
    """Only parsing each batch and committing its spans raw: no HTTP, and no jobs."""
    with closing(sqlite3.connect(file)) as store:
        store.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
            "CREATE TABLE spans (trace BLOB, body TEXT); CREATE INDEX by_trace ON spans (trace)"
        )
        started = time.perf_counter()
        for body in bodies:
            spans = (
                ExportTraceServiceRequest.FromString(body).resource_spans[0].scope_spans[0].spans
            )
            rows = [
                (s.trace_id, json.dumps({a.key: a.value.string_value for a in s.attributes}))
                for s in spans
            ]
            with store:
                store.executemany("INSERT INTO spans VALUES (?, ?)", rows)
        return time.perf_counter() - started


def seconds_until_queryable(edge: _Client, bodies: list[bytes], traces: int) -> float:
    started = time.perf_counter()
    for body in bodies:
        edge.send("/v1/traces", body, "application/x-protobuf")
    while json.loads(edge.send("/api/v1/job.list", b'{"limit": 1}'))["total"] < traces:
        time.sleep(0.01)
    return time.perf_counter() - started


def receiving(folder: Path) -> Iterator[Figure]:
    # First, since a child's peak starts at the size of its parent.
    bare = python("import fastapi, sqlalchemy, uvicorn").megabytes
    traces = 16_000
    bodies, spans = batches(traces)
    with serving(folder) as edge:
        edge.send("/studio")
        idle = edge.megabytes()
        ours = spans / seconds_until_queryable(edge, bodies, traces)
    floor = spans / _bare_seconds(bodies, folder / "bare.db")
    work = f"Receive {spans:,} spans, until queryable"
    yield Figure(
        work,
        f"{ours:,.0f}/s",
        f"{floor:,.0f}/s, raw inserts",
        floor / ours,
        "5,000/s",
        ours >= 5000,
    )
    yield Figure(
        "Idle edge",
        f"{idle:.0f} MB",
        f"{bare:.0f} MB, its libraries",
        idle / bare,
        "120 MB",
        idle < 120,
    )


def pages(folder: Path, floor: float) -> Iterator[Figure]:
    """`floor` is the time of one GROUP BY over the folder's jobs."""
    with serving(folder) as edge:
        time.sleep(5)  # it counts the jobs in the background when it starts
        started = edge.megabytes()
        first = {page: edge.seconds(f"/studio{page}") for page in PAGES}
        again = {page: median(edge.seconds(f"/studio{page}") for _ in range(5)) for page in PAGES}
        held = edge.megabytes()
    slowest = sorted(again, key=again.get, reverse=True)
    rows = [(f"Page `/studio{page}`", again[page]) for page in slowest[:3]]
    rows.append((f"Median of {len(PAGES)} pages", median(again.values())))
    rows.append(("Slowest first load", max(first.values())))
    for work, seconds in rows:
        measured, beside = f"{seconds * 1000:,.0f} ms", f"{floor:.2f} s, one GROUP BY"
        yield Figure(
            f"{work}, 1,000,000 jobs", measured, beside, seconds / floor, "300 ms", seconds <= 0.3
        )
    work = "Idle edge after those pages, 1,000,000 jobs"
    yield Figure(
        work,
        f"{held:.0f} MB",
        f"{started:.0f} MB before them",
        held / started,
        "120 MB",
        held < 120,
    )
