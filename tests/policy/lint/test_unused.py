import pytest

from greenroom.core.durations import DAY
from tests.policy.lint.linting import NOW, linted, rule, warned, warnings_of

CODE = "unused"


def old(match, action="allow", when=None, **more):
    return rule(match, action, when, age=90, **more)


def called(*names):
    return {"called_since": lambda since: names}


def test_an_old_rule_without_calls_can_go():
    (warning,) = warnings_of(CODE, old("bank.*"), **called("git.create_issue"))
    assert warning.message == (
        "r0 (Allow bank.*) had no call of a function that it could decide in the last 90 days. "
        "Removing it loosens nothing; keep it if such calls are only rare"
    )
    assert warning.fix == "greenroom policy remove r0"


@pytest.mark.parametrize(
    "match, name", [("bank.*", "bank.pay"), ("bank.*", "balance"), ("greenroom.*", "greenroom.ask")]
)
def test_one_call_under_any_spelling_is_a_use(match, name):
    assert warned(CODE, old(match, when="caller.agent == 'nobody'"), **called(name)) == []


def test_an_earlier_rule_takes_the_calls_that_it_always_decides():
    calls = called("bank.pay")
    assert warned(CODE, rule("bank.pay"), old("bank.*"), **calls) == ["r1"]
    assert warned(CODE, rule("bank.pay", "deny", "args.amount > 1"), old("bank.*"), **calls) == []


@pytest.mark.parametrize(
    "one",
    [
        rule("bank.*", "allow", age=89.99),
        rule("bank.*", "allow"),
        old("bank.*", mode="shadow"),
        old("bank.*", plugin="other"),
        old("git.delete_file", "ask", deadline="1h"),
        old("git.delete_file", "ask", deciders=["admins"]),
    ],
)
def test_what_is_never_called_unused(one):
    assert warned(CODE, one) == []


@pytest.mark.parametrize(
    "rules",
    [
        [old("bank.pay", "deny")],
        [old("bank.pay", "deny", "args.amount > 100")],
        [old("bank.pay", "deny", "args.note.matches('x+y')")],
        [old("bank.pay", "ask")],
        [old("git.delete_file", "ask"), rule("git.*", "allow")],
        [old("git.delete_file", "ask"), rule("git.*", "allow", "args.path == 'x'")],
        [old("bank.pay", "deny"), rule("bank.*", "deny", expires="1d")],
        [old("bank.pay", "deny"), rule("bank.*", "deny", mode="shadow")],
    ],
)
def test_a_rule_that_keeps_some_call_stricter_stays(rules):
    assert warned(CODE, *rules) == []


@pytest.mark.parametrize(
    "rules",
    [
        [old("git.delete_file", "ask")],  # its class asks anyway
        [old("bank.pay", "deny"), rule("bank.*", "deny")],
        [old("bank.pay", "ask", "args.amount > 500"), rule("bank.*", "ask", "args.amount > 100")],
    ],
)
def test_a_strict_rule_goes_when_the_rest_is_as_strict(rules):
    assert warned(CODE, *rules) == ["r0"]


def test_running_every_fix_loosens_nothing_either():
    twins = [old("bank.pay", "deny", "args.amount > 1")] * 2
    assert warned(CODE, *twins) == ["r1"]
    found = linted(old("bank.pay", "deny"), old("bank.pay", "deny")).warnings
    assert [(one.rule, one.code) for one in found] == [("r1", "hidden")]


def test_copies_of_a_rule_do_not_vouch_for_it():
    assert warned(CODE, *[old("*", "ask")] * 3) == []


def test_a_rule_among_too_many_others_is_noted_and_left():
    first = old("bank.pay", "ask", "args.amount > 500")
    others = [rule("bank.pay", "ask", f"args.amount > {limit}") for limit in range(8)]
    assert warned(CODE, first, *others[:7]) == ["r0"]
    found = linted(first, *others)
    assert found.warnings == []
    assert [note.partition(".")[0] for note in found.notes] == ["No call reached r0 in 90 days"]
    assert "`greenroom policy lint --thorough`" in found.notes[0]


def test_a_thorough_lint_judges_a_rule_among_any_number():
    others = [rule("bank.pay", "ask", f"args.amount > {limit}") for limit in range(20)]
    for limit, spare in ((500, ["r0"]), (-1, [])):
        found = linted(old("bank.pay", "ask", f"args.amount > {limit}"), *others, is_thorough=True)
        assert ([one.rule for one in found.warnings], found.notes) == (spare, [])


def test_a_rule_that_matches_nothing_gets_only_that_warning():
    assert [one.code for one in linted(old("mail.send")).warnings] == ["no-function"]


@pytest.mark.parametrize("kept, days", [(None, 90), (365, 90), (14, 14)])
def test_it_reads_what_the_tenant_keeps_and_says_so(kept, days):
    asked = []
    found = linted(old("bank.*"), history_days=kept, called_since=lambda at: asked.append(at) or ())
    assert asked == [NOW - days * DAY]
    assert f"the last {days} days" in found.warnings[0].message
    assert len(found.notes) == (days < 90)
