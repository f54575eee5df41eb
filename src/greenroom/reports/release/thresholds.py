"""What a release was held to."""

from typing import Annotated

from msgspec import Meta, Struct

Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0, le=10**15)]


class Thresholds(Struct, frozen=True, kw_only=True):
    quality_coverage: Share | None = None
    verified_coverage: Share | None = None
    path_coverage: Share | None = None
    allow_stale: bool = False
    comparison: bool = False
    max_lint_warnings: Count | None = None
    max_changed: Share | None = None
    max_loosened: Count | None = None
    max_left_out: Share | None = None
    scorecard: bool = False

    def below(self, other: "Thresholds") -> list[str]:
        """The names of those that ask less than the other's."""
        return [key for key in self.__struct_fields__ if self._asks(key) < other._asks(key)]

    def _asks(self, key: str) -> float:
        value = getattr(self, key)
        if key.startswith("max_"):
            return float("-inf") if value is None else -float(value)
        return -float(value) if key == "allow_stale" else float(value or 0)
