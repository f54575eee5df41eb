import pytest

from greenroom.policy.lint.facts import Seen
from tests.policy.lint.linting import SCHEMAS, fix_of, rule, takes, warned, warnings_of

CODE = "unknown-argument"


def mended(match, when, action="deny", **facts):
    """The fix's condition, which must itself be clean."""
    *command, condition = fix_of(CODE, rule(match, action, when), **facts)
    assert command == ["edit", "r0", "--when"]
    assert warned(CODE, rule(match, action, condition), **facts) == []
    return condition


def test_the_warning_says_what_the_function_takes_and_what_happens():
    (warning,) = warnings_of(CODE, rule("bank.refund", "deny", "args.ammount > 100"))
    assert warning.message == (
        "r0 (Refuse bank.refund) reads args.ammount, which bank.refund does not take (it takes "
        "amount and order). Where it is missing, the condition errors, and the rule refuses the "
        "call whatever its values. Write it with args.amount for args.ammount. "
        "To see the schema: greenroom catalog bank.refund"
    )


@pytest.mark.parametrize(
    "written",
    [
        "args.ammount > 100",
        "args['ammount']  >  100 // large",
        "has(args.ammount) && args.ammount > 100",
        "'ammount' in args",
        "mcp.tool.arguments.ammount > 1 || mcp['tool'].arguments['ammount'] < 0",
        "args.note == 'é😀' && (args.ammount) > 1",
        "args.items.exists(i, args.ammount > 1)",
    ],
)
def test_every_spelling_of_a_read_is_corrected_in_place(written):
    assert mended("bank.pay", written) == written.replace("ammount", "amount")


@pytest.mark.parametrize(
    "written, corrected",
    [
        ("args.ammount > 1 && args.note == 'ammount'", "args.amount > 1 && args.note == 'ammount'"),
        ("args.Amount > 1", "args.amount > 1"),
        ("args.payee.ibna == 'x'", "args.payee.iban == 'x'"),
        ("args.paye.ibna == 'x'", "args.payee.iban == 'x'"),
        ("args.items.exists(i, i.prise == '5')", "args.items.exists(i, i.price == '5')"),
        ("args.items[0].prise == '5'", "args.items[0].price == '5'"),
    ],
)
def test_slips_at_any_depth(written, corrected):
    assert mended("bank.pay", written) == corrected


def test_a_longer_form_of_a_name_is_near_and_another_unit_is_not():
    assert mended("git.create_issue", "args.repository == 'a'") == "args.repo == 'a'"
    assert fix_of(CODE, rule("bank.pay", "deny", "args.amount_cents > 1"))[-1].startswith("<")


def test_a_name_that_is_no_word_is_written_as_a_key():
    schemas = {"f": takes("dry-run")}
    written = "has(args.dry_run) && args.dry_run"
    assert mended("f", written, schemas=schemas) == "('dry-run' in args) && args['dry-run']"


@pytest.mark.parametrize(
    "written, corrected",
    [
        ("args.title == 'x'", "has(args.title) && args.title == 'x'"),
        ("args.titel == 'x'", "has(args.title) && args.title == 'x'"),
        ("!args.title.contains('x')", "has(args.title) && !args.title.contains('x')"),
        (
            "args.title > 'a' && args.title < 'c'",
            "has(args.title) && args.title > 'a' && args.title < 'c'",
        ),
        (
            "args.title == 'x' || args.branch == 'y'",
            "(has(args.title) && args.title == 'x') || (has(args.branch) && args.branch == 'y')",
        ),
        (
            "!(args.repo == 'a' && args.title == 'x')",
            "!(args.repo == 'a' && (!has(args.title) || args.title == 'x'))",
        ),
        (
            "args.title == 'x' ? true : job.tainted",
            "has(args.title) && (args.title == 'x' ? true : job.tainted)",
        ),
    ],
)
def test_what_only_some_functions_take_gets_a_guard(written, corrected):
    assert mended("git.create_*", written) == corrected


@pytest.mark.parametrize(
    "when",
    [
        "has(args.title)",
        "has(args.title) && args.title.startsWith('x')",
        "args.title.startsWith('x') && has(args.title)",
        "has(args.title) ? args.title == 'x' : false",
        "!has(args.title) ? false : args.title == 'x'",
        "!has(args.title) || args.title == 'x'",
        "has(args.title) == false || args.title == 'x'",
        "'title' in args && args.repo == 'r' && mcp.tool.arguments['title'] == 'x'",
        "has(args.title) && args.body == 'x'",
        "(has(args.title) ? true : false) && args.title == 'x'",
        "mcp.tool.name == 'create_issue' && args.title == 'x'",
        "args.repo == 'args.nothing'",
        "args[caller.agent] == 1 && size(args) == 2",
        "job.taint.exists(args, args == 'x')",
        "[{'a': 1}].exists(args, args.a == 1)",
    ],
)
def test_what_never_errors_for_a_missing_argument_is_clean(when):
    assert warned(CODE, rule("git.create_*", "deny", when)) == []


@pytest.mark.parametrize(
    "when",
    [
        "has(args.title) || args.title == 'x'",
        "!has(args.title) && args.title == 'x'",
        "has(args.title) ? false : args.title == 'x'",
        "(has(args.title) || has(args.repo)) && args.title == 'x'",
        "has(args.repo) && args.title == 'x'",
    ],
)
def test_a_test_on_the_wrong_side_guards_nothing(when):
    assert warned(CODE, rule("git.create_*", "deny", when)) == ["r0"]


def test_functions_that_never_come_to_the_read_do_not_count():
    assert (
        warned(CODE, rule("git.*", "deny", "tool.class == 'destructive' && args.path == 1")) == []
    )
    assert warned(CODE, rule("git.*_branch"), rule("git.create_*", "deny", "args.title == 1")) == []


def test_a_test_is_clean_while_an_unknown_function_may_take_the_argument():
    guarded = rule("bank.*", "deny", "has(args.ammount)")
    assert warned(CODE, guarded) == ["r0"]
    assert warned(CODE, guarded, schemas=SCHEMAS | {"bank.open": None}) == []
    assert warned(CODE, guarded, unlisted_sources=["bank"]) == []


@pytest.mark.parametrize(
    "schema",
    [
        None,
        True,
        {"type": "object"},
        {"properties": ["a"]},
        takes("a") | {"required": ["other"]},
        takes("a") | {"additionalProperties": True},
        takes("a") | {"additionalProperties": {}},
        takes("a") | {"patternProperties": {"^o": {}}},
        *(takes("a") | {key: [{}]} for key in ("anyOf", "oneOf", "allOf")),
        takes("a") | {"$ref": "#/$defs/more"},
    ],
)
def test_a_schema_that_may_take_more_is_not_judged(schema):
    assert warned(CODE, rule("f", "deny", "args.other == 1"), schemas={"f": schema}) == []


@pytest.mark.parametrize("schema", [takes(), takes("a"), {"additionalProperties": False}])
def test_a_schema_that_lists_its_arguments_is_closed(schema):
    assert warned(CODE, rule("f", "deny", "args.other == 1"), schemas={"f": schema}) == ["r0"]


@pytest.mark.parametrize("inner", [{}, takes(), takes("a") | {"additionalProperties": True}])
def test_an_open_object_inside_is_not_judged(inner):
    assert warned(CODE, rule("f", "deny", "args.o.b == 1"), schemas={"f": takes(o=inner)}) == []


@pytest.mark.parametrize(
    "action, when",
    [
        ("allow", "args.colour == 'red' && args.amount < 5"),
        ("allow", "has(args.colour)"),
        ("deny", "has(args.colour) && args.colour == 'red'"),
    ],
)
def test_without_a_near_name_a_rule_that_never_applies_is_removed(action, when):
    assert fix_of(CODE, rule("bank.pay", action, when)) == ["remove", "r0"]


@pytest.mark.parametrize(
    "one",
    [
        rule("bank.pay", "deny", "args.colour == 'red'"),
        rule("bank.pay", "ask", "!has(args.colour)"),
        rule("bank.pay", "deny", "args.colour == 'red' || args.amount > 5"),
        rule("bank.pay", "ask", "has(args.colour)", deciders=["admins"]),
    ],
)
def test_a_rule_that_still_acts_is_never_removed(one):
    assert fix_of(CODE, one)[2:] == [
        "--when",
        "<the condition, with the right argument for args.colour>",
    ]


@pytest.mark.parametrize(
    ("action", "when"),
    [
        ("allow", "args.colour == 'red' || args.amount < 5"),
        ("allow", "args.amount < 5 || (args.colour == 'red' && args.amount < 50)"),
        ("deny", "has(args.colour) && args.colour == 'red' || args.ammount < 5"),
    ],
)
def test_an_alternative_that_is_never_true_is_dropped(action, when):
    assert mended("bank.pay", when, action) == "args.amount < 5"
    (warning,) = warnings_of(CODE, rule("bank.pay", action, when))
    assert "or drop the alternative that is never true" in warning.message


@pytest.mark.parametrize(
    ("when", "guarded"),
    [
        ("args.items.exists(i, i.price > 5)", "args.items.exists(i, has(i.price) && i.price > 5)"),
        ("!args.items.all(i, i.price < 5)", "!args.items.all(i, (!has(i.price) || i.price < 5))"),
    ],
)
def test_a_field_that_only_some_lists_have_is_tested_on_the_item(when, guarded):
    lists = {"shop.buy": takes("price"), "shop.wish": takes("title")}
    schemas = {name: takes(items={"type": "array", "items": one}) for name, one in lists.items()}
    assert mended("shop.*", when, schemas=schemas) == guarded


@pytest.mark.parametrize("unseen", ["\n", "\t", "\x1b", "\u202e", "\u200b", "\ufe0f"])
def test_a_character_that_cannot_be_seen_is_never_copied(unseen):
    when = f"args.ammount > 1 && args.note == '''{unseen}'''"
    assert fix_of(CODE, rule("bank.pay", "deny", when))[-1] == (
        "<the condition, with args.amount for args.ammount>"
    )


def test_a_schema_s_control_characters_are_shown_as_escapes():
    schemas = {"f": takes("\x1b[2J")}
    (warning,) = warnings_of(CODE, rule("f", "deny", "args.b == 1"), schemas=schemas)
    assert r"(it takes \x1b[2J)" in warning.message


def test_a_correction_past_the_limit_is_only_described():
    def of_size(size):
        return f"args.amout > 1 && args.note == '{'x' * (size - 33)}'"

    assert len(mended("bank.pay", of_size(1023))) == 1024
    assert fix_of(CODE, rule("bank.pay", "deny", of_size(1024)))[-1].startswith("<the condition")


@pytest.mark.parametrize("when", ["args.title == 'x'", "args.titel == 'x'"])
@pytest.mark.parametrize("action, does", [("deny", "refuses"), ("ask", "asks about")])
def test_a_guard_that_loosens_the_rule_is_said_to(when, action, does):
    (warning,) = warnings_of(CODE, rule("git.create_*", action, when))
    assert f"Adding has() loosens the rule: it no longer {does} calls without" in warning.message
    (warning,) = warnings_of(CODE, rule("git.create_*", "allow", when))
    assert "loosens" not in warning.message


def recorded(schemas=None, **names):
    """The facts of functions that were called with these names, and have no schema unless given."""
    return {
        "schemas": dict.fromkeys(names) | (schemas or {}),
        "seen_in_calls": lambda wanted: {f: Seen(names[f].split()) for f in names if f in wanted},
    }


def test_without_a_schema_a_slip_is_judged_from_recorded_calls():
    facts = recorded(pay="amount note", close="account")
    (warning,) = warnings_of(CODE, rule("pay", "deny", "args.ammount > 1"), **facts)
    assert warning.message == (
        "r0 (Refuse pay) reads args.ammount, which none of the latest calls of pay has (judged "
        "from recorded calls, as there is no schema). Where it is missing, the condition errors, "
        "and the rule refuses the call whatever its values. Write it with args.amount for "
        "args.ammount"
    )
    guarded = "has(args.ammount) && args.ammount > 1"
    assert mended("*", guarded, **facts) == "has(args.amount) && args.amount > 1"


@pytest.mark.parametrize(
    "when, facts",
    [
        ("args.colour == 1", recorded(pay="amount")),
        ("args.repository == 1", recorded(pay="repo")),
        ("args.ammount > 1", recorded(pay="")),
        ("args.ammount > 1", recorded(pay="amount ammount")),
        ("args.ammount > 1", recorded(pay="amount", tip="ammount")),
        ("args.ammount > 1", recorded({"tip": takes("ammount")}, pay="amount")),
        ("args.ammount > 1", recorded({"pay": {"additionalProperties": True}}, pay="amount")),
        ("has(args.ammount)", recorded({"never_called": None}, pay="amount")),
        ("args.cost > 1", recorded(pay="host post")),
        ("args.payee.ammount > 1", recorded(pay="payee amount")),
        ("args['dry-run']", recorded(pay="dry_run")),
        ("has(args.items) || has(args.item)", recorded(pay="item")),
    ],
)
def test_recorded_calls_warn_only_of_a_plain_slip(when, facts):
    assert warned(CODE, rule("*", "deny", when), **facts) == []
