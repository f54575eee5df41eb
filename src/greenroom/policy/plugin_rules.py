"""The rules that a plugin suggests, and the words of the command that adds one."""

from collections.abc import Sequence

from msgspec.structs import replace

from greenroom.core.decision import Action
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.policy.reading import new_id, rule_of, with_fixed_end
from greenroom.policy.rules import Earlier, Policy, Rule
from greenroom.policy.spelling import TEXT_OPTIONS
from greenroom.policy.validation import flaws_of
from greenroom.spec.plugin import Plugin

_KEY = "suggested_rules"


def suggested_rules(plugin: Plugin, levels: Sequence[str], limits: Limits, now: int) -> list[Rule]:
    """Raises all that is wrong with them. An end such as 72h stays as it is written."""
    written, place = plugin.about.suggested_rules, plugin.about_lines.place
    taken = {spec.id for spec in written if spec.id is not None}
    rules, fixed, problems = [], [], list[Diagnostic]()
    for number, spec in enumerate(written):
        rule = rule_of(spec)
        if spec.id is None:
            rule = replace(rule, id=new_id(rule, taken))
            taken.add(rule.id)
        rules.append(rule)
        try:
            fixed.append(with_fixed_end(rule, now, place(_KEY, number, "expires")))
        except GreenroomError as error:
            problems += error.diagnostics
            fixed.append(replace(rule, expires=None))
    for path, flaw in flaws_of(Policy(levels=tuple(levels), rules=tuple(fixed)), limits):
        problems.append(
            Diagnostic(f"bad-{flaw.key}", flaw.message, place(_KEY, *path[1:]), flaw.fix)
        )
    if problems:
        raise GreenroomError(*problems)
    return rules


def verb_of(rule: Rule) -> str:
    return "refuse" if rule.action is Action.DENY else rule.action.value


def options_of(rule: Rule) -> list[str]:
    """Those of `policy allow`, `ask` or `refuse` that give exactly this rule."""
    pairs = [("--id", rule.id), ("--for-plugin", rule.plugin)]
    pairs += [(f"--{key}", getattr(rule, key)) for key in TEXT_OPTIONS]
    pairs += [("--kind", kind) for kind in rule.kinds]
    pairs += [("--caller", caller) for caller in rule.callers]
    pairs += [("--origin", f"{name}={','.join(some)}") for name, some in rule.origins.items()]
    pairs += [("--after", _step(earlier)) for earlier in rule.sequence]
    pairs += [("--decider", decider) for decider in rule.deciders]
    if rule.escalation is not None:
        pairs.append(("--escalation", ",".join(rule.escalation) or "off"))
    flags = ["--shadow"] * rule.is_shadow + ["--not-starter"] * rule.not_starter
    return [word for option, value in pairs if value for word in (option, value)] + flags


def _step(earlier: Earlier) -> str:
    kind, level = earlier.function_class, earlier.level
    return "+".join(
        filter(None, (earlier.match, kind and f"class:{kind}", level and f"level:{level}"))
    )
