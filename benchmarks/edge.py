"""The edge: spans a second until they are queryable, and its memory when idle."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from itertools import product
from pathlib import Path
from unittest.mock import patch

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from benchmarks import inputs
from benchmarks.measuring import (
    A_SECOND,
    GREENROOM,
    MEGABYTES,
    USUAL,
    Figure,
    Size,
    python,
    run,
)
from benchmarks.servers import postgres_url
from tests.databases import drop_stores

BATCH = 512
SPAN_BYTES = 1300
TRACES = 16_000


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


def _batches(copies: int) -> tuple[list[bytes], int]:
    """The demo's jobs as GenAI spans, padded with one attribute to 1.3 KB on average."""
    spans = []
    for request in inputs.otlp_requests(TRACES):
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
    for copy, start in product(range(copies), range(0, len(spans), BATCH)):
        request = ExportTraceServiceRequest()
        batch = request.resource_spans.add().scope_spans.add().spans
        batch.extend(spans[start : start + BATCH])
        for span in batch:
            span.trace_id = bytes([copy]) + span.trace_id[1:]
            span.attributes.add(key="app.note").value.string_value = padding
        bodies.append(request.SerializeToString())
    return bodies, copies * len(spans)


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


def _receive(folder: Path, bodies: list[bytes], traces: int, url: str = "") -> tuple[float, float]:
    """Into a new store: the seconds until all are queryable, and the megabytes before."""
    if url:
        drop_stores(url)
    shutil.rmtree(folder / ".greenroom", ignore_errors=True)
    with patch.dict(os.environ, GREENROOM_DB=url), serving(folder) as edge:
        edge.send("/studio")
        time.sleep(5)  # it compiles its templates in the background when it starts
        idle, started = edge.megabytes(), time.perf_counter()
        for body in bodies:
            edge.send("/v1/traces", body, "application/x-protobuf")
        while json.loads(edge.send("/api/v1/job.list", b'{"limit": 1}'))["total"] < traces:
            time.sleep(0.1)
        return time.perf_counter() - started, idle


def receiving(folder: Path, size: Size) -> Iterator[Figure]:
    bodies, spans = _batches(size.times)
    seconds, idle = _receive(folder, bodies, TRACES * size.times)
    ours, floor = spans / seconds, spans / _bare_seconds(bodies, folder / "bare.db")
    work = f"Receive {spans:,} spans, until queryable"
    yield Figure(work, "raw inserts", A_SECOND, ours, floor, "5,000/s", ours >= 5000)
    with postgres_url() as url:
        if url:
            served = spans / _receive(folder, bodies, TRACES * size.times, url)[0]
            is_met = 2 * served >= ours
            yield Figure("… into PostgreSQL", "SQLite", A_SECOND, served, ours, "0.5×", is_met)
    if size == USUAL:
        bare = run(*python("import fastapi, sqlalchemy, uvicorn")).megabytes
        work = "An idle edge, with an empty store"
        yield Figure(work, "its libraries", MEGABYTES, idle, bare, "120 MB", idle < 120)
