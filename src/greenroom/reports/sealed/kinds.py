"""Each kind of sealed report, by its schema id."""

from typing import Any

from greenroom.core.sealed import ReportKind
from greenroom.reports.scorecard_kind import SCORECARD

_ALL: list[ReportKind[Any]] = [SCORECARD]
KINDS = {kind.schema: kind for kind in _ALL}
