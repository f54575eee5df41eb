"""What one branch of a running flow sees, and how a step ends early."""

from dataclasses import dataclass
from typing import Any, Self

from greenroom.core.message import Json
from greenroom.runtime.doing import BranchError
from greenroom.spec.flow.fields import ErrorKind

RESULT = "the flow's result"  # stands for a key where no step is at fault


@dataclass(frozen=True, slots=True)
class Frame:
    variables: dict[str, Any]  # `steps` among them, which each step writes its value to
    prefix: str = ""  # of the keys: `each[3].`

    @property
    def values(self) -> dict[str, Json]:
        steps: dict[str, Json] = self.variables["steps"]
        return steps

    def key(self, step_id: str) -> str:
        return self.prefix + step_id

    def having(self, variables: dict[str, Json], prefix: str = "") -> Self:
        return type(self)({**self.variables, **variables}, self.prefix + prefix)

    def forked(self) -> Self:
        """One whose steps' values nobody else sees."""
        return self.having({"steps": dict(self.values)})


class StepError(BranchError):
    """A step failed, in a way that `on_error` can handle."""

    def __init__(self, key: str, kind: ErrorKind, message: str, value: Json = None) -> None:
        super().__init__(f"{key}: {message}" if key == RESULT else f"step {key}: {message}")
        self.kind = kind
        self.variable = {"kind": kind, "message": message, "step": key, "value": value}


class Returned(Exception):  # noqa: N818 (it is no error)
    def __init__(self, answer: Json) -> None:
        self.answer = answer
