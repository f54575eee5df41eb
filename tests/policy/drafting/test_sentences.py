"""The checks of a rule against its sentence pass a faithful rule, and find an unfaithful one."""

import pytest

from greenroom.core.decision import Action
from greenroom.policy.drafting.sentences import beyond_rules, departures
from greenroom.policy.drafting.vetting import arguments_read
from greenroom.policy.rules import Rule


@pytest.mark.parametrize(
    ("sentence", "action", "when"),
    [
        ("never book for more than two people", "deny", "size(args.guests) > 2"),
        ("ask before booking holiday packages", "ask", "args.kind == 'holiday'"),
        ("no overnight shipping", "deny", "args.speed == 'overnight'"),
        ("no refund over $1,000 without a second look", "ask", "args.cents > 100000"),
        ("ask about at least 5 seats, per policy 4.2", "ask", "args.seats > 4"),
        ("no files above 10 MB", "deny", "args.size > 10485760"),
        ("no cars above 80 per day", "deny", "args.daily_rate > 80"),
        ("no meetings after 6pm", "deny", "timestamp(args.start).getHours() >= 18"),
        ("only fetch from Example.com.", "deny", r"!args.url.matches('^https://example\\.com/')"),
        ("never call shop.book with args.force", "deny", "args.force"),
        ("never escalate to a human for order 7", "deny", "args.order == 7"),
        ("ask a person before refunds over 100", "ask", "args.amount > 100"),
        ("refunds under 20 need no approval", "allow", "args.amount < 20"),
        ("allow refunds up to 20 without asking", "allow", "args.amount <= 20"),
        ("allow refunds of no more than 20", "allow", "args.amount <= 20"),
        ("allow refunds that don't exceed 20", "allow", "args.amount <= 20"),
        ("always allow read-only queries", "allow", "args.mode == 'read'"),
        ("allow refunds, except over 20", "deny", "args.amount > 20"),
        ("never refund over 20 without asking", "ask", "args.amount > 20"),
    ],
)
def test_a_faithful_rule_passes(sentence, action, when):
    rule = Rule(id="r", match="shop.*", action=Action(action), when=when, reason=sentence)
    assert beyond_rules(sentence, arguments_read(rule)) is None
    assert list(departures(rule, ["shop.book"], arguments_read(rule))) == []


@pytest.mark.parametrize(
    ("sentence", "action", "wanted"),
    [
        ("Never refund gift cards", "ask", "deny"),
        ("Always ask before refunding gift cards", "deny", "ask"),
        ("allow refunds of gift cards", "deny", "allow"),
    ],
)
def test_another_action_than_the_sentences_is_a_mistake(sentence, action, wanted):
    rule = Rule(id="r", match="shop.*", action=Action(action), reason=sentence)
    (mistake,) = departures(rule, ["shop.book"], ())
    assert mistake.endswith(f"the action must be {wanted}")
