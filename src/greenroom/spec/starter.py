"""The tools.yaml and map.yaml that `greenroom init` writes."""

from collections.abc import Mapping, Sequence
from textwrap import indent

from greenroom.core.failure import HEURISTICS, FailureType
from greenroom.core.function import Function
from greenroom.spec.map import CapabilitySpec, MoneyField
from greenroom.spec.yaml.emit import Inline, block, inline

_TOOLS_HEADER = """\
# What each function does. Its class is one of:
#   read         only looks something up
#   write        changes something
#   egress       sends something out, such as an e-mail
#   destructive  deletes something, or cannot be undone
# `guessed: true` marks a class that was guessed from the name. Correct the class if it is
# wrong, then remove `guessed` to confirm it.
"""
_MAP_HEADER = """\
# What the agent does for people, and what is at stake in each.
# A job belongs to the first capability that has a function on its path, so order matters.
#   tools  its functions; * is any run of characters
#   risk   high counts 3 times, medium twice, low once
#   money  the argument that holds an amount. To confirm a suggested one, remove its #
"""
_FAILURES = {
    FailureType.JOB_ERROR: "the job ended in an error",
    FailureType.TOOL_ERROR: "a call failed",
    FailureType.ESCALATION: "one of escalation_tools was called",
    FailureType.LOOP: "the agent kept repeating a call",
    FailureType.LOW_SCORE: "the job scored below 0.5",
    FailureType.MULTI_INTENT: "one request asked for several things",
    FailureType.UNMATCHED_REQUEST: "the request fits nothing that the agent does",
    FailureType.PROMPT_INJECTION: "some text seems to be trying to instruct the agent",
}


def tools_starter(functions: Sequence[Function]) -> str:
    entries = {
        function.name: Inline(
            {"class": function.function_class, **({"guessed": True} if function.guessed else {})}
        )
        for function in functions
    }
    return _TOOLS_HEADER + (block({"functions": entries}) if entries else "functions:\n")


def map_starter(
    capabilities: Sequence[CapabilitySpec],
    money: Mapping[str, Sequence[MoneyField]],
    escalation_tools: Sequence[str],
) -> str:
    """`money` holds suggestions, by capability name. They are written as comments."""
    items = (_capability(item, money.get(item.name, ())) for item in capabilities)
    return (
        f"{_MAP_HEADER}capabilities:\n{indent(''.join(items), '  ')}\n{_failures(escalation_tools)}"
    )


def _capability(capability: CapabilitySpec, suggestions: Sequence[MoneyField]) -> str:
    lines = [
        f"- name: {inline(capability.name)}",
        f"  tools: {inline(capability.tools)}",
        f"  risk: {capability.risk}",
    ]
    if capability.money is not None:
        lines.append(f"  money: {inline(capability.money.model_dump())}")
    else:
        note = "  # choose one" if len(suggestions) > 1 else ""
        lines += [f"  # money: {inline(field.model_dump())}{note}" for field in suggestions]
    return "\n".join(lines) + "\n"


def _failures(escalation_tools: Sequence[str]) -> str:
    lines = [
        "# What counts as a failure. A heuristic can be wrong: remove any that does not help.",
        "failures:",
        "  detect:",
    ]
    for failure in FailureType:
        heuristic = "heuristic: " if failure in HEURISTICS else ""
        lines.append(f"    - {failure:<18} # {heuristic}{_FAILURES[failure]}")
    lines.append(
        "  # The functions that hand a job over to a person. Left empty, they are guessed."
    )
    # `[]` would turn guessing off, and miss a hand-over that later traces bring.
    names = f" {inline(list(escalation_tools))}" if escalation_tools else ""
    lines.append(f"  escalation_tools:{names}")
    return "\n".join(lines) + "\n"
