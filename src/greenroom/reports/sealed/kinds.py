"""Each kind of sealed report, by its schema id."""

from typing import Any

from greenroom.core.sealed import ReportKind

_ALL: list[ReportKind[Any]] = []
KINDS = {kind.schema: kind for kind in _ALL}
