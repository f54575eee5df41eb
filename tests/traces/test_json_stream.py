"""Every layout gives the same jobs; a bad record is named, and no good one is lost with it."""

import io
import json
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenroom.core.limits import Limits
from greenroom.traces.items import Skip
from greenroom.traces.json_stream import WINDOW
from greenroom.traces.read import read_traces
from tests.support import chat, jsonl, read_bytes
from tests.traces.spans import request, span, tool


def compact(record):
    return json.dumps(record, ensure_ascii=False)


def pretty(record):
    return json.dumps(record, indent=2)


def indented(texts):
    return "[\n" + ",\n".join(textwrap.indent(text, "  ") for text in texts) + "\n]\n"


# How each record is written, and how they are joined.
LAYOUTS = {
    "lines": (compact, lambda texts: "\n".join(texts) + "\n"),
    "windows lines": (compact, "\r\n\r\n".join),
    "indented lines": (compact, lambda texts: "".join(f"  {text}\n" for text in texts)),
    "documents": (pretty, "\n".join),
    "one-line array": (compact, lambda texts: f"[{', '.join(texts)}]"),
    "array of lines": (compact, lambda texts: "[" + ",\n".join(texts) + "]"),
    "pretty array": (pretty, indented),
    "cuddled array": (pretty, lambda texts: f"[{', '.join(texts)}]"),
}
BREAKS = {
    "a missing colon": lambda text: text.replace('"content":', '"content"', 1),
    "a missing quote": lambda text: text.replace('"user"', '"user', 1),
    "a missing brace": lambda text: text.replace("}", "", 1),
    "cut in text": lambda text: text[: text.index("Help") + 2],
    "cut after a key": lambda text: text[: text.index('"content":') + 10],
}


class Trickle(io.BufferedReader):
    """Hands over a few bytes at a time, as a pipe may."""

    def __init__(self, data, size):
        super().__init__(io.BytesIO(data))
        self._size = size

    def read(self, _size):
        return super().read(self._size)


def trickled(data, size):
    items = list(read_traces(Trickle(data, size), Limits()))
    skips = [item for item in items if isinstance(item, Skip)]
    return [item.record for item in items if not isinstance(item, Skip)], skips


def requests_in(records):
    return [record.content.request for record in records]


def paths_in(records):
    return [record.job.path for record in records]


awkward = st.text('ab é😀"\\\n{}[],:', max_size=12)
arguments = st.dictionaries(awkward, awkward | st.floats(allow_nan=False, allow_infinity=False))
chats = st.builds(
    lambda calls, said, score: chat(*calls, request=said, score=score),
    st.lists(st.tuples(st.sampled_from(["lookup", "refund"]), arguments, awkward), max_size=2),
    awkward,
    st.floats(0, 1),
)


@given(
    st.lists(chats, min_size=1, max_size=3),
    st.sampled_from(sorted(LAYOUTS)),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.integers(1, 300),
)
def test_any_layout_encoding_and_chunking_gives_the_same_jobs(records, layout, encoding, size):
    write, join = LAYOUTS[layout]
    text = join([write(record) for record in records])
    expected, _ = read_bytes(jsonl(*records))
    assert len(expected) == len(records)
    assert trickled(text.encode(encoding), size) == (expected, [])


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("bare", [False, True], ids=["records", "bare conversations"])
def test_a_broken_record_is_named_and_costs_no_other(layout, bare):
    write, join = LAYOUTS[layout]
    records = [chat("lookup", request=f"Help {number}") for number in range(4)]
    texts = [write(record["messages"] if bare else record) for record in records]
    for name, broken in BREAKS.items():
        for at in (0, 1, 3):
            text = join([*texts[:at], broken(texts[at]), *texts[at + 1 :]])
            line = join([*texts[:at], "HERE"]).partition("HERE")[0].count("\n") + 1
            place = f"line {line}" + f", record {at + 1}" * ("array" in layout)
            for size in (7, 1 << 20):
                found, skips = trickled(text.encode(), size)
                assert requests_in(found) == [f"Help {n}" for n in range(4) if n != at], (name, at)
                assert [skip.where for skip in skips] == [place], (name, at)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_file_cut_anywhere_keeps_its_whole_records_and_says_so(layout):
    write, join = LAYOUTS[layout]
    text = join([write(chat(request=said)) for said in ("one", "two", "three")])
    for cut in range(text.rindex('"messages"') - 1, text.rindex("}"), 3):
        found, skips = read_bytes(text[: cut + 1].encode())
        assert (requests_in(found), len(skips)) == (["one", "two"], 1), cut
        assert skips[0].reason.endswith("it is cut off"), cut


def test_what_is_not_a_record_is_named_and_remarks_are_passed_over():
    good = json.dumps(chat())
    lines = ["```json", "// exported", good, "[INFO] started", "{", good, '{"level": 1}', "```"]
    found, skips = read_bytes("\n".join(lines).encode())
    assert (len(found), [skip.where for skip in skips]) == (2, ["line 4", "line 5", "line 7"])
    found, skips = read_bytes(f'[7, {good}, "text", nonsense, {good}]'.encode())
    assert (len(found), [skip.where[-1] for skip in skips]) == (2, ["1", "3", "4"])


def long_request(count=5):
    spans = [tool(n + 2, f"tool_{n}", result="x" * (WINDOW // 3)) for n in range(count)]
    return request(span(1, {}), *spans)


@pytest.mark.parametrize("layout", ["lines", "documents", "one-line array", "pretty array"])
def test_documents_above_the_window_are_read_whole(layout):
    write, join = LAYOUTS[layout]
    said = "x" * WINDOW
    talk = {"spans": [1], **chat("refund", request=said)}
    runs = {"simulations": [chat("lookup", request=said[: WINDOW // 2]) for _ in range(3)]}
    found, skips = read_bytes(join([write(talk), write(runs), write(long_request())]).encode())
    tools = [f"tool_{n}" for n in range(5)]
    assert (paths_in(found), skips) == ([["refund"], *[["lookup"]] * 3, tools], [])


def test_a_bare_conversation_may_open_with_a_long_message():
    found, skips = read_bytes(jsonl(chat("refund", request="x" * (WINDOW // 2))["messages"]))
    assert (paths_in(found), skips) == ([["refund"]], [])


@pytest.mark.parametrize("end", ['"tool_4', '"events": []}', '"status":'])
def test_a_long_line_that_is_cut_off_costs_no_later_line(end):
    text = json.dumps(long_request())
    cut = text[: text.rindex(end) + len(end)]
    found, skips = read_bytes(cut.encode() + b"\n" + jsonl(chat("lookup"), chat("refund")))
    assert paths_in(found)[:2] == [["lookup"], ["refund"]]
    assert found[2].job.path[:4] == [f"tool_{n}" for n in range(4)]
    assert [skip.where.partition(".spans")[0] for skip in skips] == [
        "line 1, resourceSpans[0].scopeSpans[0]"
    ]


@pytest.mark.parametrize("write", [json.dumps, pretty])
def test_a_broken_span_of_a_single_document_costs_no_other(write):
    text = write(request(span(1, {}), tool(2, "one"), tool(3, "two"), tool(4, "three")))
    found, (skip,) = read_bytes(text.replace('"two"', "two").encode())
    assert paths_in(found) == [["one", "three"]]
    assert skip.where.endswith("resourceSpans[0].scopeSpans[0].spans[2]")


def test_a_bad_part_of_a_request_costs_no_other():
    first = request(span(1, {}), {"name": "no ids"}, 7, tool(2, "one"))["resourceSpans"]
    parts = [*first, None, {"scopeSpans": 1}, *request(tool(3, "two"))["resourceSpans"]]
    found, skips = read_bytes(jsonl({"resourceSpans": parts}))
    assert paths_in(found) == [["one", "two"]]
    assert skips == [
        Skip("line 1, span 2", "it has no `traceId`"),
        Skip("line 1, span 3", "it is a number, not an object"),
        Skip("line 1, resource 2", "it is null, not an object"),
        Skip("line 1", "`scopeSpans` is a number, not a list"),
    ]


@pytest.mark.parametrize("layout", ["lines", "documents", "one-line array", "array of lines"])
def test_a_record_at_the_size_limit_is_read_and_a_longer_one_is_refused(layout):
    write, join = LAYOUTS[layout]
    texts = [write(chat(request=said)) for said in ("at", "over", "ok")]
    limit = len(texts[1]) - 1
    texts[0] = write(chat(request="at."))
    found, (skip,) = read_bytes(join(texts).encode(), limits=Limits(record_bytes=limit))
    assert requests_in(found) == ["at.", "ok"]
    assert skip.reason.endswith(f"{limit} bytes; GREENROOM_MAX_RECORD_BYTES raises that")
