import gzip
import json
import random
import socket
import sqlite3
from contextlib import closing

import pytest
from fastapi.testclient import TestClient
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from greenroom.app.monitoring.monitor import Monitor
from greenroom.server import assembler, receiver
from greenroom.server.app import create_app
from greenroom.server.edge import Edge
from tests.edge import RunningEdge
from tests.server.otlp import request, span

PROTOBUF = {"Content-Type": "application/x-protobuf"}
JSON = {"Content-Type": "application/json"}


@pytest.fixture
def sender(greenroom):
    return greenroom.json("token", "add", "--traces-only")["token"]


def paths(greenroom):
    return {job["id"]: job["path"] for job in greenroom.json("job", "list", "--limit", 0)["jobs"]}


@pytest.mark.parametrize("compression", [Compression.NoCompression, Compression.Gzip])
def test_the_real_sdks_traces_appear_in_coverage(tokens, edge, compression, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    headers = {"Authorization": f"Bearer {tokens['sender']}"}
    exporter = OTLPSpanExporter(f"{edge.url}/v1/traces", headers=headers, compression=compression)
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(exporter, max_export_batch_size=2))
    tracer = provider.get_tracer("support")
    for _ in range(3):
        with tracer.start_as_current_span("request"):
            for tool in ("orders.lookup", "stripe.refund"):
                about = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool}
                tracer.start_span(tool, attributes=about).end()
    provider.shutdown()
    (path,) = edge.call("coverage.report", tokens["viewer"])["untested_paths"]
    assert (path["tools"], path["jobs"]) == (["orders.lookup", "stripe.refund"], 3)


@pytest.mark.parametrize("form", ["pb", "jsonl"])
def test_captured_traces_and_logs_give_their_paths_in_any_order_and_twice(
    greenroom, sender, edge, shared, form
):
    root = shared / "data/emitters"
    posts = []
    for file in sorted(root.glob(f"*/*.{form}")):
        route = "/v1/logs" if file.name.startswith("logs") else "/v1/traces"
        bodies = [file.read_bytes()] if form == "pb" else file.read_bytes().splitlines()
        posts += [(route, body) for body in bodies] * 2
    random.Random(1).shuffle(posts)
    for route, body in posts:
        chunks = iter([body[:100], body[100:]])  # of no known length, so sent chunked
        headers = PROTOBUF if form == "pb" else JSON
        response = edge.send("POST", route, sender, headers, content=chunks)
        assert (response.status_code, response.content) == (200, b"" if form == "pb" else b"{}")
        assert response.headers["content-type"] == headers["Content-Type"]
    expected = {
        trace_id: path
        for name, emitter in json.loads((root / "expected.json").read_text()).items()
        for trace_id, path in zip(emitter["trace_ids"], emitter["paths"], strict=True)
        if any((root / name).glob(f"*.{form}"))
    }
    assert paths(greenroom) == expected


def test_a_kill_right_after_a_200_loses_nothing(greenroom, sender):
    for round_number in range(2):
        with RunningEdge(greenroom.folder) as edge:
            for batch in range(4):
                first = 1 + 400 * round_number + 100 * batch
                spans = [span(t, n, f"f{n}") for t in range(first, first + 100) for n in (2, 3)]
                assert edge.send("POST", "/v1/traces", sender, json=request(*spans)).is_success
            edge.process.kill()
    assert paths(greenroom) == {f"{trace:032x}": ["f2", "f3"] for trace in range(1, 801)}


def test_bad_requests_get_the_specifications_replies(greenroom, sender, edge):
    def post(headers, body):
        return edge.send("POST", "/v1/traces", sender, headers, content=body)

    good = json.dumps(request(span(1, 2, "a"))).encode()
    refused = [
        (JSON, b"{", 400),
        (JSON, b"[]", 400),
        (JSON, b'{"spans": []}', 400),
        (JSON, b'{"resourceSpans": 3}', 400),
        (JSON, b"[" * 100_000, 400),
        (PROTOBUF, b"\x0a\xff\xff", 400),
        ({**JSON, "Content-Encoding": "gzip"}, good, 400),
        ({**JSON, "Content-Encoding": "gzip"}, gzip.compress(good)[:-5], 400),
        ({**JSON, "Content-Encoding": "br"}, good, 415),
        ({"Content-Type": "text/plain"}, good, 415),
    ]
    assert [post(*one[:2]).status_code for one in refused] == [one[2] for one in refused]
    assert "not an OTLP request" in Status.FromString(post(PROTOBUF, b"\x0a\xff").content).message
    assert edge.send("GET", "/v1/traces", sender).status_code == 405
    assert [post(JSON, b"{}").status_code, post(PROTOBUF, b"").status_code] == [200, 200]
    assert paths(greenroom) == {}
    members = gzip.compress(good[:20]) + gzip.compress(good[20:])
    assert post({**JSON, "Content-Encoding": "gzip"}, members).is_success
    assert list(paths(greenroom).values()) == [["a"]]


def test_a_span_with_no_id_is_rejected_alone_and_counted(greenroom, sender, edge):
    body = request(span(1, 2, "a"), {**span(1, 3, "b"), "traceId": ""})
    reply = edge.send("POST", "/v1/traces", sender, json=body).json()
    assert reply["partialSuccess"]["rejectedSpans"] == "1"
    message = trace_service_pb2.ExportTraceServiceRequest()
    spans = message.resource_spans.add().scope_spans.add().spans
    spans.add(trace_id=b"t" * 16, span_id=b"s" * 8)
    spans.add(name="no ids")
    reply = edge.send("POST", "/v1/traces", sender, PROTOBUF, content=message.SerializeToString())
    partial = trace_service_pb2.ExportTraceServiceResponse.FromString(reply.content).partial_success
    assert partial.rejected_spans == 1
    assert list(paths(greenroom).values()) == [["a"]]


def test_a_body_past_the_limit_is_refused_before_it_is_read_or_inflated(greenroom, sender):
    with RunningEdge(greenroom.folder, GREENROOM_MAX_RECORD_BYTES="4096") as edge:
        fits, past = b"{}".ljust(4096), b"{}".ljust(4097)
        for route in ("/v1/traces", "/api/v1/job.import"):
            statuses = [
                edge.send("POST", route, sender, JSON | more, content=body).status_code
                for more, body in (
                    ({}, fits),
                    ({}, past),
                    ({}, iter([past])),
                    ({"Content-Encoding": "gzip"}, gzip.compress(fits)),
                    ({"Content-Encoding": "gzip"}, gzip.compress(past * 500)),
                )
            ]
            assert statuses == [200, 413, 413, 200, 413]
        with socket.create_connection(("127.0.0.1", edge.http.base_url.port), timeout=30) as raw:
            raw.sendall(
                b"POST /v1/traces HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
                b"Content-Length: 9999999999\r\nAuthorization: Bearer %s\r\n\r\n" % sender.encode()
            )
            assert raw.recv(4096).startswith(b"HTTP/1.1 413")


def test_acknowledged_spans_of_a_trace_past_a_limit_stay_and_hold_up_no_others(greenroom, sender):
    long = request(*(span(1, number, "a") for number in range(2, 6)), span(2, 2, "b"))
    with RunningEdge(greenroom.folder, GREENROOM_MAX_STEPS="3") as edge:
        reader = greenroom.json("token", "add", "owner")["token"]
        assert edge.send("POST", "/v1/traces", sender, json=long).is_success
        assert [job["path"] for job in edge.call("job.list", reader)["jobs"]] == [["b"]]
    with RunningEdge(greenroom.folder) as edge:
        assert edge.call("job.list", reader)["total"] == 2


def test_when_it_is_behind_it_pushes_back_and_drops_nothing(greenroom, sender, monkeypatch):
    monkeypatch.setattr(assembler, "MOST_BEHIND", 1000)
    monkeypatch.setattr(receiver, "_WAIT_SECONDS", 0.05)
    edge = Edge(greenroom.folder, "default", {})
    start_assembling = edge.assembler.start
    monkeypatch.setattr(edge.assembler, "start", lambda: None)
    headers = {"Authorization": f"Bearer {sender}"}
    app = create_app(edge, Monitor("edge", "default", edge.tenant))
    with TestClient(app, "http://localhost", headers=headers) as client:
        replies = {
            n: client.post("/v1/traces", json=request(span(n, 2, "a"))) for n in range(1, 12)
        }
        turned_away = [n for n, reply in replies.items() if reply.status_code == 503]
        assert 0 < len(turned_away) < len(replies)
        assert {replies[n].headers["Retry-After"] for n in turned_away} == {"1"}
        with closing(sqlite3.connect(greenroom.folder / ".greenroom/default.db")) as store:
            (stored,) = store.execute("SELECT count(*) FROM inbox").fetchone()
        assert stored == len(replies) - len(turned_away)
        start_assembling()
        monkeypatch.setattr(receiver, "_WAIT_SECONDS", 30)
        for number in turned_away:
            assert client.post("/v1/traces", json=request(span(number, 2, "a"))).is_success
    assert len(paths(greenroom)) == len(replies)
