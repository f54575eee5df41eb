"""Importing files of tests that were sent to the edge."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Annotated

from msgspec import Meta

from greenroom.app.cases.importing import CaseImport, ImportedCases, import_found
from greenroom.app.context import Context
from greenroom.app.operation import Name, Request, operation
from greenroom.core.access import ADMINISTER
from greenroom.core.errors import BadRecordError, GreenroomError
from greenroom.core.limits import Limits, size
from greenroom.store.files.foreign_files import Found


class SentTests(Request):
    files: Annotated[dict[Name, bytes], Meta(max_length=100)]  # by name, with no folder
    agent: Name | None = None
    columns: list[Name] = []  # each `role=HEADER`
    force: bool = False  # replace a case file that was edited


@operation("case.import", ADMINISTER)
def import_sent_tests(context: Context, request: SentTests) -> ImportedCases:
    """Turn files of other tools' tests into cases, one case file for each. A file that another
    names is looked for among those sent, and never on the edge's disk."""
    if not request.files:
        raise GreenroomError.of("usage", "no file was sent", "choose a file of tests")
    for name in request.files:
        if not name.isprintable() or "/" in name or not name.strip("."):
            raise GreenroomError.of("bad-name", f"{name!r} is not a file's name, with no folder")
    options = CaseImport(list(request.files), request.agent, request.columns, request.force)
    found = [Found(name, is_named=True) for name in request.files]
    with context.tenant.editing:
        result = import_found(context, options, found, _Sent(request.files, context.limits))
    for one in result.files:
        if one.file and one.status in ("written", "updated"):
            context.record("case.import", one.file, cases=len(one.cases))
    return result


@dataclass
class _SentReading:
    files: dict[str, bytes]
    left: int
    included: set[str] = field(default_factory=set)

    def read(self, file: str) -> bytes:
        if len(self.files[file]) > self.left:
            raise BadRecordError(f"{file} is over the {size(self.left)} that are left; split it")
        self.left -= len(self.files[file])
        return self.files[file]

    def find(self, pattern: str, beside: str) -> list[tuple[str, bytes]]:
        """A browser does not say which folder a file was in, so only the name counts."""
        wanted = PurePosixPath(pattern).name
        others = sorted(name for name in self.files if name != beside)
        names = [wanted] if wanted in others else [n for n in others if fnmatchcase(n, wanted)]
        self.included.update(names)
        return [(name, self.read(name)) for name in names]


@dataclass
class _Sent:
    files: dict[str, bytes]
    limits: Limits

    def reading(self) -> _SentReading:
        return _SentReading(self.files, self.limits.record_bytes)

    def identity(self, file: str) -> str:
        return file

    def source(self, file: str) -> str:
        return file
