"""Damaged files give cases that load, or a message."""

import copy
import random

import pytest
import yaml

from greenroom.core.errors import BadRecordError, GreenroomError
from greenroom.core.limits import Limits
from greenroom.evals.foreign import own
from greenroom.evals.foreign.stamp import stamped
from greenroom.spec.load import PluginLoader
from tests.evals.foreign import samples
from tests.evals.foreign.samples import as_bytes, converted

pytestmark = pytest.mark.slow

ROUNDS = 150
ODD = [None, True, 0, -1.5, "", "x", "{{a}}", "file://x", "\ud800", [], [[]], [None], {}, {"": {}}]
ASSERTS = [
    {"type": "trajectory:tool-used", "value": {"name": "a", "min": 1, "max": 2}},
    {"type": "trajectory:tool-sequence", "value": {"mode": "exact", "steps": ["a", "b"]}},
    {"type": "tool-call-f1", "value": ["a"], "threshold": 1},
]
DATA = {
    "promptfoo": yaml.safe_load(samples.PROMPTFOO),
    "scenarios": {"scenarios": [{"config": [{"vars": {"a": 1}}], "tests": [{"assert": ASSERTS}]}]},
    "adk": samples.ADK,
    "tau": samples.TAU,
    "tau2": samples.TAU2,
    "pydantic": yaml.safe_load(samples.PYDANTIC),
    "own": [{"id": "a", "from": {"path": ["a"]}, "checks": [{"calls": "a", "with": {"x": 1}}]}],
    "records": [
        {"input": "a", "tools": [{"name": "a", "args": {}}], "args": {}, "contains": ["x"]}
    ],
}
TEXTS = {
    "t.yaml": samples.PROMPTFOO,
    "t.json": samples.ADK,
    "t.csv": samples.CSV,
    "t.py": f"tasks = {samples.TAU!r}",
    "p.csv": 'q,__expected,__config:__expected:threshold\na,"contains-all: a,b",1\n',
    "own.csv": own.csv_of(converted(samples.ADK).cases),
    "t.xlsx": samples.workbook(a=[["input", "tools"], ["a", "b"]]),
}


def loads_or_is_refused(content, file):
    try:
        cases = converted(content, file).cases
    except (BadRecordError, GreenroomError) as error:
        assert str(error)
        return False
    loader = PluginLoader(Limits())
    loader.add_cases(stamped(cases, file), "cases.yaml")
    assert list(loader.finish().cases) == cases
    return True


def slots(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


@pytest.mark.parametrize("name", DATA)
def test_a_value_of_any_type_anywhere(name):
    dice, read = random.Random(name), 0
    for _ in range(ROUNDS):
        data = copy.deepcopy(DATA[name])
        holder, key = dice.choice(list(slots(data)))
        holder[key] = dice.choice(ODD)
        read += loads_or_is_refused(data, "t.json")
    assert read > ROUNDS / 2


@pytest.mark.parametrize("file", TEXTS)
def test_damaged_bytes(file):
    dice, read = random.Random(file), 0
    for _ in range(ROUNDS):
        data = as_bytes(TEXTS[file])
        at = dice.randrange(len(data))
        noise = bytes(dice.choices(b"\"'[]{}(),:\n\0\xff*&- ", k=dice.randrange(3)))
        read += loads_or_is_refused(
            data[:at] + noise + data[at + dice.choice([0, 1, 9999]) :], file
        )
    assert read
