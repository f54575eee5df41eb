"""The operations that list jobs: one by one, and grouped by path."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.jobs.text_matching import match_new_patterns
from greenroom.app.operation import Count, Request, operation
from greenroom.app.selection import Selection
from greenroom.app.times import moment_of
from greenroom.core.access import VIEW, VIEW_CONTENT
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.errors import GreenroomError
from greenroom.core.failure import FailureType
from greenroom.core.figures import timestamp
from greenroom.core.job import Origin, Status
from greenroom.coverage.agent_map import AgentMap, Path
from greenroom.coverage.traffic import Signature
from greenroom.store.interned import SIGNATURES
from greenroom.store.job_search import JobFilter, Listed, find_jobs


class PathQuery(Request):
    agent: str | None = None
    functions: list[str] = []  # each must be on the path; `*` is any run of characters
    flags: list[str] = []
    since: str | None = None
    limit: Count = 20  # 0: all
    offset: Count = 0


class JobQuery(PathQuery):
    path: list[str] | None = None  # exactly these functions, in any order
    status: Status | None = None
    until: str | None = None
    conversation: str | None = None
    replays: bool = False  # list them too
    text: str | None = None  # needs `content`
    search_depth: Count = 0  # look for the text in only so many of the latest jobs; 0: in all


class JobRow(Struct):
    id: str
    agent: str | None
    status: Status
    path: list[str]
    request: str | None  # None without `content`
    started_at: str | None
    seconds: float | None
    score: float | None
    conversation: str | None
    flags: list[str]
    starter: str | None  # of a job that Greenroom ran
    is_flow: bool
    parent: str | None
    is_replay: bool


class JobList(Struct):
    total: int
    jobs: list[JobRow]  # the last to arrive, oldest first
    changing: list[str]  # the functions on those paths that do more than read
    is_partial: bool = False  # the text was not looked for in every job
    replays_left_out: int = 0


class PathRow(Struct):
    tools: list[str]
    jobs: int
    capability: str
    is_tested: bool
    example: str


class PathList(Struct):
    total: int
    jobs: int
    paths: list[PathRow]  # busiest first
    changing: list[str]


@operation("job.list", VIEW)
def list_jobs(context: Context, query: JobQuery) -> JobList:
    """The latest jobs to arrive that match the filters. Requests need `content`."""
    if query.text:
        context.require(VIEW_CONTENT, "searching text")
    plugin = context.folder.load()
    agent_map = AgentMap(plugin)
    match_new_patterns(context.store(), plugin, context.progress)
    wanted = JobFilter(
        status=query.status,
        since=moment_of(query.since, "--since", context.now()),
        until=moment_of(query.until, "--until", context.now()),
        conversation=query.conversation,
        replays=query.replays,
        text=query.text,
        search_depth=query.search_depth or None,
    )
    with context.store().reading() as connection:
        if query.agent or query.functions or query.flags or query.path is not None:
            known = context.tenant.signatures.all(connection, with_replays=True)
            _check_flags(query.flags, agent_map, known.values())
            fits = _filter(query, agent_map, query.path)
            wanted.signatures = [number for number, one in known.items() if fits(one)]
        found = find_jobs(connection, wanted, query.limit, query.offset)
        signatures = SIGNATURES.values(connection, (one.signature for one in found.jobs))
    if context.person.content:
        context.look("job.list", [one.job.id for one in found.jobs])
    if query.text:  # even "no job says that" tells something of content; the text is not recorded
        context.record("content.search", matches=found.total)
    types = {number: failure_types(one, agent_map) for number, one in signatures.items()}
    rows = [_row(one, types[one.signature], context.person.content) for one in found.jobs]
    changing = filter(agent_map.catalog.changes, {name for row in rows for name in row.path})
    return JobList(found.total, rows, sorted(changing), found.is_partial, found.replays_left_out)


@operation("job.paths", VIEW)
def list_paths(context: Context, query: PathQuery) -> PathList:
    """Jobs grouped by the functions that they called, each path tested or not."""
    selection = Selection(since=query.since, by="trace")
    measured, _ = context.tenant.measurements.of(selection, may_lag=True)
    fits = _filter(query, measured.tally.map, None)
    tested = measured.board.path_cases
    rows: dict[tuple[Path, bool], PathRow] = {}
    for tally, group in measured.tally.groups:
        if fits(group.signature):
            key = (tally.path, tally in tested)
            row = rows.get(key)
            if row is None:
                row = rows[key] = PathRow([], 0, tally.capability.spec.name, key[1], group.example)
            row.jobs += group.jobs
    busiest = sorted(rows, key=lambda key: -rows[key].jobs)[query.offset :][: query.limit or None]
    for key in busiest:
        rows[key].tools = sorted(key[0])
    changing = measured.tally.map.changing(frozenset().union(*(key[0] for key in busiest)))
    jobs = sum(row.jobs for row in rows.values())
    return PathList(len(rows), jobs, [rows[key] for key in busiest], sorted(changing))


def _check_flags(flags: list[str], agent_map: AgentMap, signatures: Iterable[Signature]) -> None:
    """A mistyped flag would otherwise read as "no such failures"."""
    known = {*map(str, FailureType), *(custom.name for custom in agent_map.custom)}
    if set(flags) <= known:
        return
    marks = {mark for signature in signatures for mark in signature.marks}
    known |= agent_map.user_types(frozenset(), marks)
    for flag in set(flags) - known:
        fix = did_you_mean(flag, known) or f"the flags are {', '.join(sorted(known))}"
        raise GreenroomError.of("no-flag", f"there is no flag {flag!r}", fix)


def _filter(
    query: PathQuery, agent_map: AgentMap, exactly: list[str] | None
) -> Callable[[Signature], bool]:
    patterns, flags = agent_map.path(query.functions), set(query.flags)
    whole = None if exactly is None else agent_map.path(exactly)

    def fits(signature: Signature) -> bool:
        if query.agent and signature.agent != query.agent:
            return False
        if not (patterns or flags or whole is not None):
            return True
        path = agent_map.path(signature.functions)
        for pattern in patterns - path:
            if "*" not in pattern or not any(
                agent_map.catalog.fits(pattern, name) for name in path
            ):
                return False
        has_flags = not flags or flags <= agent_map.failure_types(path, signature.marks)
        return has_flags and whole in (None, path)

    return fits


def failure_types(signature: Signature, agent_map: AgentMap) -> list[str]:
    return sorted(agent_map.failure_types(agent_map.path(signature.functions), signature.marks))


def _row(listed: Listed, flags: list[str], with_content: bool) -> JobRow:
    job = listed.job
    return JobRow(
        id=job.id,
        agent=job.agent,
        status=job.status,
        path=job.path,
        request=listed.request if with_content else None,
        started_at=time_or_none(job.started_at),
        seconds=seconds_between(job.started_at, job.ended_at),
        score=job.score,
        conversation=job.conversation,
        flags=flags,
        starter=job.starter.name if job.starter else None,
        is_flow=job.is_flow,
        parent=job.parent,
        is_replay=job.origin is Origin.REPLAY,
    )


def time_or_none(nanoseconds: int | None) -> str | None:
    return None if nanoseconds is None else timestamp(nanoseconds)


def seconds_between(start: int | None, end: int | None) -> float | None:
    return None if start is None or end is None else (end - start) / 1e9
