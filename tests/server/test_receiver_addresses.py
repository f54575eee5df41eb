"""The real exporters, at the addresses that people give them."""

from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider

PROTOBUF = {"Content-Type": "application/x-protobuf"}


def test_a_closing_slash_loses_no_span(tokens, edge, monkeypatch):
    """The exporter takes a redirect for a success, and does not follow it."""
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    about = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "refund"}
    span = TracerProvider().get_tracer("support").start_span("refund", attributes=about)
    span.end()
    headers = {"Authorization": f"Bearer {tokens['sender']}"}

    OTLPSpanExporter(f"{edge.url}/v1/traces/", headers=headers).export([span])

    assert edge.call("coverage.report", tokens["viewer"])["jobs"] == 1
    assert edge.send("POST", "/v1/logs/", tokens["sender"], PROTOBUF).status_code == 200


def test_metrics_are_refused_with_a_status_that_says_how_to_stop_them(tokens, edge):
    reply = edge.send("POST", "/v1/metrics", tokens["sender"], PROTOBUF)
    assert reply.status_code == 404
    assert "OTEL_METRICS_EXPORTER=none" in Status.FromString(reply.content).message
