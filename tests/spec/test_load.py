import pytest

from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.spec.case import Case
from greenroom.spec.checks import Calls, Contains
from greenroom.spec.load import PluginLoader
from greenroom.spec.map import CapabilitySpec, Failures, MapFile
from greenroom.spec.tools import FunctionSpec, ToolsFile


def load(kind, text):
    loader = PluginLoader(Limits())
    getattr(loader, f"add_{kind}")(text, "f")
    return loader.finish()


def problems(kind, text):
    with pytest.raises(GreenroomError) as raised:
        load(kind, text)
    return str(raised.value).splitlines()


def test_a_case_file_holds_one_case_a_list_or_several_documents():
    plugin = load("cases", "id: a\n---\n- id: b\n- id: c\n  checks:\n---\n")
    assert plugin.cases == (Case(id="a"), Case(id="b"), Case(id="c"))
    assert plugin.case_places == {"a": Place("f", 1), "b": Place("f", 3), "c": Place("f", 4)}


def test_a_number_where_only_text_can_stand_keeps_its_spelling():
    text = """
    id: 007
    from: {job: 12e45678, path: 404}
    input: &price {contains: 42.50}
    checks: [*price, {calls: pay, with: {amount: 42.50}}]
    """
    expected = {
        "id": "007",
        "from": {"job": "12e45678", "path": ["404"]},
        "input": {"contains": 42.5},
        "checks": [
            Contains(contains="42.50"),
            Calls.model_validate({"calls": "pay", "with": {"amount": 42.5}}),
        ],
    }
    assert load("cases", text).cases == (Case.model_validate(expected),)


def test_one_name_stands_for_a_list_of_one():
    text = "capabilities: [{name: A, tools: pay}]\nfailures: {detect: loop}"
    assert load("map", text).map == MapFile(
        capabilities=[CapabilitySpec(name="A", tools=["pay"])], failures=Failures(detect=["loop"])
    )


def test_a_section_with_nothing_in_it_is_as_if_absent():
    assert load("tools", "sources:\nfunctions:\n").tools == ToolsFile()
    assert load("tools", "functions:\n  pay:\n").tools.functions == {"pay": FunctionSpec()}
    assert load("map", "capabilities:\nfailures:\n").map == MapFile()
    assert load("map", "failures:\n  detect:\n  escalation_tools:\n").map == MapFile()


def test_every_mistake_in_cases_is_reported_at_once():
    text = """\
- id: a
  agent: one
  flow: two
  input: hello
  turns: [hello]
  form: {job: j}
  from: {jb: j}
  checks:
    - cals: pay
    - calls: pay
      wth: {amount: 1}
      times: 0
    - calls: pay
      contains: paid
    - with: {amount: 1}
    - no_other_changes: yes
    - contains:
    - calls: [pay, refund]
    - calls_in_order: pay, refund
    - pay
- id: a
- input: hello
- just text
"""
    assert problems("cases", text) == [
        "f:3: a case has both 'agent' and 'flow'; keep one of them",
        "f:5: a case has both 'input' and 'turns'; make the input the first turn",
        "f:6: unknown key 'form'; did you mean 'from'?",
        "f:7: unknown key 'jb'; did you mean 'job'?",
        "f:9: unknown check 'cals'; did you mean 'calls'?",
        "f:11: unknown key 'wth'; did you mean 'with'?",
        "f:12: 'times' must be at least 1",
        "f:14: 'calls' and 'contains' are two checks; start each with its own '- '",
        "f:15: 'with' belongs to a `calls` check; put it under one, with no '- ' of its own",
        "f:16: 'no_other_changes' must be true or false, but is 'yes'; write true",
        "f:17: 'contains' must be text, but is empty; "
        "give it a value, in quotes if that is `null` or starts with '#'",
        "f:18: 'calls' must be text, but is a list; "
        "give one value, in quotes if it holds ': ' or starts with a bracket",
        "f:19: 'pay, refund' is one text, where a list is expected; write [pay, refund]",
        "f:20: a check is a key and a value, like `calls: NAME`; "
        "the checks are calls, calls_in_order, never_calls, only_calls, no_other_changes, "
        "contains, not_contains, equals, pattern, schema, status, error, max_turns, max_tokens, "
        "max_cost, max_seconds, decision, cel, python, rubric",
        "f:21: the case id 'a' is already used at f:1; rename or remove one of them",
        "f:22: 'id' is missing; add `id:`",
        "f:23: what starts here must be keys with values, but is 'just text'; "
        "the keys here are id, description, agent, flow, history, input, turns, "
        "tools, approvals, answers, from, checks",
    ]


def test_every_mistake_in_a_map_is_reported_at_once():
    text = """\
capabilities:
  - name: A
    risk: High
    money: {tool: pay, field: "items[0].price"}
  - name: A
    risk: 3
    money: {tool: pay, feild: amount}
  - nme: B
failures:
  detect: [loop, low-score]
  colour: red
"""
    assert problems("map", text) == [
        "f:3: 'risk' cannot be 'High'; did you mean 'high'?",
        "f:4: 'items[0].price' is not a path to an argument; "
        "join names with dots and put [] after a list, as in 'payments[].amount'",
        "f:5: the capability name 'A' is already used at f:2; rename or remove one of them",
        "f:6: 'risk' cannot be 3; use one of high, medium, low",
        "f:7: unknown key 'feild'; did you mean 'field'?",
        "f:8: unknown key 'nme'; did you mean 'name'?",
        "f:10: an item of 'detect' cannot be 'low-score'; did you mean 'low_score'?",
        "f:11: unknown key 'colour'; the keys here are detect, custom, escalation_tools",
    ]


def test_every_mistake_in_tools_is_reported_at_once():
    text = """\
sources:
  none:
  two: {python: a.py, openapi: a.yaml}
  server: {mcp: {ulr: x}}
functions:
  a: {class: raed, aliases: [x]}
  b: {class:read, aliases: [x]}
  c: read
  d: {aliases: [a, d]}
"""
    assert problems("tools", text) == [
        "f:2: the source does not say where its functions are; "
        "give exactly one of python, listing, mcp, openapi",
        "f:3: the source has 'python' and 'openapi'; "
        "give exactly one of python, listing, mcp, openapi",
        "f:4: unknown key 'ulr'; the keys here are command, url, env, headers, credentials",
        "f:6: 'class' cannot be 'raed'; did you mean 'read'?",
        "f:7: unknown key 'class:read'; put a space after the colon",
        "f:7: the name 'x' already belongs to 'a' (f:6); keep it for one function",
        "f:8: 'c' must be keys with values, but is 'read'; "
        "the keys here are class, guessed, outbound, untrusted, level, aliases, idempotent, "
        "timeout, approval",
        "f:9: the name 'a' already belongs to 'a' (f:6); keep it for one function",
    ]


def test_a_mistake_under_an_anchor_is_reported_once_where_it_is_written():
    text = "- id: a\n  checks: &shared\n    - cals: pay\n- id: b\n  checks: *shared"
    assert problems("cases", text) == ["f:3: unknown check 'cals'; did you mean 'calls'?"]
