"""Imports other tools' tests as cases. The command reads the caller's files, so it stays local."""

import os
from collections.abc import Iterator
from itertools import count as counter
from pathlib import Path
from typing import Literal, NamedTuple, Protocol, TypeAlias

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.core.errors import BadRecordError, GreenroomError
from greenroom.core.figures import count
from greenroom.core.limits import Limits
from greenroom.core.tables.columns import parse_mapping
from greenroom.evals.foreign.cases import NotCarried, bounded, convert, slug, too_many
from greenroom.evals.foreign.draft import Item
from greenroom.evals.foreign.read import UnknownFormatError, read_tests
from greenroom.evals.foreign.source import Skipped, Source, TooMuchError
from greenroom.evals.foreign.spreadsheet import ROLES
from greenroom.evals.foreign.stamp import stamp_of, stamped
from greenroom.spec.case import Case
from greenroom.spec.load import PluginLoader
from greenroom.store.files.foreign_files import Found, Reading, find_tests
from greenroom.store.files.plugin_folder import CASES

# `edited`: the source is as it was, and someone's changes to its case file were kept.
FileStatus: TypeAlias = Literal["written", "updated", "unchanged", "edited"]

_WHOLE_FILE = "the whole file"
_REFUSALS = (BadRecordError, GreenroomError, TooMuchError)


class CaseImport(Struct):
    paths: list[str]
    agent: str | None = None
    columns: list[str] = []  # each `role=HEADER`
    force: bool = False  # replace a case file that was edited


class ImportedFile(Struct):
    source: str
    format: str
    file: str | None  # None when the plugin has all of its cases in other files
    status: FileStatus
    cases: list[str]


class ImportedCases(Struct):
    imported: int = 0  # new or changed
    duplicates: int = 0
    files: list[ImportedFile] = []
    not_carried: list[NotCarried] = []
    without_checks: list[str] = []
    skipped: list[Skipped] = []
    warnings: list[str] = []


class FileReading(Protocol):
    """Of one file and those that it names."""

    included: set[str]  # the identities of those

    def read(self, file: str) -> bytes: ...

    def find(self, pattern: str, beside: str) -> list[tuple[str, bytes]]: ...


class Origin(Protocol):
    """Where the files of tests are."""

    def reading(self) -> FileReading: ...

    def identity(self, file: str) -> str:
        """The same for each name of one file."""

    def source(self, file: str) -> str:
        """How its case file remembers it."""


class _Disk(NamedTuple):
    plugin: Path
    limits: Limits

    def reading(self) -> Reading:
        return Reading(self.limits)

    def identity(self, file: str) -> str:
        return os.path.realpath(file)

    def source(self, file: str) -> str:
        return Path(os.path.relpath(self.identity(file), self.plugin.resolve())).as_posix()


def import_cases(context: Context, request: CaseImport) -> ImportedCases:
    found = find_tests(request.paths, context.root / CASES)
    return import_found(context, request, found, _Disk(context.folder.root, context.limits))


def import_found(
    context: Context, request: CaseImport, found: list[Found], origin: Origin
) -> ImportedCases:
    """Writes one case file for each file of tests."""
    run = _Import(context, request, origin)
    for tests in run.read(found):
        try:
            run.write(tests)
        except _REFUSALS as error:
            run.result.skipped.append(Skipped(tests.file, _WHOLE_FILE, str(error)))
    if not run.result.files and not run.result.skipped:
        run.result.skipped.append(Skipped(", ".join(request.paths), "all", "it holds no tests"))
    return run.result


class _Tests(NamedTuple):
    file: str
    format: str
    items: list[Item]


class _Import:
    def __init__(self, context: Context, request: CaseImport, origin: Origin) -> None:
        self._origin = origin
        self.result = ImportedCases()
        self._request = request
        self._columns = parse_mapping(request.columns, ROLES)
        self._limits = context.limits
        self._folder = context.folder
        plugin = self._folder.load()
        self._cases: dict[str, list[Case]] = {}  # by file
        for case in plugin.cases:
            self._cases.setdefault(plugin.case_places[case.id].file, []).append(case)
        stamps = ((file, stamp_of(self._folder.read_text(file) or "")) for file in self._cases)
        self._earlier = {stamp.source: (file, stamp) for file, stamp in stamps if stamp}

    def read(self, files: list[Found]) -> Iterator[_Tests]:
        """Without the files that another of them includes."""
        read: list[_Tests | Skipped] = []
        included: set[str] = set()
        passed_over = []
        identity = self._origin.identity
        for file, is_named in files:
            reading = self._origin.reading()
            try:
                source = Source(file, reading.read(file), self._limits, reading.find, self._columns)
                name, items = read_tests(source)
                read.append(_Tests(file, name, bounded(items, self._limits)))
                included |= reading.included - {identity(file)}
            except _REFUSALS as error:
                if is_named or not isinstance(error, UnknownFormatError):
                    read.append(Skipped(file, _WHOLE_FILE, str(error)))
                else:
                    passed_over.append(file)
            except RecursionError:
                read.append(Skipped(file, _WHOLE_FILE, "it is nested too deeply"))
        if unread := [file for file in passed_over if identity(file) not in included]:
            self.result.warnings.append(
                f"passed over {count(len(unread), 'file')} with no tests, such as {unread[0]}; "
                "name such a file itself to see why"
            )
        for one in read:
            if identity(one.file) in included:
                continue
            if isinstance(one, Skipped):
                self.result.skipped.append(one)
            else:
                yield one

    def write(self, tests: _Tests) -> None:
        source = self._origin.source(tests.file)
        name = slug(Path(tests.file).name.partition(".")[0]) or "imported"
        file = self._earlier[source][0] if source in self._earlier else self._free_file(name)
        others = {case.id: case for at in self._cases if at != file for case in self._cases[at]}
        made = convert(tests.items, name, self._request.agent, others)
        result = self.result
        result.skipped += made.skipped
        if not (made.cases or made.duplicates):
            if not made.skipped:
                raise BadRecordError("it holds no tests")
            return
        before = {case.id: case for case in self._cases.get(file, [])}
        status = self._put(file, source, made.cases) if made.cases else "unchanged"
        is_new = status in ("written", "updated")
        imported = sum(is_new and before.get(case.id) != case for case in made.cases)
        result.imported += imported
        result.duplicates += made.duplicates + len(made.cases) - imported
        ids = [case.id for case in made.cases]
        result.files.append(
            ImportedFile(tests.file, tests.format, file if ids else None, status, ids)
        )
        result.not_carried += made.not_carried
        result.without_checks += (case.id for case in made.cases if not case.checks)
        result.warnings += (f"{tests.file}: {note}" for note in made.notes)
        if is_new and (gone := sorted(before.keys() - set(ids))):
            removed = f"removed {count(len(gone), 'case')} that {tests.file} no longer gives"
            result.warnings.append(f"{file}: {removed}, such as {gone[0]!r}")

    def _put(self, file: str, source: str, cases: list[Case]) -> FileStatus:
        text = stamped(cases, source)
        new, old = stamp_of(text), self._earlier[source][1] if source in self._earlier else None
        if old and new and not (old.is_edited and self._request.force):
            if old.digest == new.digest:
                return "edited" if old.is_edited else "unchanged"
            if old.is_edited:
                fix = "pass --force to replace it, and lose those edits"
                raise BadRecordError(f"it has changed, but {file} was edited since; {fix}")
        if len(text.encode()) > self._limits.authored_bytes:
            raise too_many(self._limits)
        loader = PluginLoader(self._limits)  # a file that cannot be loaded would stop every command
        loader.add_cases(text, file)
        loader.finish()
        self._folder.write_text(file, text, overwrite=old is not None)
        self._cases[file] = cases
        return "updated" if old else "written"

    def _free_file(self, name: str) -> str:
        stems = (f"{CASES}/{name}" + (f"-{number}" if number > 1 else "") for number in counter(1))
        return next(f"{stem}.yaml" for stem in stems if self._folder.find(stem) is None)
