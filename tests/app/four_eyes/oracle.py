"""What the gate would do with a fixed set of calls. It decides each one, and proves nothing."""

import json
from dataclasses import dataclass, field, replace
from itertools import product

from greenroom.core.decision import Action
from greenroom.core.function import Function, FunctionClass
from greenroom.policy.call import Caller, ToolCall
from greenroom.policy.decide import Decider
from greenroom.policy.state import JobState
from greenroom.policy.terms import terms_of_call

TOOLS = ("refund", "charge", "lookup")
DAY = 86_400 * 10**9


@dataclass(frozen=True)
class Files:
    """A plugin in which each tool and the flow keep their identity under any name."""

    plugin: str = "shop"
    flow: str = "till"
    source: str = "pay"
    names: dict = field(default_factory=lambda: {tool: tool for tool in TOOLS})
    dropped: frozenset = frozenset()
    specs: dict = field(
        default_factory=lambda: {
            "refund": {"class": "destructive"},
            "charge": {"class": "egress", "outbound": True},
            "lookup": {"class": "read", "untrusted": True, "level": "confidential"},
        }
    )

    @property
    def present(self):
        return [tool for tool in TOOLS if tool not in self.dropped]

    def name_of(self, tool):
        return f"{self.source}.{self.names[tool]}"

    def with_spec(self, tool, key, value):
        return replace(self, specs=self.specs | {tool: self.specs[tool] | {key: value}})

    def function(self, tool):
        spec = self.specs[tool]
        labels = (spec.get("outbound", False), spec.get("untrusted", False), spec.get("level"))
        chosen = FunctionClass(spec["class"])
        return Function(self.name_of(tool), chosen, "tools.yaml", *labels, self.source, "mcp")

    def write(self, root):
        listed = [{"name": self.names[one], "description": f"It is {one}."} for one in self.present]
        tools = {
            "sources": {self.source: {"listing": "listing.json"}},
            "functions": {self.name_of(one): self.specs[one] for one in self.present},
        }
        (root / "flows").mkdir(exist_ok=True)
        for old in (root / "flows").iterdir():
            old.unlink()
        for name, data in {
            "plugin.json": {"name": self.plugin},
            "listing.json": listed,
            "tools.json": tools,
            f"flows/{self.flow}.json": {"steps": [{"id": "sign", "approval": "Sure?"}]},
        }.items():
            (root / name).write_text(json.dumps(data))


@dataclass(frozen=True)
class Gate:
    """The files that it last let a job run from, and each tool as it last knew it."""

    files: Files
    functions: dict

    def under(self, files):
        return Gate(files, self.functions | {tool: files.function(tool) for tool in files.present})

    def outcomes(self, policy, now, tools):
        """The decision and its terms, for each call."""
        decider, caller = Decider(policy), Caller(self.files.flow, self.files.plugin)
        found = {}
        for earlier in (None, *tools):
            state = JobState()
            if earlier:
                state.read(self.functions[earlier], "ask z@other.test")
            for tool, amount, days in product(tools, (None, 5, 70, 500), (0, 3, 30)):
                args = {"to": "z@other.test"} if amount is None else {"amount": amount}
                call, at = ToolCall(self.functions[tool], args, caller), now + days * DAY
                decision = decider.decide(call, state, at).decision
                terms = terms_of_call(decider, call, state, at, ())
                found[tool, amount, days, earlier] = (decision, terms)
        return found


def is_looser(before, after):
    (was, old), (now, new) = before, after
    if was is not Action.ASK or now is not Action.ASK:
        return now.rank < was.rank
    return (
        old.confirm not in (None, new.confirm)
        or (old.not_starter and not new.not_starter)
        or not all(any({*one} <= {*group} for one in new.deciders) for group in old.deciders)
        or new.deadline > old.deadline
        or (bool(old.ladder) and not new.ladder)
    )


def looser_calls(before, after):
    return [call for call in before if is_looser(before[call], after[call])]
