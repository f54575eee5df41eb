import pytest
from pydantic import BaseModel

from greenroom.policy.conditions import condition_of
from greenroom.policy.lint.facts import Seen
from tests.policy.lint.linting import fix_of, rule, takes, warned, warnings_of

CODE = "argument-type"
LARGE = rule("f", "ask", "args.n > 100")


@pytest.mark.parametrize(
    "written, corrected",
    [
        ("args.amount > 100", "double(args.amount) > 100"),
        ("99.5 <= args['amount']", "99.5 <= double(args['amount'])"),
        ("args.amount == 120", "double(args.amount) == 120"),
        ("args.amount != 0", "double(args.amount) != 0"),
        ("args.amount in [120, 7.5]", "double(args.amount) in [120, 7.5]"),
        ("args.amount > 10 * 10", "double(args.amount) > 10 * 10"),
        ("args.amount < 9007199254740993", "int(args.amount) < 9007199254740993"),
        (
            "has(args.amount) && args.amount > 1 && args.amount < 500",
            "has(args.amount) && double(args.amount) > 1 && double(args.amount) < 500",
        ),
    ],
)
def test_the_fix_reads_a_number_however_it_is_written(written, corrected):
    assert fix_of(CODE, rule("bank.refund", "ask", written)) == ["edit", "r0", "--when", corrected]
    assert warned(CODE, rule("bank.refund", "ask", corrected)) == []
    run = condition_of(corrected).run
    assert [run({"args": {"amount": one}}) for one in (120, "120")] == [True, True]


def test_the_warning_says_what_happens():
    def said(action, when):
        return warnings_of(CODE, rule("bank.refund", action, when))[0].message

    assert said("allow", "args.amount < 100") == (
        "r0 (Allow bank.refund) tests args.amount as a number, but the schema of bank.refund "
        "allows text. Text cannot be ordered against a number: the condition errors, and the rule "
        "does not allow the call. Write double(args.amount) to read both"
    )
    assert "the rule asks about the call whatever its values" in said("ask", "args.amount > 1")
    assert "Text never equals a number" in said("deny", "args.amount == 1")


@pytest.mark.parametrize(
    "schema, is_warned",
    [
        ({"type": "string"}, True),
        ({"type": ["string", "null"]}, True),
        ({"anyOf": [{"type": "number"}, {"type": "string"}]}, True),
        ({"oneOf": [{"anyOf": [{"enum": ["1", "2"]}]}]}, True),
        ({"anyOf": [{"type": "number"}, {"type": "string", "const": "auto"}]}, False),
        ({"type": "integer"}, False),
        ({"type": 5, "anyOf": 3}, False),
        ({}, False),
    ],
)
def test_what_the_schema_allows(schema, is_warned):
    assert warned(CODE, LARGE, schemas={"f": takes(n=schema)}) == ["r0"] * is_warned


def test_an_item_of_a_list():
    fix = fix_of(CODE, rule("bank.pay", "ask", "args.items.exists(i, i.price > 5)"))
    assert fix[-1] == "args.items.exists(i, double(i.price) > 5)"


def test_recorded_calls_are_asked_once_and_only_for_what_schemas_leave_open():
    asked = []

    def seen_in_calls(wanted):
        asked.append(wanted)
        return {"bank.pay": Seen(as_text=[("amount",)])}

    rules = [
        rule("bank.refund", "ask", "args.amount > 1"),
        rule("bank.*a*", "ask", "has(args.amount) && args.amount > 1"),
        rule("bank.pay", "ask", "args.note > 1"),
    ]
    by_schema, by_calls = warnings_of(CODE, *rules, seen_in_calls=seen_in_calls)
    assert (by_schema.rule, by_calls.rule) == ("r0", "r1")
    assert "recorded calls of bank.pay gave it as text" in by_calls.message
    assert asked == [{"bank.pay": {("amount",), ("note",)}}]


@pytest.mark.parametrize(
    "when",
    [
        "int(args.amount) > 100",
        "size(args.amount) > 3",
        "args.amount == '100'",
        "args.amount == true",
        "args.amount in []",
        "args.amount in [100, '100']",
        "args.amount == 100 || args.amount == '100'",
        "args.amount > args.order",
        "type(args.amount) == string || args.amount > 100",
        "mcp.tool.name == 'pay' && args.amount > 100",
    ],
)
def test_a_condition_that_copes_with_text_is_clean(when):
    assert warned(CODE, rule("bank.*", "ask", when)) == []


def test_a_condition_that_starts_with_a_minus_is_joined_to_its_option():
    fix = fix_of(CODE, rule("bank.refund", "ask", "-5 > args.amount"))
    assert fix[2:] == ["--when=-5 > double(args.amount)"]


class Money(BaseModel):
    value: str
    cents: int


class Refund(BaseModel):
    amount: Money | None = None
    fees: list[Money] = []
    earlier: "Refund | None" = None


@pytest.mark.parametrize(
    "when, is_warned",
    [
        ("args.amount.value > 1", True),
        ("args.fees.exists(f, f.value > 1)", True),
        ("args.earlier.earlier.amount.value > 1", True),
        ("args.amount.cents == '1'", True),
        ("args.amount.cents > 1", False),
        ("args.amount.value == '1'", False),
    ],
)
def test_types_are_followed_into_pydantic_s_nested_models(when, is_warned):
    schemas = {"f": Refund.model_json_schema()}
    assert warned(CODE, rule("f", "ask", when), schemas=schemas) == ["r0"] * is_warned


@pytest.mark.parametrize(
    "schema, is_warned",
    [
        ({"allOf": [{"$ref": "#/$defs/a~1b"}]}, True),
        ({"$ref": "#/$defs/either/anyOf/1"}, True),
        ({"allOf": [{"$ref": "#/$defs/either"}, {"type": "number"}]}, False),
        ({"$ref": "#/properties/n"}, False),
        ({"$ref": "#/$defs/none"}, False),
        ({"$ref": "other.json#/$defs/a~1b"}, False),
    ],
)
def test_local_references_are_followed(schema, is_warned):
    text = {"type": "string"}
    root = takes(n=schema) | {
        "$defs": {"a/b": text, "either": {"anyOf": [{"type": "number"}, text]}}
    }
    assert warned(CODE, LARGE, schemas={"f": root}) == ["r0"] * is_warned


def test_a_long_chain_of_forking_references_ends():
    chain = {str(n): {"anyOf": [{"$ref": f"#/$defs/{n + 1}"} for _ in "ab"]} for n in range(2000)}
    assert warned(CODE, LARGE, schemas={"f": {"$ref": "#/$defs/0", "$defs": chain}}) == []


@pytest.mark.parametrize(
    "written, corrected",
    [
        ("args.amount == '100'", "args.amount == 100"),
        ('args.amount > "-9.50"', "args.amount > -9.50"),
        ("args.amount in ['100', '7.5']", "args.amount in [100, 7.5]"),
        (
            "args.amount != '1' && args.items[0].price > 1",
            "args.amount != 1 && double(args.items[0].price) > 1",
        ),
    ],
)
def test_a_number_in_quotes_loses_them(written, corrected):
    assert fix_of(CODE, rule("bank.pay", "ask", written)) == ["edit", "r0", "--when", corrected]
    assert warned(CODE, rule("bank.pay", "ask", corrected)) == []


def test_the_warning_of_quotes_says_what_happens():
    (warning,) = warnings_of(CODE, rule("bank.pay", "deny", "args.amount == '100'"))
    assert warning.message == (
        "r0 (Refuse bank.pay) tests args.amount as text, but the schema of bank.pay says a number. "
        "Text never equals a number, and no error says so: '5' == 5 is false. "
        "Write 100 without quotes"
    )


@pytest.mark.parametrize(
    "when, facts",
    [
        ("args.amount == 'all'", {}),
        ("args.amount == '007'", {}),
        ("args.amount in [100, '100']", {}),
        ("args.amount == 100 || args.amount == '100'", {}),
        ("string(args.amount) == '100'", {}),
        ("args.note == '100'", {}),
        ("args.amount == '100'", {"unlisted_sources": ["bank"]}),
        ("args.amount == '1'", {"seen_in_calls": lambda _: {"bank.pay": Seen((), [("amount",)])}}),
    ],
)
def test_quotes_that_may_be_needed_are_clean(when, facts):
    assert warned(CODE, rule("bank.pay", "deny", when), **facts) == []
