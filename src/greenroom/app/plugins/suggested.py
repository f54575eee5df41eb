"""Offers a plugin's suggested rules. Nothing here changes the policy."""

from msgspec import Struct
from msgspec.structs import replace

from greenroom.app.commands import Commands
from greenroom.app.context import Context
from greenroom.app.policy.drafts import saved_version
from greenroom.app.policy.linting import lint_facts
from greenroom.app.selection import Selection
from greenroom.core.errors import GreenroomError, PluginError
from greenroom.policy.lint import lint
from greenroom.policy.plugin_rules import options_of, suggested_rules, verb_of
from greenroom.policy.reading import problems_of, with_fixed_end
from greenroom.policy.rules import Rule
from greenroom.spec.plugin import Plugin


class Offer(Struct):
    rule: Rule
    command: str  # that adds it
    warnings: list[str]  # of the lint, were it added behind the present rules


def rules_of(context: Context, plugin: Plugin) -> list[Rule]:
    if not plugin.about.suggested_rules:
        return []
    levels = saved_version(context).policy.levels
    try:
        return suggested_rules(plugin, levels, context.limits, context.now())
    except GreenroomError as error:
        raise PluginError(*error.diagnostics) from None


def offers_of(context: Context, plugin: Plugin) -> list[Offer]:
    """One whose id or content the policy has already is not offered again."""
    present = saved_version(context).policy
    known = {key for rule in present.rules for key in (rule.id, rule.content)}
    new = [one for one in rules_of(context, plugin) if known.isdisjoint((one.id, one.content))]
    if not new:
        return []
    added = (with_fixed_end(rule, context.now()) for rule in new)
    whole = replace(present, rules=(*present.rules, *added))
    with lint_facts(context, plugin=plugin) as facts:
        found = [] if problems_of(whole, context.limits) else lint(whole, facts).warnings
    commands = Commands(context, Selection())
    return [
        Offer(
            rule,
            commands.about(rule.match, ("policy", verb_of(rule)), options_of(rule)),
            [one.message for one in found if one.rule == rule.id and one.code != "unused"],
        )
        for rule in new
    ]
