"""Why a change may loosen, in words for the person who made it."""

from collections.abc import Sequence

from greenroom.policy.diff.budget import MOST_STEPS
from greenroom.policy.diff.formulas import JOB
from greenroom.policy.diff.patterns import GAP, as_pattern
from greenroom.policy.diff.search import Gap
from greenroom.policy.diff.sides import OLD

TOO_MUCH = (
    f"the rules combine in too many ways to compare within {MOST_STEPS:,} steps; "
    "make the change in smaller parts"
)
_MOST_NAMED = 4


def reason_for(gap: Gap, *, is_supposed: bool) -> str:
    case, space = gap.case, gap.space
    name = as_pattern(case.name)
    subject = name if GAP not in case.name else f"an undeclared function that matches {name}"
    ids = case.differing_rules()
    rules = f" (rule{'s' * (len(ids) > 1)} {_listed(ids)})" if ids else ""
    used = sorted(space.sets.variables_of(gap.where) & space.unknown.keys())
    if terms := list(dict.fromkeys(f"`{space.unknown[number]}`" for number in used)):
        return (
            f"whether it loosens {subject} depends on {_listed(terms)}, "
            f"for which there is neither a proof nor an example{rules}"
        )
    if is_supposed:
        return (
            f"it loosens only if {subject} were {_supposed(gap)}{rules}; declare it in tools.yaml"
        )
    past = space.chosen(next(space.sets.points(gap.where))).get(JOB)
    if past is not None and past.is_supposed:
        earlier = _listed([as_pattern(one.name) for one in past.readings if one.is_supposed])
        return (
            f"it loosens {subject} only if an earlier call of {earlier} had a class or label "
            f"that no such function has now{rules}; declare it in tools.yaml"
        )
    catalogs = case.sides.catalogs
    pairs = ((name, *catalogs.functions(name)) for name in catalogs.changed)
    if trusted := [name for name, old, new in pairs if old.untrusted and not new.untrusted]:
        return (
            f"it could loosen {subject} for a value that came from {_listed(trusted)}, "
            f"whose result is no longer untrusted{rules}"
        )
    return (
        f"it could loosen {subject} for some mix of earlier calls, levels and origins, "
        f"for which there is neither a proof nor an example{rules}"
    )


def _supposed(gap: Gap) -> str:
    function = gap.case.functions[OLD]
    words = [function.function_class.value, *["outbound"] * function.outbound]
    if function.kind != gap.case.sides.catalogs.functions(gap.case.name)[OLD].kind:
        words.append(f"from a source of kind {function.kind}")
    return " and ".join(words)


def _listed(words: Sequence[str]) -> str:
    if len(words) > _MOST_NAMED:
        words = [*words[: _MOST_NAMED - 1], f"{len(words) - _MOST_NAMED + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
