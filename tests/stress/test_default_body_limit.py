"""An HTTP body at its real limit, sent to an edge with a cap on its memory and its time."""

import gzip
import json
import resource
import sys

import msgspec
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from greenroom.app.ingest.sending import Batch, SentJob
from greenroom.core.limits import Limits, setting
from tests.edge import RunningEdge, eventually
from tests.server.otlp import request, span
from tests.stress.test_default_limits import MEMORY, SECONDS, SLACK
from tests.support import chat, jsonl, read_bytes

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has that cap")

MOST = Limits().record_bytes
JSON, PROTOBUF = "application/json", "application/x-protobuf"
RESULT = "gen_ai.tool.call.result"
_SPANS_OF_A_TRACE = 100


@pytest.fixture
def chief(greenroom):
    return greenroom.json("user", "add", "chief", "--role", "admin", "--content")["token"]


@pytest.fixture
def capped(greenroom, chief):
    with RunningEdge(greenroom.folder) as edge:
        resource.prlimit(edge.process.pid, resource.RLIMIT_DATA, (MEMORY, MEMORY))
        yield edge


def _one_span(size):
    """Each maker gives a body of that size, and the number of jobs in it."""
    sent = request(span(1, 2, "read", **{RESULT: "word " * ((size - SLACK) // 5)}))
    return json.dumps(sent).encode().ljust(size), 1


def _many_spans(size):
    def trace(number):
        places = range(1, _SPANS_OF_A_TRACE + 1)
        return [span(number, place, "read", **{RESULT: "word " * 200}) for place in places]

    count = size // (len(json.dumps(trace(1))) + 500)
    sent = request(*(one for number in range(1, count + 1) for one in trace(number)))
    return json.dumps(sent).encode().ljust(size), count


def _protobuf(size):
    sent, count = ExportTraceServiceRequest(), 64
    spans = sent.resource_spans.add().scope_spans.add().spans
    for number in range(1, count + 1):
        one = spans.add(trace_id=number.to_bytes(16), span_id=number.to_bytes(8), name="read")
        texts = {"gen_ai.operation.name": "execute_tool", RESULT: "x" * ((size - SLACK) // count)}
        for key, text in texts.items():
            one.attributes.add(key=key).value.string_value = text
    result = one.attributes[-1].value
    while missing := size - sent.ByteSize():  # a longer text may take a longer length
        result.string_value = "x" * (len(result.string_value) + missing)
    return sent.SerializeToString(), count


def _whole_job(size):
    """A record holds its answer twice: as that, and as a message."""
    (record,), _ = read_bytes(jsonl(chat(answer="word " * ((size - SLACK) // 10))))
    return msgspec.json.encode(Batch(jobs=[SentJob(record)])).ljust(size), 1


@pytest.mark.parametrize("encoding", ["identity", "gzip"])
@pytest.mark.parametrize(
    ("route", "media_type", "make"),
    [
        ("/v1/traces", JSON, _one_span),
        ("/v1/traces", JSON, _many_spans),
        ("/v1/traces", PROTOBUF, _protobuf),
        ("/api/v1/job.import", JSON, _whole_job),
    ],
)
def test_at_the_limit_it_is_stored_and_a_byte_more_is_refused(
    capped, chief, route, media_type, make, encoding
):
    def send(body):
        body = gzip.compress(body, 1) if encoding == "gzip" else body
        headers = {"Content-Type": media_type, "Content-Encoding": encoding}
        return capped.send("POST", route, chief, headers, content=body, timeout=SECONDS)

    def stored():
        return capped.call("job.list", chief, limit=1)["total"]

    body, jobs = make(MOST)
    assert len(body) == MOST
    refused = send(body + b" ")
    assert refused.status_code == 413
    assert setting("record_bytes").encode() in refused.content
    assert stored() == 0

    taken = send(body)
    assert taken.status_code == 200, taken.text[:2000]
    eventually(lambda: stored() == jobs, SECONDS)
    assert capped.send("GET", "/healthz", None).status_code == 200


@pytest.mark.parametrize(
    ("route", "frame", "value"),
    [
        ("/v1/traces", b'{"resourceSpans": [{"scopeSpans": [{"spans": [%s0]}]}]}', b"{},"),
        ("/api/v1/run.start", b'{"name": "support", "input": [%s0]}', b"[[{}]],"),
    ],
    ids=["otlp", "api"],
)
def test_one_that_outgrows_the_memory_when_parsed_is_refused(capped, chief, route, frame, value):
    half = MEMORY // 2  # so that the body is far past it
    resource.prlimit(capped.process.pid, resource.RLIMIT_DATA, (half, half))
    body, headers = frame % (value * ((MOST - SLACK) // len(value))), {"Content-Type": JSON}
    refused = capped.send("POST", route, chief, headers, content=body, timeout=SECONDS)
    assert refused.status_code == 413
    assert "than the edge has memory for" in refused.text

    assert capped.send("POST", "/v1/traces", chief, json=request(span(1, 2, "read"))).is_success
    eventually(lambda: capped.call("job.list", chief)["total"] == 1)
