import pytest

from tests.authoring.build.plugins import TOOLS, mistakes, report_of, said
from tests.flows import DOCUMENTED

INPUT = {"required": ["name"], "properties": {"name": {"type": "string"}, "n": {"type": "number"}}}


def calling(function, given):
    return {"input": INPUT, "steps": [{"id": "call", "tool": function, "with": given}]}


@pytest.mark.parametrize(
    ("function", "given"),
    [
        ("shop.get_order", {"id": "${input.n}"}),
        ("shop.get_order", {"id": 2.0}),
        ("shop.list_orders", {"status": "${input.name}", "cursor": "after ${input.n}"}),
        ("shop.list_orders", "${input.n > 1 ? {'limit': 5} : {}}"),
        ("shop.place_order", {"total": 1, "payment": {"iban": "x"}, "tags": {"any": "thing"}}),
        ("shop.place_order", {"total": 1, "parcel": {"kind": "box", "kg": 2}, "lines": []}),
    ],
)
def test_what_may_fit_passes(function, given):
    report = report_of(calling(function, given))
    assert (report.failures, report.not_measured) == ([], [])


@pytest.mark.parametrize(
    ("function", "given", "found"),
    [
        ("get_order", {}, "missing-field 1: shop.get_order needs the field 'id'; add it"),
        ("get_order", {"ID": 1}, "unknown-field 1: shop.get_order has no field 'ID'; did you mean"),
        ("get_order", {"id": "${input.name}"}, "must be a whole number, and is text; convert it"),
        ("get_order", {"id": 1.5}, "wrong-type 1: 'id' of shop.get_order must be a whole number"),
        ("list_orders", {"cursor": 17}, "must be text, and is a whole number; put it in quotes"),
        ("list_orders", {"status": "opne"}, "cannot be 'opne'; did you mean 'open'?"),
        (
            "list_orders",
            {"limit": 500},
            "wrong-value 1: 'limit' of shop.list_orders must be at most",
        ),
        ("list_orders", "${input}", "unknown-field 1: shop.list_orders has no field 'name'"),
        (
            "place_order",
            {"total": 1, "lines": [{"sku": "a"}, {}]},
            "'lines[1]' of shop.place_order",
        ),
        ("place_order", {"total": 1, "lines": "${[1].map(n, {'sku': n})}"}, "'lines[0].sku' of"),
        ("place_order", {"total": 1, "parent": {"totl": 2}}, "'totl'; did you mean 'total'?"),
        ("place_order", {"total": 1, "payment": {"crd": "x"}}, "'crd'; did you mean 'card'?"),
        (
            "place_order",
            {"total": 1, "tags": {"a": 1}},
            "'tags.a' of shop.place_order must be text",
        ),
        ("get_ordr", {"id": 1}, "operation:unknown 1: no source has 'shop.get_ordr'; did you mean"),
        ("*", {}, "operation:unknown 1: no source has 'shop.*'"),
    ],
)
def test_what_cannot_fit_is_one_mistake(function, given, found):
    (only,) = mistakes(calling(f"shop.{function}", given))
    assert found in only


def test_only_a_read_may_be_given_a_cursor_that_starts_as_null():
    paging = DOCUMENTED["flows/all_orders.yaml"]
    assert mistakes(paging) == []
    changing = {"tools.yaml": TOOLS + "functions: {shop.list_orders: {class: write}}"}
    assert mistakes(paging, changing) == [
        "request:wrong-type 11: in the first round, 'cursor' of shop.list_orders must be text, "
        "and is null; give it a value, or leave it out"
    ]
    (required,) = mistakes(calling("shop.get_order", {"id": None}))
    assert "and is null" in required


def test_a_tagged_choice_is_held_to_the_form_that_its_tag_names():
    cat = {"properties": {"kind": {"const": "cat"}}}
    dog = {"required": ["bark"], "properties": {"kind": {"const": "dog"}, "bark": {}}}
    child = {"input": {"oneOf": [cat, dog]}, "steps": [{"id": "a", "wait": "1s"}]}
    flow = {"steps": [{"id": "a", "flow": "child", "with": {"kind": "dog"}}]}
    assert mistakes(flow, {"flows/child.yaml": child}) == [
        "request:missing-field 1: the input of child needs the field 'bark'; add it"
    ]


@pytest.mark.parametrize("text", ["input.name", "$input.name", "after {{ input.name }}"])
def test_a_path_that_lacks_its_braces_is_pointed_out(text):
    assert said(report_of(calling("shop.list_orders", {"cursor": text})).warnings) == [
        "bare-path 1: input.name is only text here; write ${input.name} for its value"
    ]
    assert report_of(calling("shop.list_orders", {"cursor": "input.csv"})).warnings == []


def test_a_child_is_given_its_input_and_a_flow_gives_its_output():
    child = {"input": INPUT, "steps": [{"id": "a", "wait": "1s"}]}
    flow = """
    output: {required: [total], properties: {total: {type: number}, note: {type: string}}}
    steps:
      - {id: fine, flow: child, with: {name: a, unlisted: 1}}
      - {id: bare, flow: child}
      - {id: typed, agent: helper, with: {name: 1}}
      - {id: early, if: "1 > 2", return: {total: none}}
    result:
      total: 1
      notes: a
    """
    files = {"flows/child.yaml": child, "agents/helper.yaml": {"model": "a:b", "input": INPUT}}
    assert [line.partition(";")[0] for line in mistakes(flow, files)] == [
        "request:missing-field 4: the input of child needs the field 'name'",
        "request:wrong-type 5: 'name' of the input of helper must be text, and is a whole number",
        "output:mismatch 6: 'total' of the answer must be a number, and is text",
        "output:mismatch 9: the answer has no field 'notes'",
    ]


def test_returns_that_cover_every_case_leave_no_answer_at_the_end():
    steps = [{"id": f"s{n}", "if": f"input == {n}", "return": "text"} for n in (0, 1)]
    assert mistakes({"output": {"type": "string"}, "steps": steps}) == []
    assert mistakes({"output": {"type": "string"}, "steps": [{"id": "a", "wait": "1s"}]})


PYTHON = """
from dataclasses import dataclass
from typing import Annotated, Literal, Optional, TypedDict
from somewhere import Thing, wrapping

raise SystemExit("never imported")

class Line(TypedDict):
    sku: str
    inner: "list[Line]"

@dataclass(frozen=True)
class Receipt:
    lines: list[Line]
    paid: bool = False

async def pay(sum: Annotated[float, "Euros"], how: Literal["card", "cash"] = "card", *,
              note: Optional[str], thing: Thing = None) -> Receipt | None: ...

def loose(a, **others): ...

@wrapping
def wrapped(a: int) -> int: ...

def _hidden(): ...
"""


def test_python_is_read_and_never_imported():
    flow = """
    steps:
      - {id: a, tool: py.pay, with: {sum: 1, note: null, thing: [1]}}
      - {id: b, tool: py.pay, with: {sum: "1", how: cheque}}
      - {id: c, tool: py.loose, with: {a: 1, b: 2}}
      - {id: d, tool: py.wrapped, with: {b: 2}}
      - {id: e, tool: py._hidden}
      - {id: f, tool: py.wrapping}
    result: ${steps.a.lines[0].inner[0].skuu}
    """
    files = {"tools.yaml": "sources: {py: {python: ./py.py}}", "py.py": PYTHON}
    report = report_of(flow, files)
    assert [(one.code, one.place.line) for one in report.failures] == [
        ("operation:unknown", 6),
        ("operation:unknown", 7),
        ("request:wrong-type", 3),
        ("request:wrong-value", 3),
        ("request:missing-field", 3),
        ("expression:unknown-field", 8),
    ]
    assert said(report.not_measured) == ["not-measured 5: no schema says what py.wrapped takes"]


@pytest.mark.parametrize(
    "code",
    [
        "from other import made\n__all__ = ['made']",
        "__all__ = []\n__all__.append('made')",
        "globals()['made'] = lambda: 1",
        "made = lambda: 1",
        "if True:\n    def made(a): ...\nelse:\n    def made(): ...",
    ],
)
def test_python_that_makes_its_functions_as_it_runs_is_not_measured(code):
    files = {"tools.yaml": "sources: {py: {python: py.py}}", "py.py": code}
    report = report_of(calling("py.made", {}), files)
    assert (report.failures, bool(report.not_measured)) == ([], True)


def test_an_mcp_tool_is_held_to_its_listing_and_not_measured_without_one():
    tool = {"name": "find", "inputSchema": INPUT, "outputSchema": {"properties": {"hits": {}}}}
    flow = calling("wiki.find", {"name": "a", "m": 1}) | {"result": "${steps.call.hit}"}
    listed = {"tools.yaml": "sources: {wiki: {listing: wiki.json}}", "wiki.json": [tool]}
    assert report_of(flow, listed).failure_codes == [
        "request:unknown-field",
        "expression:unknown-field",
    ]
    report = report_of(flow, {"tools.yaml": "sources: {wiki: {mcp: {command: [wiki]}}}"})
    assert [one.outcome for one in report.checks[:3]] == ["not_measured"] * 3


def test_credentials_are_bound_by_the_names_that_the_document_has():
    order, ping = calling("shop.get_order", {"id": 1}), calling("shop.ping", {})
    assert mistakes(order, {"tools.yaml": TOOLS.replace("key:", "keys:")}) == [
        "credential:unbound 1: the source 'shop' needs the credential 'key'; in tools.yaml, give "
        "the source `credentials: {key: VARIABLE}`",
        "credential:undeclared tools.yaml:2: the document of shop has no security scheme or "
        "parameter 'keys'; did you mean 'key'?",
    ]
    by_header = TOOLS.replace("credentials: {key", "headers: {X-Key")
    assert mistakes(order, {"tools.yaml": by_header}) == []
    assert mistakes(ping, {"tools.yaml": TOOLS.replace("key: SHOP_KEY", "")}) == []


def test_the_flows_of_the_docs_build():
    code = """
def get_order(order_id: str) -> dict: ...
def get_customer(order_id: str): ...
def send_refund(order_id: str, amount: float) -> dict[str, float]: ...
def list_orders(cursor: str | None): ...
"""
    files = {"tools.yaml": "sources: {shop: {python: shop.py}}", "shop.py": code} | DOCUMENTED
    assert len(DOCUMENTED) > 5
    for text in DOCUMENTED.values():
        assert mistakes(text, files) == []
