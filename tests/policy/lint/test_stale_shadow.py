import pytest

from tests.policy.lint.linting import rule, warned, warnings_of

CODE = "stale-shadow"


def shadow(**more):
    return rule("bank.pay", mode="shadow", **more)


def test_the_warning_offers_to_enforce_or_remove():
    (warning,) = warnings_of(CODE, shadow(age=45))
    assert warning.message == (
        "r0 (Refuse bank.pay) has been in shadow mode for 45 days, and decides nothing until it "
        "is enforced. If it is no longer wanted: greenroom policy remove r0"
    )
    assert warning.fix == "greenroom policy edit r0 --enforce"


@pytest.mark.parametrize("days, found", [(29.99, []), (30, ["r0"])])
def test_thirty_days_count_from_the_save(days, found):
    assert warned(CODE, shadow(age=days)) == found


def test_an_enforced_rule_and_a_draft_s_new_rule_are_not_stale():
    assert warned(CODE, rule("bank.pay", age=99)) == []
    assert warned(CODE, shadow(), is_draft=True) == []
