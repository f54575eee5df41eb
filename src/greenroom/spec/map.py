"""map.yaml: the agent's capabilities, what is at stake in each, and what counts as a failure."""

from typing import Literal, TypeAlias

from greenroom.core.failure import FailureType
from greenroom.spec.base import Authored

Risk: TypeAlias = Literal["high", "medium", "low"]


class MoneyField(Authored):
    tool: str
    field: str  # `amount`, `charge.total` or `payment_methods[].amount`


class CapabilitySpec(Authored):
    name: str
    tools: list[str] = []  # `*` is any run of characters
    risk: Risk = "medium"
    money: MoneyField | None = None


class Failures(Authored):
    detect: list[FailureType] = list(FailureType)
    escalation_tools: list[str] | None = None  # None: guess them from their names


class MapFile(Authored):
    capabilities: list[CapabilitySpec] = []
    failures: Failures = Failures()
