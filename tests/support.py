"""Helpers that several test modules share."""

import io
import json

from greenroom.core.limits import Limits
from greenroom.store.raw_traces import gathered
from greenroom.traces.assembly import assemble
from greenroom.traces.items import Skip, WholeJob
from greenroom.traces.read import read_traces
from greenroom.traces.span import merged
from greenroom.traces.tables.read import TableOptions


def read_bytes(*files, limits=None, columns=None):
    """The jobs and the skipped records in the contents of some trace files."""
    records, skips, traces = [], [], {}
    for data in files:
        tables = TableOptions(columns or {}, gathered)
        for item in read_traces(io.BufferedReader(io.BytesIO(data)), limits or Limits(), tables):
            if isinstance(item, Skip):
                skips.append(item)
            elif isinstance(item, WholeJob):
                records.append(item.record)
            else:
                traces.setdefault(item.trace_id, []).append(item)
    assembled = (assemble(merged(fragments)) for fragments in traces.values())
    return records + [record for record in assembled if record], skips


def records_of(*paths):
    records, skips = read_bytes(*(path.read_bytes() for path in paths))
    assert skips == []
    return records


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def call(name, arguments=None, result="ok", call_id="call_1"):
    """The two OpenAI chat messages of one answered call."""
    function = {"name": name, "arguments": json.dumps(arguments or {})}
    asked = {"id": call_id, "type": "function", "function": function}
    return [
        {"role": "assistant", "content": None, "tool_calls": [asked]},
        {"role": "tool", "tool_call_id": call_id, "content": result},
    ]


def chat(*calls, request="Help me", answer="Done.", **fields):
    """A chat-log record. Each call is a name, or the arguments of `call`."""
    made = [call(one) if isinstance(one, str) else call(*one) for one in calls]
    messages = [message for pair in made for message in pair]
    asked, answered = {"role": "user", "content": request}, {"role": "assistant", "content": answer}
    return {"messages": [asked, *messages, answered], **fields}
