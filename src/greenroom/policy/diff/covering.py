"""Whether one rule takes in another."""

from greenroom.core.names import matches
from greenroom.policy.diff.patterns import general
from greenroom.policy.rules import Rule


def covers(wide: Rule, rule: Rule) -> bool:
    """Whether `wide` takes in all that `rule` does by pattern, plugin and kinds."""
    return (
        matches(wide.match, general(rule.match))
        and wide.plugin in (None, rule.plugin)
        and (not wide.kinds or (bool(rule.kinds) and {*rule.kinds} <= {*wide.kinds}))
    )
