from collections import Counter
from pathlib import Path
from typing import get_args

import pytest

from greenroom.policy.lint import CHECKS, Linted
from greenroom.policy.lint.facts import Code
from tests.policy.lint.linting import SCHEMAS, linted, rule

FLAWED = "tool.class == 'write' && args.ammount > 1"


@pytest.mark.parametrize(
    "kind",
    [
        {"preset": "taint-default"},
        {"preset": "balanced"},
        {"origins": {"payee": ["user"]}},
        {"sequence": [{"match": "git.*"}]},
        {"expires": "2001-01-01T00:00:00Z"},
    ],
)
def test_rules_that_are_not_checked(kind):
    flawed = rule("bank.pay", "ask", FLAWED, mode="shadow", age=100)
    assert len(linted(rule("*"), flawed).warnings) == 4
    assert linted(rule("*"), flawed | kind) == Linted([], rules=1, functions=6, notes=[])


def test_warnings_come_in_the_order_of_the_rules():
    found = linted(rule("bank.pay", "ask", FLAWED), rule("x"), rule("x")).warnings
    assert [(one.rule, one.code) for one in found] == [
        ("r0", "unknown-argument"),
        ("r0", "host-tools"),
        ("r1", "no-function"),
        ("r2", "hidden"),
        ("r2", "no-function"),
    ]


def test_an_empty_catalog_is_a_note_and_no_warning():
    found = linted(rule("bank.pay", "allow", "args.a > 1", age=100), schemas={})
    assert found.warnings == []
    assert [note.partition(",")[0] for note in found.notes] == ["No function is known"]


def test_a_known_function_needs_its_listing_only_for_a_condition():
    assert linted(rule("bank.pay"), unlisted_sources=["bank"]).notes == []
    assert (
        len(linted(rule("bank.pay", when="args.note == ''"), unlisted_sources=["bank"]).notes) == 1
    )


def test_a_team_or_user_that_the_tenant_lacks_gets_a_note():
    asks = rule("bank.pay", "ask", deciders=["admins", "user:ann"], escalation=["0.5:team:finanse"])
    assert linted(asks, audiences=lambda: {"user:ann", "team:finance"}).notes == [
        "r0 (Ask bank.pay) names team:finanse, but the tenant has nobody in a team 'finanse'; "
        "did you mean 'team:finance'?"
    ]


def test_the_notes_say_what_could_not_be_known():
    found = linted(rule("crm.*"), rule("x", plugin="hr"), unlisted_sources=["crm", "mail"])
    assert found.warnings == []
    assert found.notes == [
        "The functions of crm are not listed, so a rule that may match one was checked only in "
        "part. `greenroom plugin check --start` lists them.",
        "The catalog is that of shop, so rules for other plugins were not checked against it: r1.",
    ]


def test_each_fact_is_fetched_once_and_only_when_needed():
    fetched = Counter()

    def counted(name, answer):
        return lambda *given: fetched.update([name]) or answer

    facts = {
        "schema_of": lambda name: fetched.update([name]) or SCHEMAS[name],
        "seen_in_calls": counted("seen_in_calls", {}),
        "called_since": counted("called_since", ()),
    }
    linted(rule("bank.*", age=5), rule("*", "ask", "job.tainted"), **facts)
    assert fetched == {}
    needy = [rule("bank.pay", "allow", "args.amount > 1", age=99), rule("git.*", mode="shadow")]
    linted(*needy, *needy, **facts)
    assert fetched == {"bank.pay": 1, "seen_in_calls": 1, "called_since": 1}


def test_each_code_has_a_check_and_a_section_of_the_docs():
    page = (Path(__file__).parents[3] / "docs/policy-lint.md").read_text()
    assert set(CHECKS) == set(get_args(Code))
    assert [code for code in CHECKS if f"\n## {code}\n" not in page] == []
