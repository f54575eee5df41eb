"""What plugin.yaml asks of a revision before it is installed."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StrictBool

from greenroom.core.percentages import percentage_in
from greenroom.spec.base import Authored, MistakeError, Names


def _percentage(value: Any) -> Any:
    if value is None:
        return None
    number = percentage_in(str(value))
    if number is None:
        fix = "write a percentage from 0 to 100, such as 60"
        raise MistakeError("bad-value", f"{value!r} is no percentage", fix)
    return number


def _or_a_switch(value: Any) -> Any:
    return {} if value is True else None if value is False else value


Percentage = Annotated[
    float | None, BeforeValidator(_percentage, json_schema_input_type=float | str | None)
]


class GateComparison(Authored):
    agents: Names = []
    repeat: Annotated[int, Field(ge=1, le=100)] = 1
    budget: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None


_OrASwitch = BeforeValidator(_or_a_switch, json_schema_input_type=GateComparison | bool | None)
AskedComparison = Annotated[GateComparison | None, _OrASwitch]


class InstallGate(Authored):
    quality_coverage: Percentage = None
    path_coverage: Percentage = None
    allow_stale: StrictBool = False
    compare: AskedComparison = None


def share_of(percentage: float | None) -> float | None:
    return None if percentage is None else round(percentage / 100, 12)
