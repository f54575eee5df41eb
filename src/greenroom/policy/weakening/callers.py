"""A plugin, agent or flow under a new name, or with weaker approval settings of its own."""

from collections.abc import Iterator

from greenroom.core.decision import Action
from greenroom.core.function import AGENT_PREFIX
from greenroom.core.names import matches
from greenroom.policy.change_request import Weakening
from greenroom.policy.diff.effects import formula_in
from greenroom.policy.diff.formulas import AGENT, PLUGIN, Path
from greenroom.policy.diff.space import is_exact_on_names
from greenroom.policy.rules import Policy, Rule
from greenroom.policy.terms import terms_from
from greenroom.policy.weakening.renames import escapes
from greenroom.policy.weakening.succession import Succession
from greenroom.policy.weakening.terms import acting, weaker


def weakenings(policy: Policy, step: Succession, now: int) -> Iterator[Weakening]:
    old, new, rules = step.old, step.new, acting(policy, now)
    for rule in rules if old.plugin != new.plugin else ():
        fits = (rule.plugin in (None, old.plugin), rule.plugin in (None, new.plugin))
        if _is_looser(rule, *fits) or _tells_apart(rule, PLUGIN, old.plugin, new.plugin):
            message = f"the plugin {old.plugin} is now {new.plugin}, and {rule.id} goes by that"
            yield Weakening("rename", message)
    is_owner_asked = any("owner" in rule.deciders for rule in rules)
    for was, name in _former_selves(step):
        who = name if was == name else f"{name} may be {was} renamed, and"
        for rule in rules if was != name else ():
            if _goes_by_name(rule, was, name):
                yield Weakening("rename", f"{who} {rule.id} goes by that name")
        before, after = old.callers[was], new.callers[name]
        own, now_own = (terms_from(policy, [one.settings]) for one in (before, after))
        for how in weaker(own, now_own):
            yield Weakening("approval", f"{who} has approvals that {how}")
        if is_owner_asked and before.owner != after.owner:
            yield Weakening("approval", f"{who} has another owner, who may approve its calls")


def _former_selves(step: Succession) -> Iterator[tuple[str, str]]:
    """Itself; one with the same text; or, for a new name, any that leaves in the same change."""
    old, new = step.old.callers, step.new.callers
    staying = old.keys() - {*step.old.gone_callers}
    left = staying - new.keys()
    for name, caller in new.items():
        if name not in staying or caller != old[name]:
            for was, one in old.items():
                if was == name or one.mark == caller.mark or (was in left and name not in staying):
                    yield was, name


def _goes_by_name(rule: Rule, was: str, name: str) -> bool:
    fits = (any(matches(one, agent) for one in rule.callers or "*") for agent in (was, name))
    as_function = (AGENT_PREFIX + was, AGENT_PREFIX + name)
    return (
        _is_looser(rule, *fits)
        or _tells_apart(rule, AGENT, was, name)
        or escapes(rule, *(as_function[::-1] if rule.action is Action.ALLOW else as_function))
    )


def _is_looser(rule: Rule, fitted: bool, fits: bool) -> bool:
    """An ask that newly fits may stand ahead of a refusal."""
    if fitted == fits:
        return False
    return rule.action is Action.ASK or fits == (rule.action is Action.ALLOW)


def _tells_apart(rule: Rule, path: Path, was: str, name: str) -> bool:
    formula = formula_in(rule)
    return any(
        not is_exact_on_names(test) or was in test.constants or name in test.constants
        for test in (formula.tests if formula else ())
        if any(path[: len(read)] == read[: len(path)] for read in test.reads)
    )
