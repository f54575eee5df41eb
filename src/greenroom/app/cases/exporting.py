"""Exports the cases: to the caller's own file, or as CSV through the edge."""

from pathlib import Path
from typing import Literal, TypeAlias

from msgspec import Struct

from greenroom.app.cases.withholding import (
    is_withheld,
    look_at,
    masked,
)
from greenroom.app.context import Context
from greenroom.app.operation import Nothing, operation
from greenroom.core.access import VIEW
from greenroom.evals.foreign import own
from greenroom.store.files.plugin_folder import PluginFolder

ExportFormat: TypeAlias = Literal["csv", "jsonl"]


def export_cases(context: Context, form: ExportFormat, to: Path | None = None) -> tuple[int, str]:
    """The number of cases and their text, which is also written to `to`."""
    cases = context.folder.load().cases
    text = own.csv_of(cases) if form == "csv" else own.jsonl_of(cases)
    if to is not None:
        mark = "\ufeff" if form == "csv" else ""  # without it, Excel misreads UTF-8
        PluginFolder(Path(), context.limits).write_text(str(to), mark + text)
    return len(cases), text


class CaseExport(Struct):
    csv: str
    cases: int
    withheld: int


@operation("case.export", VIEW)
def export_csv(context: Context, _request: Nothing) -> CaseExport:
    """All cases as CSV. Without `content`, what kept cases quote reads `[withheld]`."""
    cases = context.folder.load().cases
    look_at(context, "case.export", cases)
    shown = [masked(case) if is_withheld(context, case) else case for case in cases]
    withheld = sum(is_withheld(context, case) for case in cases)
    return CaseExport(own.csv_of(shown), len(cases), withheld)
