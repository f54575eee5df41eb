"""The revision's files are valid, and its sources start."""

from typing import Literal

from msgspec import Struct

from greenroom.core.figures import count
from greenroom.core.sealed import InconsistentError
from greenroom.reports.release.checks.base import Check, Judgement, Line, Remark
from greenroom.reports.release.thresholds import Thresholds


class FilesRow(Struct, kw_only=True):
    part: Literal["files", "sources"]
    found: str  # what it holds, in words
    mistakes: list[Remark] = []
    cannot_start: list[Remark] = []


class Files(Check, kw_only=True, tag="files"):
    title = "Files and sources"
    hint = "`greenroom plugin install --dry-run` shows each in full"

    rows: list[FilesRow] = []

    def is_required(self, asked: Thresholds) -> bool:
        return True

    def judge(self, asked: Thresholds) -> Judgement:
        mistakes = sum(len(row.mistakes) for row in self.rows)
        unstarted = sum(len(row.cannot_start) for row in self.rows)
        if mistakes:
            return Judgement("failed", count(mistakes, "mistake"), {"mistakes": mistakes})
        if unstarted:
            return Judgement("errored", f"{count(unstarted, 'source')} cannot be listed", {})
        if [row.part for row in self.rows] != ["files", "sources"]:
            raise InconsistentError("rows", "it needs one for the files and one for the sources")
        return Judgement("passed", "; ".join(row.found for row in self.rows), {"mistakes": 0})

    def lines(self) -> list[Line]:
        found = []
        for row in self.rows:
            found += [Line("failed", one.place or row.part, one.message) for one in row.mistakes]
            found += [Line("errored", o.place or row.part, o.message) for o in row.cannot_start]
        return found
