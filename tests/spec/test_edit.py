import json

import pytest

from greenroom.core.errors import GreenroomError
from greenroom.spec.edits.map_edit import set_capability
from greenroom.spec.map import CapabilitySpec, MoneyField
from greenroom.spec.starter import map_starter

AMOUNT = MoneyField(tool="pay", field="amount")
MAP = """\
# Our map 😀
---
capabilities:
  - name: A
    tools: [ pay ]   # why
    risk: low  # for now
    money: { tool: pay, field: amount }

  # about B
  - name: B
    tools:
    - one  # first
    # rarely
    - two
    # money: later

# about failures
failures:
      detect: [loop]
"""


def capability(name="A", tools=("pay",), risk="low", money=None):
    return CapabilitySpec(name=name, tools=list(tools), risk=risk, money=money)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("wanted", "old", "new"),
    [
        (capability(money=AMOUNT), "", ""),
        (capability(risk="high", money=AMOUNT), "risk: low", "risk: high"),
        (capability(), "    money: { tool: pay, field: amount }\n", ""),
        (capability(money=MoneyField(tool="pay", field="a[].b")), "amount", '"a[].b"'),
        (capability(tools=["pay", "*"], money=AMOUNT), "[ pay ]", '[pay, "*"]'),
        (
            capability("B", ["one", "two"], "high", AMOUNT),
            "- two\n",
            "- two\n    risk: high\n    money: {tool: pay, field: amount}\n",
        ),
        (
            capability("B", ["two", "no"], "medium"),
            "    - one  # first\n    # rarely\n    - two\n",
            '    # rarely\n    - two\n    - "no"\n',
        ),
        (capability("C"), "later\n", "later\n  - name: C\n    tools: [pay]\n    risk: low\n"),
    ],
)
def test_only_what_changes_is_touched(wanted, old, new, ending):
    expected = MAP.replace(old, new).replace("\n", ending)
    assert set_capability(MAP.replace("\n", ending), wanted) == expected


BLOCK = "  - name: A\n    tools: [pay]\n    risk: low\n"
FLOW = "{name: A, tools: [pay], risk: low}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (None, f"capabilities:\n{BLOCK}"),
        ("# soon", f"# soon\ncapabilities:\n{BLOCK}"),
        ("---\n", f"---\ncapabilities:\n{BLOCK}"),
        ("capabilities: []  # none\n", f"capabilities:  # none\n{BLOCK}"),
        ("failures:\n", f"failures:\ncapabilities:\n{BLOCK}"),
        ("{failures: {}}\n", f"{{failures: {{}}, capabilities: [{FLOW}]}}\n"),
        ("capabilities: [{name: B}]\n", f"capabilities: [{{name: B}}, {FLOW}]\n"),
        ("capabilities:\n- {name: B}\n", f"capabilities:\n- {{name: B}}\n- {FLOW}\n"),
        (
            "capabilities:\n-   name: >-\n      B\n",
            "capabilities:\n-   name: >-\n      B\n-   name: A\n    tools: [pay]\n    risk: low\n",
        ),
    ],
)
def test_a_new_capability_follows_the_style_of_the_file(text, expected):
    assert set_capability(text, capability()) == expected


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        ("{name: A, money: {tool: t, field: f}}", "{name: A}"),
        ("{money: {tool: t, field: f}, name: A}", "{name: A}"),
        ("money:\n    tool: t\n    field: f\n  name: A", "name: A"),
    ],
)
def test_money_is_removed_wherever_it_stands(item, expected):
    edited = set_capability(f"capabilities:\n- {item}\n", CapabilitySpec(name="A"))
    assert edited == f"capabilities:\n- {expected}\n"


def test_editing_an_empty_starter_gives_the_starter_with_that_capability():
    edited = set_capability(map_starter([], {}, []), capability(money=AMOUNT))
    assert edited == map_starter([capability(money=AMOUNT)], {}, [])


def test_a_capability_that_inherits_from_the_changed_one_keeps_its_values():
    text = "capabilities:\n- &a {name: A, risk: low}\n- {<<: *a, name: B}\n"
    assert set_capability(text, CapabilitySpec(name="A", risk="high")) == (
        "capabilities:\n- &a {name: A, risk: high}\n- {<<: *a, name: B, risk: low}\n"
    )


def test_removing_what_an_alias_needs_is_refused():
    text = "capabilities:\n- {name: A, money: &m {tool: t, field: f}}\n- {name: B, money: *m}\n"
    with pytest.raises(GreenroomError) as raised:
        set_capability(text, CapabilitySpec(name="A"))
    assert str(raised.value) == (
        "map.yaml: 'A' cannot be changed without changing more of the file; "
        "edit it by hand; an anchor (&name) may share a part of it"
    )


@pytest.mark.parametrize("indent", [None, 4, "\t"])
def test_json_stays_json_with_its_indentation(indent):
    def text(*items):
        return json.dumps({"capabilities": items}, indent=indent) + "\n"

    before = text({"name": "A", "money": AMOUNT.model_dump()})
    edited = set_capability(before, CapabilitySpec(name="A", risk="high"), "map.json")
    assert set_capability(edited, capability("B"), "map.json") == text(
        {"name": "A", "risk": "high"}, {"name": "B", "tools": ["pay"], "risk": "low"}
    )


def test_a_map_that_does_not_load_is_not_edited():
    with pytest.raises(GreenroomError) as raised:
        set_capability("capabilites:\n", capability())
    assert (
        str(raised.value) == "map.yaml:1: unknown key 'capabilites'; did you mean 'capabilities'?"
    )
