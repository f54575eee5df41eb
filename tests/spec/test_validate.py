"""Any model's errors are retold in plain words, and no data makes `validate` raise."""

import copy
import json
from typing import Annotated

import pytest
from pydantic import Field

from greenroom.core.limits import Limits
from greenroom.spec.agent import Agent
from greenroom.spec.base import Authored
from greenroom.spec.case import Case
from greenroom.spec.flow import read_flow
from greenroom.spec.policy import PolicyFile
from greenroom.spec.tools import ToolsFile
from greenroom.spec.validate import validate
from greenroom.spec.yaml.read import read_document
from tests.flows import DOCUMENTED


class Tree(Authored):
    name: str = ""
    weight: Annotated[float, Field(gt=0, le=1500)] = 1
    parts: "list[Tree] | dict[str, list[Tree]] | None" = None
    graft: "Tree | bool" = False


def document_of(text):
    return read_document(text, "f", Limits(), [])


def problems_of(model, text):
    problems = []
    validate(model, document_of(text), problems)
    return [str(problem) for problem in problems]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("weight: 0", "f:1: 'weight' must be more than 0"),
        ("weight: 2000", "f:1: 'weight' must be at most 1,500"),
        ("weight: heavy", "f:1: 'weight' must be a number, but is 'heavy'"),
        (
            "parts:\n- parts:\n    a:\n    - nmae: x",
            "f:4: unknown key 'nmae'; did you mean 'name'?",
        ),
        ("graft:\n  graft:\n    weight: -1", "f:3: 'weight' must be more than 0"),
        (
            "graft: [1]",
            "f:1: 'graft' must be keys with values or true or false, but is a list; "
            "the keys here are name, weight, parts, graft",
        ),
    ],
)
def test_unions_recursion_and_bounds_give_one_plain_message(text, problem):
    assert problems_of(Tree, text) == [problem]


def test_a_number_inside_a_union_stays_as_written_where_text_must_stand():
    assert validate(Tree, document_of("graft: {name: 1.10}"), []).graft.name == "1.10"


APPROVAL = "{deadline: 2h, escalation: ['0.5:owner'], confirm: amount}"
FILES = {
    Agent: f"""
model: openai-chat:gpt-4o
settings: {{temperature: 0, seed: 1, timeout: 1m, retries: 1}}
price: {{input: 1, output: 2}}
tools: [a.b]
input: {{$schema: 'http://json-schema.org/draft-07/schema#', type: object, properties: {{a: {{}}}}}}
hooks: {{before: [h.py:f, {{python: h.py:g, match: a.*}}]}}
loop: {{turns: 3, cost: 1}}
approval: {APPROVAL}
""",
    PolicyFile: """
levels: [a, b]
defaults: {read: refuse}
escalation: 'off'
rules:
  - match: a.*
    action: ask
    when: 'true'
    kinds: [mcp]
    origins: {to: [user]}
    sequence: [a.b, {class: read, labels: {level: a}}]
""",
    ToolsFile: f"""
sources: {{a: {{mcp: {{command: [x]}}}}}}
functions: {{a.b: {{class: read, approval: {APPROVAL}}}}}
""",
    Case: "{id: a, from: {path: [a]}, checks: [{calls: a, with: {n: 1}, times: 1}]}",
}
JUNK = [None, True, -1, 1e400, 10**30, "", "x y", "${", [], [1], [[None]], {}, {"x": 1}]


def damaged(data):
    """Each value in turn replaced by each junk, each key dropped, and a key added to each map."""
    yield from copy.deepcopy(JUNK)
    if isinstance(data, dict):
        yield {**data, "extra": 1}
        for key, value in data.items():
            yield {other: kept for other, kept in data.items() if other != key}
            yield from ({**data, key: part} for part in damaged(value))
    elif isinstance(data, list):
        for index, value in enumerate(data):
            yield from ([*data[:index], part, *data[index + 1 :]] for part in damaged(value))


def assert_each_is_read_or_explained(read, text):
    assert read(document_of(text), []) is not None
    for data in damaged(document_of(text).data):
        problems = []
        written = json.dumps(data, indent=1).replace("Infinity", ".inf")
        assert (read(document_of(written), problems) is None) == bool(problems), written
        assert all(problem.place.line for problem in problems)


@pytest.mark.parametrize("model", FILES)
def test_a_damaged_file_is_read_or_explained(model):
    assert_each_is_read_or_explained(lambda *given: validate(model, *given), FILES[model])


@pytest.mark.slow
@pytest.mark.parametrize("file", DOCUMENTED)
def test_a_damaged_flow_is_read_or_explained(file):
    assert_each_is_read_or_explained(read_flow, DOCUMENTED[file])
