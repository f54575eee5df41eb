"""A change as lines for a reviewer: each starts with `+`, `-` or a space."""

from collections.abc import Iterator
from difflib import unified_diff

from greenroom.policy.inventory import Inventory
from greenroom.policy.rules import Policy
from greenroom.policy.weakening import Succession
from greenroom.policy.writing import policy_text

GAP = " …"


def policy_diff(old: Policy, new: Policy) -> tuple[str, ...]:
    """Of the two as files."""
    texts = [policy_text(one).splitlines()[1:] for one in (old, new)]
    lines = list(unified_diff(texts[0], texts[1], lineterm="", n=4))[3:]
    return tuple(GAP if line.startswith("@@") else line for line in lines)


def catalog_diff(approved: Inventory, proposed: Inventory) -> tuple[str, ...]:
    """A line for each function, agent and flow that differs."""
    step = Succession(approved, proposed, Policy())
    were, are = dict(_lines(step.old)), dict(_lines(step.after))
    return tuple(
        f"{sign}{name}: {side[name]}"
        for name in sorted(were | are)
        for sign, side in (("-", were), ("+", are))
        if name in side and were.get(name) != are.get(name)
    )


def _lines(known: Inventory) -> Iterator[tuple[str, str]]:
    yield "plugin", known.plugin
    for name in known.sources.keys() - {*known.gone_sources}:
        yield f"source {name}", known.sources[name].kind
    for name in known.catalog.declared - {*known.gone_functions}:
        function, spec = known.catalog.function(name), known.catalog.spec_of(name)
        facts = {
            f"{function.function_class}{' (a guess)' * function.guessed}": True,
            "outbound": function.outbound,
            "untrusted": function.untrusted,
            f"level {function.level}": function.level,
            "idempotent": spec.idempotent or (name in known.tools and known.tools[name].idempotent),
            f"also called {', '.join(spec.aliases)}": spec.aliases,
            _approval(known.specs.get(name, {}).get("approval")): spec.approval,
        }
        yield name, ", ".join(fact for fact, holds in facts.items() if holds)
    for name in known.callers.keys() - {*known.gone_callers}:
        caller = known.callers[name]
        owner = f"owned by {caller.owner}" if caller.owner else "no owner"
        yield f"agent or flow {name}", ", ".join(filter(None, [owner, _approval(caller.approval)]))


def _approval(settings: dict[str, object] | None) -> str:
    return ", ".join(f"{key} {value}" for key, value in (settings or {}).items())
