"""The jobs that an operation looks at: the store's, or those of some files alone."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from greenroom.app.context import Context
from greenroom.app.importing import ImportRequest, import_traces
from greenroom.app.selection import Selection
from greenroom.app.window import moment_of
from greenroom.core.diagnostic import Diagnostic, Place, warning
from greenroom.core.errors import GreenroomError, NotFoundError
from greenroom.core.figures import count
from greenroom.core.job import Record
from greenroom.coverage.agent_map import AgentMap
from greenroom.coverage.traffic import Traffic
from greenroom.spec.plugin import Plugin
from greenroom.store.database import Store
from greenroom.store.job_reader import ids_starting_with, turns_of
from greenroom.store.traffic_reader import read_traffic

MOST_TURNS = 1000
_SKIPS_SHOWN = 5


@dataclass
class Source:
    store: Store
    selection: Selection
    since: int | None
    warnings: list[Diagnostic] = field(default_factory=list)

    def traffic(self, plugin: Plugin) -> Traffic:
        origins = (case.kept_from for case in plugin.cases)
        with self.store.reading() as connection:
            return read_traffic(
                connection,
                unit=self.selection.by,
                agent=self.selection.agent,
                since=self.since,
                is_money=AgentMap(plugin).counts_as_money,
                kept_jobs=[origin.job for origin in origins if origin and origin.job],
            )

    def turns(self, job_id: str) -> list[Record]:
        """The jobs that count as one with this job, in time; at most MOST_TURNS."""
        with self.store.reading() as connection:
            return turns_of(connection, job_id, self.selection.by, MOST_TURNS)

    def resolve(self, prefix: str) -> str:
        """The id of the one job whose id is, or starts with, the prefix."""
        with self.store.reading() as connection:
            found = ids_starting_with(connection, prefix, 3) if prefix else []
        if len(found) == 1 or found[:1] == [prefix]:
            return found[0]
        if found:
            message = f"several jobs' ids start with {prefix!r}, such as {found[0]} and {found[1]}"
            raise GreenroomError.of("ambiguous-job", message, "give more of the id")
        if self.selection.files:
            raise NotFoundError.of("no-job", f"there is no job {prefix!r} in those files")
        fix = "`greenroom job list` shows the stored jobs, and `greenroom import FILE` adds more"
        raise NotFoundError.of("no-job", f"there is no job {prefix!r}", fix)


def open_source(context: Context, selection: Selection) -> Source:
    since = moment_of(selection.since, "--since", context.now())
    if not selection.files:
        return Source(context.store(), selection, since)
    store = context.scratch_store()
    result = import_traces(context, ImportRequest(selection.files), into=store)
    skipped = [(f"{one.where}: {one.reason}", Place(one.file)) for one in result.skipped]
    if not result.read_anything:
        raise GreenroomError(*(Diagnostic("unreadable", *one) for one in skipped[:_SKIPS_SHOWN]))
    found = [warning("skipped", f"skipped {text}", place) for text, place in skipped[:_SKIPS_SHOWN]]
    if result.skipped_total > _SKIPS_SHOWN:
        found.append(warning("skipped", f"{count(result.skipped_total, 'record')} skipped in all"))
    found += _notes(result.warnings, result.not_jobs)
    return Source(store, selection, since, found)


def _notes(warnings: Iterable[str], not_jobs: int) -> list[Diagnostic]:
    notes = [warning("import", text) for text in warnings]
    if not_jobs:
        text = f"left out {count(not_jobs, 'trace')} with no agent, model or tool span"
        notes.append(warning("not-jobs", text))
    return notes


def require_jobs(traffic: Traffic) -> None:
    if not traffic.groups:
        fix = "run `greenroom import FILE` first, or give `--from FILE`"
        raise GreenroomError.of("no-jobs", "there are no jobs to work from", fix)
