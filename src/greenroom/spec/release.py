"""What plugin.yaml asks of a release. What it leaves unsaid is as `gate` has it."""

from typing import Annotated, Literal

from pydantic import Field, StrictBool, StrictInt

from greenroom.spec.base import Authored, OrEmptyMapping
from greenroom.spec.install_gate import AskedComparison, InstallGate, Percentage

Most = Annotated[StrictInt, Field(ge=0, le=10**9)] | None
Text = Annotated[str, Field(min_length=1, max_length=1000, pattern=r"^[^\x00]*$")] | None


class ReleaseBacktest(Authored):
    against: Literal["policy", "ungated"] = "policy"
    since: Text = None
    max_changed: Percentage = None
    max_loosened: Most = None
    max_left_out: Percentage = None


class ReleaseSettings(Authored):
    quality_coverage: Percentage = None
    verified_coverage: Percentage = None
    path_coverage: Percentage = None
    allow_stale: StrictBool = False
    compare: AskedComparison = None
    policy: Text = None
    max_lint_warnings: Most = None
    backtest: Annotated[ReleaseBacktest, OrEmptyMapping] = Field(default_factory=ReleaseBacktest)
    scorecard: Text = None

    def over(self, gate: InstallGate) -> "ReleaseSettings":
        shared = InstallGate.model_fields.keys() & ReleaseSettings.model_fields.keys()
        unsaid = {key: getattr(gate, key) for key in shared - self.model_fields_set}
        return self.model_copy(update=unsaid)
