"""The official cases of google/cel-spec that need no protobuf message."""

import json
from base64 import b64decode

import pytest

from greenroom.cel import CelError, compile_tree, parse, unparse
from greenroom.cel.values import Uint, map_from
from tests.cel.running import typed

READERS = {
    "uint": Uint,
    "double": float,
    "bytes": b64decode,
    "list": lambda items: [value_of(item) for item in items],
    "map": lambda pairs: map_from((value_of(k), value_of(v)) for k, v in pairs),
}


def value_of(tagged):
    ((kind, value),) = tagged.items()
    return READERS[kind](value) if kind in READERS else value


def result_of(source, case):
    variables = {name: value_of(value) for name, value in case.get("bindings", {}).items()}
    try:
        return typed(compile_tree(parse(source))(variables))
    except CelError:
        return "error"


@pytest.mark.parametrize("spelled", [str, lambda source: unparse(parse(source))])
def test_every_official_case_passes_as_written_and_as_printed(shared, spelled):
    lines = (shared / "data/cel/conformance.jsonl").read_text(encoding="utf-8").splitlines()
    cases = [json.loads(line) for line in lines]
    wanted = [(c["name"], "error" if "error" in c else typed(value_of(c["value"]))) for c in cases]

    assert len(cases) == 782
    assert [(c["name"], result_of(spelled(c["expr"]), c)) for c in cases] == wanted
