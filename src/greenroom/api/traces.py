"""Traces as jobs, and their coverage."""

import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Self, TypeAlias
from weakref import finalize

from greenroom.api.calling import Location, call
from greenroom.app.context import Context
from greenroom.app.coverage.reporting import CoverageRequest, report_coverage
from greenroom.app.ingest.batches import Skipped
from greenroom.app.jobs.detail import JobDetail, JobRequest, show_job
from greenroom.app.opening import open_context
from greenroom.app.operation import checked
from greenroom.core.errors import GreenroomError
from greenroom.coverage.report import Report
from greenroom.coverage.traffic import Unit
from greenroom.store.job_reader import all_ids
from greenroom.store.location import DEFAULT_TENANT

Job: TypeAlias = JobDetail  # has the keys of `greenroom job show --json`
Coverage: TypeAlias = Report  # has the keys of `greenroom coverage --json`


class Traces:
    """The jobs of some trace files, in a temporary store that goes with this object."""

    def __init__(self, context: Context, skipped: list[Skipped], closing: ExitStack) -> None:
        self.skipped = skipped  # each record that could not be read: file, where, reason
        self._context = context
        self._closing = finalize(self, closing.close)
        with context.store().reading() as connection:
            self._ids = all_ids(connection)

    def __len__(self) -> int:
        return len(self._ids)

    def __iter__(self) -> Iterator[Job]:
        """Reads one job at a time."""
        return map(self.job, self._ids)

    def job(self, job_id: str) -> Job:
        """By its id, or the start of it."""
        return show_job(self._open(), checked(JobRequest(job=job_id)))

    def coverage(
        self, *, agent: str | None = None, since: str | None = None, by: Unit = "conversation"
    ) -> Coverage:
        """Against the plugin's cases as they are now."""
        request = CoverageRequest(agent=agent, since=since, by=by)
        return report_coverage(self._open(), checked(request))

    def close(self) -> None:
        self._closing()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self) -> Context:
        if not self._closing.alive:
            raise GreenroomError.of("closed", "these traces are closed", "load them again")
        return self._context


def load_traces(
    *paths: Location, plugin: Location = ".", columns: Mapping[str, str] | None = None
) -> Traces:
    """Reads files and folders in any format that `greenroom import` takes, and stores nothing.

    `columns` gives the header for each role, where a table's cannot be guessed.
    """
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise GreenroomError.of("usage", "no paths are given", "call load_traces(*paths)")
    files = [os.fspath(path) for path in paths]
    named = [f"{role}={header}" for role, header in (columns or {}).items()]
    folder = Path(plugin).absolute()  # the caller may move to another folder meanwhile
    with ExitStack() as closing:
        opening = open_context(folder, environment=os.environ, files=files, columns=named)
        context = closing.enter_context(opening)
        if skipped := context.skipped:
            said = f"{skipped[0].file}: {skipped[0].where}: {skipped[0].reason}"
            warnings.warn(f"records were skipped, such as {said}", stacklevel=2)
        return Traces(context, skipped, closing.pop_all())


def measure_coverage(
    *paths: Location,
    plugin: Location = ".",
    agent: str | None = None,
    since: str | None = None,
    by: Unit = "conversation",
    tenant: str = DEFAULT_TENANT,
) -> Coverage:
    """Of these trace files alone or, with none, of the tenant's stored jobs."""
    if not paths:
        request = CoverageRequest(agent=agent, since=since, by=by)
        return call(report_coverage, request, plugin, tenant)
    with load_traces(*paths, plugin=plugin) as traces:
        return traces.coverage(agent=agent, since=since, by=by)
