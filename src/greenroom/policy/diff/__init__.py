"""Whether a change of policy loosens anything. docs/policy-diff.md states the method and limits.

`compare` judges two policies. To ask of many rules whether taking that one away could loosen
anything, make one `Removals(policy, catalog, plugin=..., now=...)` and call its `may_loosen(rule)`:
it shares its work between the rules, and looks for no example.
"""

from greenroom.policy.diff.verdict import Difference, Removals, Verdict, compare

__all__ = ["Difference", "Removals", "Verdict", "compare"]
