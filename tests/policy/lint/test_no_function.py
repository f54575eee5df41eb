import pytest

from tests.policy.lint.linting import SCHEMAS, fix_of, rule, warned, warnings_of


@pytest.mark.parametrize(
    "written, meant",
    [
        ("git.craete_issue", "git.create_issue"),
        ("git.create_isue", "git.create_issue"),
        ("bank.payy", "bank.pay"),
        ("Bank.Pay", "bank.pay"),
        ("git.createIssue", "git.create_issue"),
        ("balance", "bank.get_balance"),
        ("mcp__git__create_issue", "git.create_issue"),
        ("refund", "bank.refund"),
        ("refnud", "bank.refund"),
        ("create_*", "git.create_*"),
        ("bnak.*", "bank.*"),
        ("BANK.*", "bank.*"),
        ("git.craete_*", "git.create_*"),
        ("git__*", "git.*"),
        ("bank.*_BALANCE", "bank.*_balance"),
    ],
)
def test_the_fix_sets_the_name_that_was_meant(written, meant):
    assert fix_of("no-function", rule(written)) == ["edit", "r0", "--match", meant]


def test_an_alias_is_explained():
    (warning,) = warnings_of("no-function", rule("balance"))
    assert warning.message == (
        "r0 (Refuse balance) never decides a call: no function in the catalog fits its pattern. "
        "It is another spelling of bank.get_balance, and rules match only the catalog's name"
    )


@pytest.mark.parametrize("written", ["git.delete_issue", "mail.*", "bank.pay2"])
def test_another_word_is_never_taken_for_a_slip(written):
    assert fix_of("no-function", rule(written, "allow")) == ["remove", "r0"]


def test_between_two_names_the_admin_chooses():
    (warning,) = warnings_of("no-function", rule("pay"), schemas=SCHEMAS | {"git.pay": None})
    assert "Nearest are bank.pay and git.pay" in warning.message
    assert warning.fix == "greenroom policy remove r0"


@pytest.mark.parametrize("name", ["send*", "send\n", "send\u200b", "send "])
def test_a_trace_s_odd_name_is_not_offered_as_a_pattern(name):
    assert fix_of("no-function", rule("send"), schemas={name: None}) == ["remove", "r0"]


def test_a_name_that_starts_with_a_dash_is_joined_to_its_option():
    assert fix_of("no-function", rule("send"), schemas={"-send": None})[2:] == ["--match=-send"]


def test_functions_of_another_kind():
    assert fix_of("no-function", rule("bank.*", kinds=["mcp"])) == [
        *("edit", "r0", "--kind", "openapi")
    ]
    assert fix_of("no-function", rule("x", kinds=["mcp"]), schemas={"x": None}) == ["remove", "r0"]
    assert warned("no-function", rule("bank.*", kinds=["mcp", "openapi"])) == []


@pytest.mark.parametrize("pattern", ["greenroom.x", "green*", "*.nothing", "crm.find", "c*d"])
def test_what_may_match_an_unlisted_function_is_left_alone(pattern):
    assert warned("no-function", rule(pattern), unlisted_sources=["crm"]) == []


def test_an_unlisted_source_excuses_only_its_own_names():
    assert warned("no-function", rule("crmx.*"), unlisted_sources=["crm"]) == ["r0"]
