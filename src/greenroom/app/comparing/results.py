"""Compares two sets of runs that were scored elsewhere. It reads the caller's files and stores
nothing, so it is no operation of the edge."""

import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from contextlib import closing
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory

from greenroom.app.context import Context
from greenroom.app.ingest.batches import Arrival, Imported, RawTrace
from greenroom.app.ingest.importing import import_files
from greenroom.core.diagnostic import Diagnostic, Place
from greenroom.core.errors import BadRecordError, GreenroomError
from greenroom.core.figures import count
from greenroom.core.limits import setting, size
from greenroom.core.tables.columns import parse_mapping
from greenroom.evals.comparing.report import Comparison
from greenroom.evals.comparing.score_files import ROLES, holds_traces, read_scores
from greenroom.evals.comparing.scored import Given, Reading, Scored, compare_scored, scored_job
from greenroom.store.files.trace_files import (
    STANDARD_INPUT,
    TraceFile,
    can_be_read_again,
    find_files,
)
from greenroom.store.files.trace_streams import parts_of
from greenroom.traces.assembly import assemble_with_doubt
from greenroom.traces.span import decode_fragment, merged
from greenroom.traces.tables import layout

_SKIPS_SHOWN = 5
_MADE_UP_ID = re.compile("[0-9a-f]{16}")


def compare_results(
    context: Context,
    paths: tuple[str, str],
    reading: Reading,
    trials: tuple[str | None, str | None] = (None, None),
    columns: Sequence[str] = (),
) -> Comparison:
    """Each path is a file, a folder or `-`. `columns` are ROLE=HEADER."""
    named = parse_mapping(columns, {**layout.ROLES, **ROLES})
    notes: list[str] = []
    read = {path: _Side(context, path, named, notes).read() for path in dict.fromkeys(paths)}
    after = deepcopy(read[paths[1]]) if paths[0] == paths[1] else read[paths[1]]
    baseline, draft = Given(paths[0], read[paths[0]], trials[0]), Given(paths[1], after, trials[1])
    report = compare_scored(baseline, draft, reading)
    report.notes = notes + report.notes
    return report


class _Side:
    """It is also the sink of an import, for the files that hold traces."""

    def __init__(
        self, context: Context, path: str, columns: Mapping[str, str], notes: list[str]
    ) -> None:
        self._context, self._path, self._columns, self._notes = context, path, columns, notes
        self._runs: list[Scored] = []
        self._seen: set[object] = set()
        self._copy: str | None = None

    def read(self) -> list[Scored]:
        files, _ = find_files([self._path])
        with TemporaryDirectory() as spare:
            if not can_be_read_again(self._path):
                files = [self._copied(Path(spare, "piped"))]
            traces = [file.name for file in files if not self._read_plain(file)]
            if traces:
                self._import(traces)
        if not self._runs:
            raise GreenroomError.of("no-scores", "it holds no runs", at=Place(self._path))
        return self._runs

    def _copied(self, copy: Path) -> TraceFile:
        """A file is looked at before it is read, which a pipe does not allow."""
        is_input = self._path == STANDARD_INPUT
        pipe = sys.stdin.buffer if is_input else Path(self._path).open("rb")  # noqa: SIM115
        with pipe, copy.open("wb") as file:
            shutil.copyfileobj(pipe, file)
        self._copy = str(copy)
        return TraceFile(self._copy, None)

    def _named(self, file: str) -> str:
        return file.replace(self._copy, self._path) if self._copy else file

    def _read_plain(self, file: TraceFile) -> bool:
        """False for a file of traces, and for one that an import will say is unreadable."""
        limits, is_plain = self._context.limits, False
        try:
            with closing(parts_of(file, lambda _: None, [])) as parts:  # type: ignore[type-var]
                for part in parts:
                    name = self._named(part.name)
                    with part.open() as stream:
                        data = stream.read(limits.record_bytes + 1)
                    if not is_plain and holds_traces(data, name, self._columns, limits):
                        return False
                    is_plain = True
                    if len(data) > limits.record_bytes:
                        message = f"it holds more than {size(limits.record_bytes)} of scores"
                        fix = (
                            f"keep only the case and the score, or raise {setting('record_bytes')}"
                        )
                        raise GreenroomError.of("too-large", message, fix, Place(name))
                    found = read_scores(data, name, self._columns, limits)
                    self._runs += found.runs
                    self._notes += found.notes
        except OSError as error:
            message = f"it cannot be read: {error.strerror or error}"
            raise GreenroomError.of(
                "unreadable", message, at=Place(self._named(file.name))
            ) from None
        return is_plain

    def _import(self, files: Sequence[str]) -> None:
        columns = [f"{role}={name}" for role, name in self._columns.items() if role in layout.ROLES]
        result = import_files(self._context, files, self, columns=columns)
        if result.skipped:  # going on without them could change the verdict
            raise GreenroomError(
                *(
                    Diagnostic(
                        "unreadable", f"{one.where}: {one.reason}", Place(self._named(one.file))
                    )
                    for one in result.skipped[:_SKIPS_SHOWN]
                )
            )
        if result.duplicates:
            twice = count(result.duplicates, "run")
            self._notes.append(f"{self._path} holds {twice} twice; each counts once.")

    def jobs(self, arrivals: Sequence[Arrival]) -> Imported:
        result = Imported()
        for entry, file, where in arrivals:
            job = entry.record.job
            # Two runs of a case can go exactly alike. Only a trial or an id tells them from a copy.
            has_own_id = job.case not in (None, job.id) and not _MADE_UP_ID.fullmatch(job.id)
            whole = (entry.shape, hash(entry.body))
            if whole in self._seen and (has_own_id or job.trial is not None):
                result.duplicates += 1
            else:
                result.imported += 1
                self._seen.add(whole)
                self._runs.append(scored_job(entry.record, self._named(file), where))
        return result

    def traces(self, traces: Sequence[RawTrace]) -> Imported:
        result = Imported()
        for trace in traces:
            where = f"trace {trace.id}"
            try:
                record, _ = assemble_with_doubt(merged(list(map(decode_fragment, trace.fragments))))
            except (BadRecordError, RecursionError) as error:
                result.skip(trace.file, where, str(error))
                continue
            result.imported += 1
            if record:
                self._runs.append(scored_job(record, self._named(trace.file), where))
        return result
