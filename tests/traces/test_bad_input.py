"""Limits, and damaged files, through the import operation."""

import copy
import json
import random
from contextlib import closing

import pytest

from greenroom.app.context import Context
from greenroom.app.ingest.importing import import_files
from greenroom.app.ingest.sending import LocalSink
from greenroom.app.tenant import Tenant, limits_from
from tests.support import chat, jsonl
from tests.traces import test_chat, test_dialects
from tests.traces.spans import request, span, tool
from tests.traces.test_otlp_proto import encoded, framed

ODD_VALUES = [
    *(None, True, 0, -1, 2**70, 1e308, float("nan"), "", "\ud83d", "\0", "[{", "9" * 5000),
    *([], {}, [None], [[]], [{}], {"type": []}, {"role": {}}, '[{"role": 1, "parts": [[]]}]'),
]


def imported(folder, *files, **limits):
    for number, data in enumerate(files):
        (folder / f"{number}.json").write_bytes(data)
    environment = {f"GREENROOM_MAX_{name.upper()}": str(most) for name, most in limits.items()}
    with closing(Tenant("default", folder, None, limits_from(environment))) as tenant:
        context = Context(tenant)
        return import_files(context, [str(folder)], LocalSink(context))


def nested(levels):
    return {"inner": nested(levels - 1)} if levels else 1


def traced(*spans):
    return request(*(one | {"traceId": f"{len(json.dumps(spans)):032x}"} for one in spans))


def tools(count):
    return traced(span(1, {}), *(tool(number + 2, "lookup") for number in range(count)))


@pytest.mark.parametrize(
    ("limit", "most", "at", "above"),
    [
        ("steps", 3, chat("lookup"), chat("lookup", "refund")),
        ("steps", 3, tools(3), tools(4)),
        ("nesting", 200, chat(("lookup", nested(200))), chat(("lookup", nested(201)))),
        ("nesting", 5, *(traced(tool(1, "lookup", None, nested(n))) for n in (5, 6))),
        ("record_bytes", 1000, tools(3), tools(9)),
    ],
)
def test_a_job_at_a_limit_is_imported_and_one_above_it_is_refused(tmp_path, limit, most, at, above):
    result = imported(tmp_path, jsonl(above, at), **{limit: most})
    assert (result.imported, result.skipped_total) == (1, 1)
    assert f"GREENROOM_MAX_{limit.upper()}" in result.skipped[0].reason


def test_nesting_past_the_parsers_own_depth_costs_no_other_record(tmp_path):
    deep = b'{"messages": ' + b"[" * 50_000 + b"]" * 50_000 + b"}\n"
    result = imported(tmp_path, deep + jsonl(chat()))
    assert (result.imported, [skip.where for skip in result.skipped]) == (1, ["line 1"])


def with_odd_value(value, chance):
    """A copy with one value replaced, also inside text that holds JSON."""
    if isinstance(value, str) and value.startswith(('[{"', '{"')):
        return json.dumps(with_odd_value(json.loads(value), chance))
    if not (isinstance(value, dict | list) and value) or chance.random() < 0.06:
        return chance.choice(ODD_VALUES)
    changed = copy.copy(value)
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    changed[key] = with_odd_value(value[key], chance)
    return changed


def with_odd_bytes(data, chance):
    at = chance.randrange(len(data))
    inserted = bytes(chance.choices(b'{}[]",:\\\n\x00\xff\x0a\x12', k=chance.randrange(3)))
    return data[:at] + inserted + data[at + chance.choice([0, 1, 9, 200]) :]


def samples():
    emitters = ("smolagents", "strands_latest", "google_adk_logs", "vercel_stream")
    providers = (test_chat.OPENAI, test_chat.RESPONSES, test_chat.ANTHROPIC)
    talks = [{"messages": messages, "score": 1, "started_at": 1} for messages in providers]
    return [*(getattr(test_dialects, name)() for name in emitters), *talks, {"simulations": talks}]


def test_no_odd_value_stops_an_import_or_costs_the_next_record(tmp_path):
    chance = random.Random(1)
    damaged = [with_odd_value(sample, chance) for sample in samples() for _ in range(60)]
    files = [
        jsonl(one, chat(id="good")).replace(b"4bf92f35", b"%08x" % number)
        for number, one in enumerate(damaged)
    ]
    result = imported(tmp_path, *files)
    assert result.duplicates >= len(files) - 1
    assert all(skip.where.startswith(("line 1", "trace ")) for skip in result.skipped)


def test_no_odd_bytes_stop_an_import(tmp_path):
    chance = random.Random(2)
    talks = samples()[3:]
    sources = [jsonl(*talks), json.dumps(talks).encode(), json.dumps(talks, indent=1).encode()]
    sources += [encoded("a", "b"), framed(encoded("a"), encoded("b"))]
    result = imported(tmp_path, *(with_odd_bytes(s, chance) for s in sources for _ in range(60)))
    assert result.imported and result.skipped
    assert all(skip.where and skip.reason for skip in result.skipped)
