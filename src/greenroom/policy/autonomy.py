"""The autonomy presets: a few rules by class, which stand after the rules that people wrote."""

from typing import Literal, TypeAlias

from greenroom.core.decision import Action
from greenroom.core.function import FunctionClass
from greenroom.policy.conditions import class_condition
from greenroom.policy.rules import Rule

Autonomy: TypeAlias = Literal["cautious", "balanced", "autonomous"]

# Each class's action. A plain class takes in its host form, unless that was named before it.
AUTONOMY: dict[str, dict[str, str]] = {
    "cautious": {"deny": "host.destructive", "ask": "write egress destructive", "allow": "read"},
    "balanced": {"ask": "host.write egress destructive", "allow": "read write"},
    "autonomous": {"ask": "host.destructive", "allow": "read write egress destructive"},
}


def rules_of(preset: Autonomy) -> tuple[Rule, ...]:
    return tuple(
        Rule(
            id=f"rule-{preset}-{action}",
            match="*",
            action=Action(action),
            when=class_condition(*map(FunctionClass, classes.split())),
            preset=preset,
        )
        for action, classes in AUTONOMY[preset].items()
    )
