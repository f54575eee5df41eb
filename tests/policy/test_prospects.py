"""`prospect` against the decider itself, on generated policies and calls."""

import random
from collections import Counter

import pytest
from msgspec.structs import replace

from greenroom.policy.call import Caller
from greenroom.policy.decide import Decider
from greenroom.policy.prospects import prospect
from tests.policy import generated
from tests.policy.generated import NOW, PLUGIN


@pytest.mark.slow
def test_every_decision_and_its_rule_were_foreseen():
    rng, settled = random.Random(8), Counter()
    for _ in range(250):
        catalog, decider = generated.catalog(rng), Decider(generated.policy(rng))
        for _ in range(30):
            situation = replace(generated.situation(rng), at=None, plugin=None)
            is_tainted = bool(situation.state(catalog).taint)
            function = catalog.function(situation.function)
            caller = Caller(situation.agent or "", PLUGIN)
            found = prospect(decider, function, caller, NOW, may_be_tainted=is_tainted)
            decided = generated.decide(decider, catalog, situation)
            assert decided.decision in found.possible, (decider.policy, situation)
            assert {one.rule for one in decided.would_have} <= {one.id for one in found.shadows}
            if not found.depends:
                assert (decided.decision, decided.rule) == (found.usual.decision, found.usual.rule)
            settled[len(found.possible)] += 1
    assert settled[1] > settled[2] > settled[3] > 0  # it does not just say that all is possible
