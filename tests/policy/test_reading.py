import random

import pytest
from msgspec.structs import replace

from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.policy.reading import read_policy
from greenroom.policy.writing import edited_text, policy_text
from tests.policy import generated

FLOOR = "preset: label-egress, when: 'job.labels.level >= 3'"


def read(text):
    return read_policy(text, "p.yaml", Limits(), generated.NOW)


def rules(*written):
    return "rules:\n" + "".join(f"  - {{match: '*', action: ask, {one}}}\n" for one in written)


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        (
            rules("preset: taint-default", "preset: taint-default"),
            3,
            "at most one rule of the taint",
        ),
        (rules("preset: origin-default", "preset: origin-default"), 3, "at most one rule"),
        (rules("id: rule-taint-default"), 2, "belongs to the rule of the taint-default"),
        (rules("id: rule-origin-default, preset: taint-default"), 2, "belongs to"),
        ("rules: [{match: a.*, action: ask, preset: origin-default}]", 1, "matches `*`"),
        (rules("preset: origin-default, plugin: shop"), 2, "with no plugin"),
        (rules("preset: origin-default, origins: {to: user}"), 2, "with no plugin"),
        (rules("preset: origin-default, sequence: [a]"), 2, "with no plugin"),
        (rules("preset: taint-default, origins: {to: user}"), 2, "a floor is no origin"),
        (rules(f"{FLOOR}, sequence: [a]"), 2, "a floor is no origin"),
        (rules("sequence: [{labels: {level: secrt}}]"), 2, "did you mean 'secret'"),
        ("levels: [low, high]\n" + rules("sequence: [{level: secret}]"), 3, "not among low, high"),
        ("levels: [a, b, c]\n" + rules(FLOOR), 3, "needs level 3, and the levels are 0 to 2"),
        (rules("preset: label-egress"), 2, "tests `job.labels.level`"),
        ("levels: [a, a]", 1, "repeated"),
        ("rules: []\nfloors: []", 2, "every rule goes under `rules`"),
        ("gates: {}", 1, "no 'gates'"),
        ("rules: [{match: a, action: allow, deadline: 2h}]", 1, "only a rule that asks"),
        ("rules: [{match: a, action: refuse, deciders: admins}]", 1, "only a rule that asks"),
        (rules("when: 'args.a', confirm: a"), 2, "with a condition cannot set `confirm`"),
        (rules("sequence: [a], deadline: 2h"), 2, "sequence rule cannot set `deadline`"),
        (rules("preset: taint-default, escalation: '0.5:owner'"), 2, "cannot set `escalation`"),
        (rules("deadline: 59s"), 2, "from 1m to 720h"),
        ("approval_deadline: 721h", 1, "from 1m to 720h"),
        ("escalation: " + ",".join(f"0.{n}:owner" for n in range(1, 7)), 1, "has 6 steps"),
        (rules("escalation: '0.5:boss'"), 2, "FRACTION:WHO"),
        (rules("escalation: '0.9:owner,0.5:admins'"), 2, "out of order"),
        (rules("escalation: off"), 2, "a rule cannot turn the ladder off"),
        ("escalation: off", 1, "needs a reason"),
        (rules("deciders: finance"), 2, "team:NAME"),
        (rules("id: a", "id: a"), 3, "same id"),
        (rules("expires: soon"), 2, "cannot end at 'soon'"),
        (rules("expires: 72"), 2, "cannot end at '72'"),
        (rules(f"reason: {'x' * 501}"), 2, "shorten it to 500"),
        (rules("preset: careful"), 2, "there is no preset"),
        (rules("whn: x"), 2, "did you mean 'when'"),
        (rules("when: "), 2, "'when' is empty"),
        (rules("when: 'args.a > 1 && user.admin'"), 2, "at column 15"),
        (rules("when: 'job.level > 1'"), 2, "at column 5"),
        (rules("when: 'args.a.map(x, x) == []'"), 2, "map() is not allowed"),
        (rules("when: 'args.a.exists_one(x, x)'"), 2, "exists_one() is not allowed"),
        (rules("when: 'args.a.all(x, x.exists(y, y))'"), 2, "one level deep"),
        (
            rules(f"when: 'args.a == \"{'é' * 507}\"'"),
            2,
            "1,026 bytes long, and the limit is 1,024",
        ),
        (rules("when: 'size(args)'"), 2, "never true or false"),
        (rules("when: \"tool.class == 'destrutive'\""), 2, "did you mean 'destructive'"),
        ("rules:\n- match: a\n  action: deny\n  when: !has(args.a) || args.a\n", 4, "quote"),
    ],
)
def test_what_a_policy_may_not_say_is_refused_with_its_place_and_reason(text, line, said):
    with pytest.raises(GreenroomError) as raised:
        read(text)
    (found,) = raised.value.diagnostics
    assert (str(found.place), said in str(found)) == (f"p.yaml:{line}", True), found


def test_the_limits_themselves_are_allowed():
    ladder = "'0.1:deciders,0.2:owner,0.3:admins,0.4:role:admin,0.5:team:on call'"
    longest = f"when: 'args.a == \"{'x' * 1012}\" '"
    text = rules("deadline: 1m", f"deadline: 720h, escalation: {ladder}", longest, FLOOR)
    assert len(read(text).rules) == 4


def test_missing_ids_are_made_from_the_content_and_ends_are_fixed():
    first, second, third = read(rules("reason: a", "reason: b", "expires: 1d12h")).rules
    assert (second.id, read(rules("reason: c")).rules[0].id) == (f"{first.id}-2", first.id)
    assert third.ends == generated.NOW + generated.DAY * 3 // 2


def test_a_written_policy_reads_back_the_same_also_after_an_edit_in_place():
    rng = random.Random(1)
    for _ in range(100):
        old = generated.policy(rng)
        new, text = generated.changed(rng, old), f"{policy_text(old)}# the end\n"
        assert read(text) == old
        edited = edited_text(text, "p.yaml", old, new, Limits(), generated.NOW)
        assert (read(edited), edited.endswith("# the end\n")) == (new, True)


def test_an_edit_in_place_keeps_comments_and_spellings():
    text = "rules:\n  # why\n  - {match: a, action: refuse, expires: 72h}  # note\n"
    text += "  - match: b\n    action: ask\n"
    old = read(text)
    new = replace(old, rules=(old.rules[0], replace(old.rules[1], mode="shadow")))
    edited = edited_text(text, "p.yaml", old, new, Limits(), generated.NOW)
    added = f"  - id: {old.rules[1].id}\n    match: b\n    action: ask\n    mode: shadow\n"
    assert edited == text.partition("  - match: b")[0] + added
