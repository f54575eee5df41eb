"""Protobuf files: bare requests, and the Collector's, each behind its length."""

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from greenroom.core.limits import Limits
from greenroom.traces.json_stream import WINDOW
from tests.support import read_bytes


def encoded(*names, padding=0, without_id=None):
    """A request with a trace of one tool span for each name."""
    request = ExportTraceServiceRequest()
    resource = request.resource_spans.add()
    resource.resource.attributes.add(key="service.name").value.string_value = "shop"
    spans = resource.scope_spans.add().spans
    for name in names:
        span = spans.add(name=name, span_id=b"\x01" * 8, start_time_unix_nano=1)
        span.trace_id = b"" if name == without_id else name.encode().ljust(16)
        span.attributes.add(key="gen_ai.operation.name").value.string_value = "execute_tool"
        span.attributes.add(key="padding").value.string_value = "x" * padding
    return request.SerializeToString()


def framed(*requests):
    return b"".join(len(request).to_bytes(4) + request for request in requests)


def bare(*requests):
    return b"".join(requests)


def read(data, **limits):
    records, skips = read_bytes(data, limits=Limits(**limits))
    assert all(record.job.agent == "shop" for record in records)
    return [name for record in records for name in record.job.path], skips


@pytest.mark.parametrize("join", [bare, framed])
@pytest.mark.parametrize("padding", [0, WINDOW // 2])
def test_requests_of_any_size_follow_one_another(join, padding):
    data = join(encoded("a", "b", "c", padding=padding), b"", encoded("d"))
    assert read(data) == (["a", "b", "c", "d"], [])


def test_a_length_that_looks_like_utf_16_is_a_length():
    data = framed(encoded("a", padding=65_536))
    assert [bool(byte) for byte in data[:4]] == [False, True, False, True]
    assert read(data) == (["a"], [])


@pytest.mark.parametrize("join", [bare, framed])
def test_a_file_cut_anywhere_keeps_its_whole_requests_and_says_so(join):
    whole = len(join(encoded("a")))
    data = join(encoded("a"), encoded("b"))
    for cut in range(whole + 1, len(data)):
        names, (skip,) = read(data[:cut])
        assert (names, skip.reason) == (["a"], "the file ends in the middle of it: it is cut off")
        assert whole <= int(skip.where.removeprefix("byte ")) <= cut


@pytest.mark.parametrize("at", [1, 2])
def test_a_broken_frame_costs_no_other(at):
    requests = [encoded("a"), encoded("b")]
    requests.insert(at, b"\xff" * 9)
    start = len(framed(*requests[:at])) + 4
    names, (skip,) = read(framed(*requests))
    assert (names, skip.where) == (["a", "b"], f"bytes {start} to {start + 9}")


def test_damage_between_bare_requests_says_that_the_rest_is_lost():
    names, (skip,) = read(bare(encoded("a"), b"\xff", encoded("b")))
    assert (names, skip.where) == (["a"], f"byte {len(encoded('a'))}")
    assert skip.reason.endswith("nothing after it can be read")


@pytest.mark.parametrize(
    "data",
    [
        encoded("a", "bad", "c", without_id="bad"),
        encoded("a", "bad", "c").replace(b"\x03bad", b"\x03ba\xff"),
    ],
    ids=["no trace id", "not UTF-8"],
)
def test_a_bad_span_is_named_and_costs_no_other(data):
    names, (skip,) = read(data)
    assert names == ["a", "c"]
    assert data.index(b"padding") < int(skip.where.removeprefix("byte ")) <= data.index(b"\x03ba")


def test_a_span_at_the_size_limit_is_read_and_a_longer_one_is_refused():
    data = encoded("a", "bb", "c")
    scope = ExportTraceServiceRequest.FromString(data).resource_spans[0].scope_spans[0]
    names, (skip,) = read(data, record_bytes=scope.spans[0].ByteSize())
    assert names == ["a", "c"]
    assert "GREENROOM_MAX_RECORD_BYTES" in skip.reason
