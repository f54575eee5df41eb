import json
import random

import pytest

from greenroom import cel
from tests.authoring.build.plugins import mistakes, report_of, said

ORDER = {"id": "order", "tool": "shop.get_order", "with": {"id": 1}}
FIELD, TYPE = "expression:unknown-field 1: ", "expression:wrong-type 1: "


def reading(expression):
    return {"steps": [ORDER], "result": f"${{{expression}}}"}


@pytest.mark.parametrize(
    "expression",
    [
        "steps.order.id + 1",
        "steps.order['total'] * 2.0 > 5 || steps.order.total * 2 > 5",
        "steps.order.parent.parent.parent.lines[0].sku.lowerAscii()",
        "steps.order.tags.anything + steps.order.tags[steps.order.status]",
        "steps.order.tags.map(name, name)",
        "has(steps.order.payment.card) ? steps.order.payment.card : steps.order.payment.iban",
        "steps.order.lines.filter(one, one.count > 1).map(one, {'s': one.sku})[0].s",
        "steps.order.lines.map(steps, steps.sku).join(',')",
        "steps.order.status in ['open'] && steps.order.status != 'shipped'",
        "steps.order.status == null || type(steps.order.total) == double",
        "string(timestamp(steps.order.lines[0].sku) + duration('1h'))",
    ],
)
def test_what_can_work_passes(expression):
    report = report_of(reading(expression))
    assert (report.failures, report.warnings, report.not_measured) == ([], [], [])


@pytest.mark.parametrize(
    ("expression", "found"),
    [
        ("steps.order.totl", FIELD + "steps.order has no field 'totl'; did you mean 'total'?"),
        ("has(steps.order.ID)", FIELD + "steps.order has no field 'ID'; did you mean 'id'?"),
        (
            "steps.order.parent.lines.exists(one, one.skew == '')",
            FIELD + "one has no field 'skew'; its fields are sku, count",
        ),
        (
            "steps.order.payment.ibn.length",
            FIELD + "steps.order.payment has no field 'ibn'; did you mean 'iban'?",
        ),
        (
            "steps.order.lines.sku",
            TYPE + "steps.order.lines is a list, so it has no field 'sku'; "
            "write steps.order.lines[0].sku, or steps.order.lines.map(one, one.sku)",
        ),
        ("steps.order[0]", TYPE + "steps.order[…] needs a list, not an object"),
        (
            "'#' + steps.order.id",
            TYPE + "cannot apply '+' to string and int, in '#' + steps.order.id; "
            "convert one side with string() or double()",
        ),
        (
            "steps.order.tags.size_of > 1",
            TYPE + "cannot order string against int, in steps.order.tags.size_of > 1",
        ),
        (
            "steps.order.status == 'shiped'",
            TYPE + "steps.order.status is never 'shiped'; did you mean 'shipped'?",
        ),
        (
            "steps.order.status in ['shipped', 'opn']",
            TYPE + "steps.order.status is never 'opn'; did you mean 'open'?",
        ),
        (
            "'opn' in [steps.order.status]",
            TYPE + "[steps.order.status] never holds 'opn'; did you mean 'open'?",
        ),
    ],
)
def test_what_cannot_is_one_mistake_with_its_fix(expression, found):
    assert mistakes(reading(expression)) == [found]


@pytest.mark.parametrize(
    ("expression", "codes"),
    [
        ("steps.order.status != 'archived'", ["unlisted-value"]),
        ("input.least", ["optional-input"]),
        ("has(input.least) ? input.least : input.most", []),
    ],
)
def test_what_may_well_be_a_mistake_is_a_warning(expression, codes):
    numbers = {"least": {"type": "number"}, "most": {"type": "number"}}
    schema = {"type": "object", "required": ["most"], "properties": numbers}
    report = report_of(reading(expression) | {"input": schema})
    assert (report.failures, [one.code for one in report.warnings]) == ([], codes)


@pytest.mark.parametrize(
    ("expression", "why"),
    [
        ("input.name", "input.name: the `input` schema of it is missing"),
        ("steps.order.extra.size", "steps.order.extra.size: shop.get_order leaves that part open"),
        ("steps.order.parcel.kg", "steps.order.parcel.kg: shop.get_order leaves that part open"),
        (
            "dyn(steps.order).secret_sauce",
            "dyn(steps.order).secret_sauce: it is read through dyn()",
        ),
        (
            "has(steps.order.gift) && steps.order.gift.wrapped",
            "steps.order.gift: no schema lists 'gift', which the flow tests for",
        ),
    ],
)
def test_what_no_schema_tells_is_not_measured_and_never_passed(expression, why):
    report = report_of(reading(expression))
    assert (report.passed, said(report.not_measured)) == (True, [f"not-measured 1: {why}"])
    assert {one.name: one.outcome for one in report.checks}["expressions"] == "not_measured"


def test_a_slip_in_an_open_object_is_a_warning():
    report = report_of(reading("steps.order.extra.color"))
    assert (report.passed, [one.fix for one in report.warnings]) == (
        True,
        ["did you mean 'colour'?"],
    )


def test_a_value_is_what_the_call_gives_at_run_time():
    flow = """
    steps:
      - {id: gone, tool: shop.drop_order, with: {id: 1}}
      - {id: notes, tool: shop.notes}
      - {id: page, tool: shop.list_orders}
      - {id: ping, tool: shop.ping}
    result:
      - ${steps.gone.id}
      - ${steps.notes.text}
      - ${steps.page.fault}
      - ${steps.ping.alive}
    """
    report = report_of(flow)
    assert [(one.place.line, one.message) for one in report.failures] == [
        (7, "steps.gone is null, so it has no field 'id'"),
        (8, "steps.notes is text, so it has no field 'text'"),
        (9, "steps.page has no field 'fault'"),
    ]
    assert said(report.not_measured) == [
        "not-measured 10: steps.ping.alive: shop.ping has no schema of its result"
    ]


EVERY_WAY = """
input: {properties: {ids: {type: array, items: {type: integer}}}}
steps:
  - id: pages
    loop: {cursor: "", orders: [], older: null}
    max_rounds: 5
    steps:
      - {id: page, tool: shop.list_orders, with: {cursor: "${cursor}"}}
    next:
      cursor: ${steps.page.<next_cursor>}
      orders: ${orders + steps.page.orders}
      older: "${size(orders) > 0 ? orders[0] : older}"
    until: cursor == null
  - id: each
    for_each: ${steps.pages.<orders>}
    steps:
      - id: both
        parallel:
          - {id: judged, agent: judge, with: "${item.<status>}"}
          - {id: child, flow: child}
    result: {score: "${steps.both.judged.<score>}", sum: "${steps.child.found.<total>}"}
  - id: chosen
    switch:
      - if: size(input.<ids>) > 0
        then: [{id: asked, question: Who, schema: {properties: {name: {type: string}}}}]
    else: [{id: ran, command: [date]}]
    on_error: [{id: failed, value: {reason: "${error.message}"}}]
  - {id: review, approval: Fine}
result:
  - ${steps.each.map(one, one.<score>)}
  - ${steps.pages.older.<lines>}
  - ${[steps.chosen.<name>, steps.chosen.<stdout>, steps.chosen.<reason>]}
  - ${steps.review.<approved>}
"""
BESIDE = {
    "agents/judge.yaml": "model: a:b\noutput: {properties: {score: {type: number}}}",
    "flows/child.yaml": {"steps": [ORDER], "result": {"found": "${steps.order}"}},
}


def test_a_slip_is_found_through_every_kind_of_step():
    def unmarked(text):
        return text.replace("<", "").replace("> 0", "GT").replace(">", "").replace("GT", "> 0")

    report = report_of(unmarked(EVERY_WAY), BESIDE)
    assert (report.failures, report.not_measured) == ([], [])
    marks = [at for at, letter in enumerate(EVERY_WAY) if letter == "<"]
    assert len(marks) == 12
    for at in marks:
        name = EVERY_WAY[at + 1 :].partition(">")[0]
        (found,) = report_of(unmarked(f"{EVERY_WAY[:at]}x{EVERY_WAY[at:]}"), BESIDE).failures
        line = EVERY_WAY.count("\n", 0, at)
        assert (found.place.line, found.fix) == (line, f"did you mean {name!r}?")


def test_a_condition_and_a_for_each_need_their_types():
    steps = [ORDER, {"id": "a", "if": "steps.order.total", "wait": "1s"}]
    steps.append({"id": "b", "for_each": "${steps.order}", "steps": [{"id": "c", "wait": "1s"}]})
    assert mistakes({"steps": steps}) == [
        TYPE + "`if` needs true or false, not a number",
        TYPE + "`for_each` needs a list, not an object",
    ]


def test_values_that_grow_without_end_are_given_up_on():
    doubling = [
        {"id": f"s{n + 1}", "value": [f"${{steps.s{n}}}", {"a": f"${{steps.s{n}}}"}]}
        for n in range(60)
    ]
    steps = [{"id": "leaf", "wait": "1s"}]
    for n in range(8):
        nesting = {"loop": {"tree": {}}, "next": {"tree": {"in": "${tree}"}}, "until": "index > 2"}
        steps = [{"id": f"l{n}", **nesting, "max_rounds": 9, "steps": steps}]
    flow = {
        "steps": [{"id": "s0", "value": 1}, *doubling, *steps, {"id": "again", "flow": "it"}],
        "result": ["${steps.l7.tree.a.b}", "${steps.again.b}"],
    }
    report = report_of(flow)
    assert (report.failures, len(report.not_measured)) == ([], 2)


def _value(chance, depth):
    if depth == 0 or chance.random() < 0.3:
        return chance.choice([1, 2.5, "a", True, None, 0])
    if chance.random() < 0.4:
        return [_value(chance, depth - 1) for _ in range(chance.randint(1, 2))]
    return {name: _value(chance, depth - 1) for name in chance.sample("abc", 2)}


def _schema(value):
    if isinstance(value, dict):
        return {"properties": {name: _schema(one) for name, one in value.items()}}
    if isinstance(value, list):
        return {"items": {"anyOf": list(map(_schema, value))}}
    kinds = {int: "integer", float: "number", str: "string", bool: "boolean"}
    return {"type": kinds.get(type(value), "null")}


def _expression(chance, depth):
    forms = ["@.a", "@.b", "@['c']", "@[0]", "(@ + @)", "size(@)", "[@, @]", "{'a': @}"]
    forms += ["@.map(v, v)", "@.map(v, v.a)", "(@ > @)", "string(@)", "('a' in @)", "@[@]"]
    if depth == 0:
        return chance.choice(["input", "input", "input.a", "input.b", "1", "'a'"])
    first, *rest = chance.choice(forms).split("@")
    return first + "".join(_expression(chance, chance.randrange(depth)) + part for part in rest)


def test_no_expression_that_works_on_some_input_is_called_a_mistake():
    chance, worked = random.Random(11), 0
    for _ in range(25):
        given = {name: _value(chance, 2) for name in "abc"}
        working = []
        for source in {_expression(chance, 3): 0 for _ in range(150)}:
            tree = cel.parse(source)
            try:
                cel.check(tree, {"input": cel.DYN})
                cel.compile_tree(tree)({"input": given})
            except (cel.CelError, cel.CelSourceError):
                continue
            working.append(f"${{{source}}}")
        worked += len(working)
        flow = {"input": _schema(given), "steps": [{"id": "all", "value": working}]}
        assert mistakes(flow) == [], json.dumps(given)
    assert worked > 500
