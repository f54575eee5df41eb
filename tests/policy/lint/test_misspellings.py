import pytest

from tests.policy.lint.linting import SCHEMAS, linted, rule, takes

USER = ["user"]


def notes_of(*rules, **facts):
    found = linted(*rules, **facts)
    assert found.warnings == []
    return found.notes


@pytest.mark.parametrize("kind", [{"origins": {"payee": USER}}, {"sequence": [{"match": "git.*"}]}])
def test_a_pattern_that_fits_no_function(kind):
    assert notes_of(rule("bank.pya", **kind)) == [
        "r0 (Refuse bank.pya) never applies: no function in the catalog fits its pattern; "
        "did you mean 'bank.pay'?"
    ]
    assert notes_of(rule("bank.pya", **kind), unlisted_sources=["bank"]) == []
    assert notes_of(rule("bank.pya", **kind, plugin="other")) == []
    assert notes_of(rule("bank.pya", **kind, expires="2001-01-01T00:00:00Z")) == []


@pytest.mark.parametrize(
    "written, meant", [("paye", "payee"), ("payee.ibn", "iban"), ("items.prise", "price")]
)
def test_an_origin_s_argument_that_the_schema_lacks(written, meant):
    assert notes_of(rule("bank.pay", origins={written: USER})) == [
        f"r0 (Refuse bank.pay) names '{written}' in `origins`, which is no argument of bank.pay, "
        f"so that origin is never checked; did you mean '{meant}'?"
    ]


def test_an_argument_to_confirm_that_the_schema_lacks():
    assert notes_of(rule("bank.pay", "ask", confirm="amont")) == [
        "r0 (Ask bank.pay) names 'amont' in `confirm`, which is no argument of bank.pay, so a "
        "person types the function's name in its place; did you mean 'amount'?"
    ]
    assert notes_of(rule("bank.*", "ask", confirm="amount")) == []


@pytest.mark.parametrize("name", ["payee", "payee.iban", "items.sku", "note.any", "a.b", "order"])
def test_an_argument_that_some_function_may_take_is_clean(name):
    schemas = SCHEMAS | {"bank.dotted": takes("a.b")}
    assert notes_of(rule("bank.*", origins={name: USER}), schemas=schemas) == []


def test_a_function_without_a_schema_may_take_any_argument():
    assert notes_of(rule("f", origins={"to": USER}), schemas={"f": None}) == []


@pytest.mark.parametrize(
    "step, ending",
    [
        (
            {"match": "bank.get_balanse"},
            "(match: bank.get_balanse); did you mean 'bank.get_balance'?",
        ),
        ({"match": "bank.*", "class": "destructive"}, "(match: bank.*, class: destructive)."),
        ({"level": "secret"}, "(level: secret)."),
    ],
)
def test_a_step_that_fits_no_function(step, ending):
    sequence = rule("git.*", sequence=[{"class": "read"}, step])
    assert notes_of(sequence) == [
        "r0 (Refuse git.*) never applies: no function in the catalog fits step 2 of its sequence "
        + ending
    ]
    assert notes_of(sequence, unlisted_sources=["bank"]) == []


def test_a_level_that_the_policy_lacks():
    labels = {"bank.pay": {"level": "intrenal"}, "bank.refund": {"level": "internal"}}
    assert notes_of(labels=labels) == [
        "The level 'intrenal', which tools.yaml gives bank.pay, is not among the policy's levels, "
        "so it counts as the highest, 'secret'; did you mean 'internal'?"
    ]
