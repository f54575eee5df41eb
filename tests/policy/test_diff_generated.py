"""The loosening check against calls that it has never seen."""

import json
import random
from collections import Counter
from functools import cache
from itertools import product

import msgspec
import pytest
from msgspec.structs import replace

from greenroom.core.names import matches
from greenroom.policy.decide import Decider
from greenroom.policy.diff import Removals, compare
from greenroom.policy.diff.budget import Budget
from greenroom.policy.diff.patterns import overlap
from greenroom.policy.situation import Situation
from tests.policy import generated
from tests.policy.generated import NAMES, NOW, PLUGIN, decide

PROOFS = ("same", "tightens")


@cache
def situations():
    rng = random.Random(0)
    return [generated.situation(rng) for _ in range(3000)]


def judged(seed, *, declared=False, calls=150, **kind):
    """Compares a policy with an edit of it, and holds the answer against the decision function."""
    rng = random.Random(seed)
    catalog = new_catalog = generated.catalog(rng, declared=declared)
    old = new = generated.policy(rng, **kind)
    if not declared and rng.random() < 0.25:
        new_catalog = generated.changed_catalog(rng, catalog)
    for _ in range(rng.choice((1, 1, 1, 2, 3)) - (new_catalog is not catalog)):
        new = generated.changed(rng, new, **kind)
    found = compare(old, new, catalog, plugin=PLUGIN, now=NOW, new_catalog=new_catalog)
    sides = ((Decider(old), catalog), (Decider(new), new_catalog))

    def change(situation):
        before, after = (decide(*side, situation).decision.rank for side in sides)
        return "same" if before == after else "tightens" if before < after else "loosens"

    assert found.example is not None or found.verdict != "loosens", seed
    assert (found.reason is not None) == (found.verdict == "may_loosen"), seed
    if found.example is not None:
        text = json.dumps(msgspec.to_builtins(found.example), allow_nan=False)
        example = msgspec.json.decode(text, type=Situation)
        assert change(example) == found.verdict, seed
        assert [decide(*side, example) for side in sides] == [found.old, found.new], seed
    for situation in rng.sample(situations(), calls) if found.verdict in PROOFS else ():
        assert change(situation) in ("same", found.verdict), (seed, situation)
    return found


@pytest.mark.slow
def test_no_call_contradicts_a_verdict():
    verdicts = Counter(judged(seed).verdict for seed in range(250))
    assert min(verdicts[one] for one in ("loosens", "tightens", "same")) > 30


@pytest.mark.slow
@pytest.mark.parametrize("patterns", [NAMES[:2], ("*", "pay.*", "*.send")])
def test_simple_rules_leave_in_doubt_only_what_is_undeclared(patterns):
    for seed in range(120):
        found = judged(seed, declared=True, simple=True, patterns=patterns, calls=80)
        assert found.verdict != "may_loosen" or "only if an undeclared" in found.reason, seed


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(40))
def test_removals_agree_with_a_whole_comparison(seed):
    rng = random.Random(seed)
    catalog, policy = generated.catalog(rng), generated.policy(rng)
    removals = Removals(policy, catalog, plugin=PLUGIN, now=NOW)
    for rule in policy.rules:
        rest = replace(policy, rules=tuple(one for one in policy.rules if one is not rule))
        found = compare(policy, rest, catalog, plugin=PLUGIN, now=NOW, from_now=True)
        assert removals.may_loosen(rule) == (found.verdict in ("loosens", "may_loosen"))


def test_the_overlap_of_two_patterns_matches_just_what_both_match():
    rng = random.Random(0)
    names = ["".join(letters) for size in range(7) for letters in product("ab", repeat=size)]
    for _ in range(300):
        pair = ["".join(rng.choices("ab*", k=rng.randint(1, 5))) for _ in range(2)]
        parts = overlap(*pair, Budget())
        both = [name for name in names if all(matches(one, name) for one in pair)]
        assert [name for name in names if any(matches(one, name) for one in parts)] == both
