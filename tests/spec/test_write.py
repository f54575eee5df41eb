import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from greenroom.core.function import Function, FunctionClass
from greenroom.core.limits import Limits
from greenroom.evals.foreign import own
from greenroom.spec.case import Case
from greenroom.spec.edits.case_edit import cases_in
from greenroom.spec.load import PluginLoader
from greenroom.spec.map import CapabilitySpec, Failures, MapFile, MoneyField, is_money_path
from greenroom.spec.starter import map_starter, tools_starter
from greenroom.spec.tools import FunctionSpec, ToolsFile
from greenroom.spec.write import dump_cases
from greenroom.spec.yaml import emit
from tests.evals.foreign.samples import cases_of, converted

AWKWARD = [
    *["no", "y", "1e3", "0o7", "1_000", "12:30", "2026-01-31", "null", "~", "<<", "=", "007"],
    *[" ", "\t", "\n", "\r", "\x00", "\x1b", "\x85", "\xa0", "\u2028", "\ufeff", "\ufdd0", "😀"],
    *["#", ": ", "- ", "---", "...", "[]", "{", ",", "*", "&", "!", "?", "'", '"', "\\", "word"],
]
TEXT = st.text() | st.lists(st.sampled_from(AWKWARD), max_size=6).map("".join)
VALUE = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=5,
)


def load(kind, text):
    loader = PluginLoader(Limits())
    getattr(loader, f"add_{kind}")(text, "a.yaml")
    return loader.finish()


def assert_read_back(cases, comment=""):
    text = emit.comment(comment) + dump_cases(cases)
    assert list(load("cases", text).cases) == cases
    assert [Case.model_validate(case) for case in yaml.safe_load(text)] == cases


def test_cases_are_written_in_the_order_that_people_read_them():
    kept = {
        "checks": [
            {"times": 1, "with": {"amount": 42.5, "order": "1001"}, "calls": "stripe.refund"},
            {"no_other_changes": True},
        ],
        "input": "yes",
        "history": [{"role": "assistant", "content": "Refund it?  \n\n- Kettle 😀"}],
        "from": {"job": "3a7be91c", "path": ["orders.lookup", "stripe.refund"]},
        "agent": "support",
        "id": "refund",
    }
    cases = [Case.model_validate(kept), Case(id="open")]
    assert (emit.comment("Kept from\na job") + dump_cases(cases)).splitlines() == [
        "# Kept from",
        "# a job",
        "- id: refund",
        "  agent: support",
        "  from:",
        "    job: 3a7be91c",
        "    path: [orders.lookup, stripe.refund]",
        "  history:",
        "    - role: assistant",
        "      content: |-",
        "        Refund it?  ",
        "",
        "        - Kettle 😀",
        '  input: "yes"',
        "  checks:",
        "    - calls: stripe.refund",
        "      with:",
        "        amount: 42.5",
        '        order: "1001"',
        "      times: 1",
        "    - no_other_changes: true",
        "",
        "- id: open",
        "  checks: []",
    ]


@settings(max_examples=200)
@given(TEXT, VALUE, TEXT)
def test_any_case_is_read_back_equal_under_yaml_1_1_and_1_2(text, value, comment):
    case = {
        "id": f"{text}.",
        "description": text,
        "from": {"job": text, "path": [text]},
        "input": value,
        "checks": [{"calls": text, "with": {text: value}}, {"contains": text}],
    }
    assert_read_back([Case.model_validate(case), Case(id="next", turns=[value])], comment)


@pytest.mark.parametrize("piece", AWKWARD)
def test_awkward_text_survives_alone_and_at_each_end_of_a_block(piece):
    texts = [piece, f"{piece}\nx", f"\n{piece}\nx", f"x\n{piece}", f"x{piece}\n", f"{piece}\u2028"]
    assert_read_back([Case(id="a", turns=[*texts, dict.fromkeys(texts, piece)])])


def test_half_a_surrogate_pair_is_written_as_a_replacement_character():
    text = dump_cases([Case(id="a", input="cut \ud83d")])
    assert load("cases", text).cases == (Case(id="a", input="cut \ufffd"),)


def test_starters_with_nothing_to_say_load_as_no_file_would():
    assert load("tools", tools_starter([])).tools == ToolsFile()
    assert load("map", map_starter([], {}, [])).map == MapFile()
    assert load("cases", dump_cases([])).cases == ()


def test_the_tools_starter_gives_each_function_a_line_and_marks_guesses():
    functions = [
        Function("get_user", FunctionClass.READ, "name"),
        Function("db.drop", FunctionClass.DESTRUCTIVE, "annotations"),
    ]
    assert [line for line in tools_starter(functions).splitlines() if line[0] != "#"] == [
        "functions:",
        "  get_user: {class: read, guessed: true}",
        "  db.drop: {class: destructive}",
    ]


@given(TEXT)
def test_any_function_name_stays_text_in_the_tools_starter(name):
    text = tools_starter([Function(name, FunctionClass.WRITE, "name")])
    expected = FunctionSpec.model_validate({"class": "write", "guessed": True})
    assert load("tools", text).tools == ToolsFile(functions={name: expected})


@given(TEXT, TEXT.filter(is_money_path))
def test_suggested_money_counts_only_once_it_is_uncommented(name, field):
    money = MoneyField(tool=name, field=field)
    capability = CapabilitySpec(name=name, tools=[name], risk="high")
    failures = Failures(escalation_tools=[name])
    text = map_starter([capability], {name: [money]}, [name])
    assert load("map", text).map == MapFile(capabilities=[capability], failures=failures)
    confirmed = load("map", text.replace("\n    # money:", "\n    money:")).map
    assert confirmed.capabilities == [capability.model_copy(update={"money": money})]


def test_what_a_case_scripts_is_written_and_exported():
    scripted = {
        "tools": {"orders.*": [{"result": None}, {"with": {"id": 1}, "error": "gone"}]},
        "approvals": {"refund": ["deny", "approve"]},
        "answers": {"*": [None, {"size": 2}]},
    }
    case = Case.model_validate({"id": "a", **scripted})
    assert cases_in(dump_cases([case]), "a.yaml") == (case,)
    for text, file in ((own.csv_of([case]), "t.csv"), (own.jsonl_of([case]), "t.jsonl")):
        assert cases_of(converted(text, file)) == [{"id": "a", **scripted, "checks": []}]
