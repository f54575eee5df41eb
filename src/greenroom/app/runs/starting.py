"""The operations that list what can be run, and start it."""

import secrets
from typing import Literal, NamedTuple

from msgspec import Struct
from sqlalchemy import Connection

from greenroom.app.context import Context
from greenroom.app.operation import Name, Nothing, Request, operation
from greenroom.app.plugins.standing import behind
from greenroom.app.plugins.versions import DRAFT, Opened, opened, running_version
from greenroom.app.runs.expiring import REPLAY_LIFE
from greenroom.app.runs.handing import hand_over, pool_for
from greenroom.app.runs.holders import LEASE
from greenroom.app.runs.recorded import ReplayRequest, input_of, pick
from greenroom.app.runs.replay_turns import Turn, turn_after, turns_in
from greenroom.app.runs.replays import catalog_with, recorded_listings
from greenroom.app.runs.settling import write_first_record
from greenroom.app.runs.values import value_from
from greenroom.core.access import ADMINISTER, OPERATE, VIEW, VIEW_CONTENT
from greenroom.core.codec import encoded
from greenroom.core.errors import (
    ConflictError,
    ForbiddenError,
    GreenroomError,
    NotFoundError,
    TooLargeError,
)
from greenroom.core.job import Origin, Record, Status
from greenroom.core.limits import setting, size
from greenroom.core.message import Json, Message
from greenroom.evals.running import history_from
from greenroom.runtime.harness.running import require_safe_tools
from greenroom.runtime.journal import Start
from greenroom.runtime.ports import SetupError
from greenroom.runtime.record import history_after
from greenroom.spec.agent import Agent
from greenroom.spec.flow import Flow
from greenroom.spec.program import Program
from greenroom.store import policies, runs
from greenroom.store.job_reader import stored_jobs
from greenroom.store.job_search import JobFilter, find_jobs
from greenroom.store.pooled_runs import Pooled
from greenroom.store.programs import pin
from greenroom.store.recordings import Replayed, add_recording


class Runnable(Struct):
    name: str
    kind: Literal["agent", "flow"]
    description: str | None
    model: str | None
    input: Json  # its JSON Schema; None takes text for an agent, and anything for a flow
    file: str


class Runnables(Struct):
    plugin: str
    revision: str
    runnables: list[Runnable]
    is_draft: bool = True  # no revision is installed
    newer: str | None = None  # the head, when it is not the installed revision
    draft_differs: bool = False  # from the installed revision, in an agent, a flow or a tool


class RunRequest(Request):
    name: Name  # of an agent or a flow
    input: Json = None  # text is read as JSON where the input is not text
    subject: Name | None = None
    conversation: Name | None = None  # goes on from the last job that has this id
    replay: ReplayRequest | None = None  # answer it from a recording; needs the admin role
    nodes: Name | None = None  # pool=NAME; with Temporal and none named, the pool `default`
    draft: bool = False  # in place of the installed revision; needs admin, and four eyes off


class Started(Struct):
    id: str
    kind: Literal["agent", "flow"]
    revision: str
    is_draft: bool  # it runs the plugin's folder as it is now
    newer: str | None = None  # these two as in `run.list`
    draft_differs: bool = False
    pool: str | None = None  # whose nodes run it


class _Replay(NamedTuple):
    about: Replayed
    body: bytes
    given: Json
    history: tuple[Message, ...]
    earlier: list[Record]


@operation("run.list", VIEW)
def list_runnables(context: Context, _request: Nothing) -> Runnables:
    """The agents and flows that can run, with the input that each takes. Nothing is imported."""
    running = running_version(context)
    program = running.program()
    found = [
        Runnable(
            name,
            "agent" if isinstance(spec, Agent) else "flow",
            spec.description,
            spec.model if isinstance(spec, Agent) else None,
            spec.input,
            program.lines[name].file,
        )
        for name in (*program.agents, *program.flows)
        for spec in [program.runnable(name)]
    ]
    plugin = context.folder.name_of(program.plugin)
    return Runnables(plugin, program.revision, found, running.is_draft, *behind(context, running))


@operation("run.start", OPERATE)
def start_run(context: Context, request: RunRequest) -> Started:
    """Start a job, and return at once. `run.progress` follows it. A replay needs admin, and so
    does the draft once a revision is installed."""
    if request.replay:
        context.require(ADMINISTER, "a replay, whose recording decides what the model says,")
    tenant, running = context.tenant, running_version(context)
    if request.draft and not running.is_draft:
        running = _draft_in_its_place(context)
    program = running.program()
    spec = _runnable(context, running, program, request.name)
    pool = pool_for(request.nodes)
    replay = request.replay and _replay_for(context, program, request, request.replay, pool)
    given = _input_for(spec, replay.given if replay else request.input, context)
    if replay is None and pool is None:  # only a node may have what its sources need
        tenant.runner.prepare(program, program.reached_from(request.name))
    origin = Origin.REPLAY if replay else Origin.LIVE
    kind: Literal["agent", "flow"] = "agent" if isinstance(spec, Agent) else "flow"
    with context.store(create=True).writing() as connection:
        now = context.now()
        turns = replay.earlier if replay else _earlier_turns(context, connection, request)
        start = Start(
            job=origin.id_prefix + secrets.token_hex(8),
            kind=kind,
            name=request.name,
            given=given,
            plugin=context.folder.name_of(program.plugin),
            revision=program.revision,
            starter=context.person,
            started_at=now,
            origin=origin,
            subject=request.subject or next((t.content.subject for t in turns[::-1]), None),
            conversation=request.conversation,
            history=replay.history if replay else history_after(turns),
            earlier=tuple(turn.job.id for turn in turns),
        )
        pin(connection, program, now)
        # Without a pool, no other process takes it before this one does.
        runs.add_run(connection, start, now if pool else now + LEASE, pool)
        write_first_record(connection, start, now)
        details = {kind: request.name, "revision": program.revision}
        details |= {"pool": pool} if pool else {}
        if replay:
            about = replay.about
            add_recording(connection, start.job, about, replay.body, now + REPLAY_LIFE)
            more = {"recording": about.recording, "live_tools": about.live_tools}
            context.audit(connection, "run.replay", start.job, **details, **more)
        else:
            context.audit(connection, "run.start", start.job, **details)
    if pool:
        hand_over(tenant, [Pooled(start.job, pool, 0)])
    else:
        tenant.runner.submit(start.job)
    newer, differs = behind(context, running)
    return Started(start.job, kind, program.revision, running.is_draft, newer, differs, pool)


def _draft_in_its_place(context: Context) -> Opened:
    """Only for someone who could install it alone."""
    context.require(ADMINISTER, "running the draft in place of the installed revision")
    with context.store().reading() as connection:
        if policies.present(connection).policy.four_eyes:
            message = "under four eyes, jobs run only the installed revision"
            fix = "`greenroom test` tries the draft, and `greenroom plugin install` installs it"
            raise ForbiddenError.of("four-eyes", message, fix)
    return opened(context, DRAFT)


def _runnable(context: Context, running: Opened, program: Program, name: str) -> Agent | Flow:
    is_unknown = not running.is_draft and name not in program.lines
    drafted = (file for kind in ("agents", "flows") for file in context.folder.names_in(kind))
    if is_unknown and any(file.rpartition(".")[0] == name for file in drafted):
        message = f"only the draft has {name!r}, and jobs run {running.label}"
        raise NotFoundError.of("no-agent", message, "`greenroom plugin install` installs the draft")
    return program.runnable(name)


def _replay_for(
    context: Context, program: Program, request: RunRequest, asked: ReplayRequest, pool: str | None
) -> _Replay:
    name, given, history = request.name, request.input, asked.history
    if request.conversation is not None:
        fix = "give it its earlier messages as `history`"
        raise GreenroomError.of("usage", "a replay is part of no conversation", fix)
    try:
        require_safe_tools(program, name)
    except SetupError as error:
        raise GreenroomError.of("own-tools", str(error)) from None
    (cassette, recording, case), turn, after = (
        turn_after(context, program, name, asked)
        if asked.after
        else Turn(pick(context, program, name, asked))
    )
    if case and given is None and input_of(case, turn) is not None:
        context.require(VIEW_CONTENT, "taking the input from the recording's case")
        given = input_of(case, turn)
    if case and history is None and after is None:
        history = case.history
    if history and name in program.flows:
        raise GreenroomError.of("usage", "a flow has no conversation, so it takes no history")
    _hold_to_size(encoded(history)[1], "history", context)
    listings = recorded_listings(program, name, cassette, live_tools=asked.live_tools)
    earlier = [after] if after else []
    said = list(history_after(earlier))
    if history or pool is None:
        started = context.tenant.runner.prepare(
            program, program.reached_from(name), leave=listings, is_live=asked.live_tools
        )
        said += history_from(history or [], catalog_with(program, started, listings))
    about = Replayed(recording, asked.live_tools, turn=turn, turns=turns_in(cassette))
    return _Replay(about, encoded(cassette)[1], given, tuple(said), earlier)


def _hold_to_size(body: bytes, noun: str, context: Context) -> None:
    if len(body) > (most := context.limits.record_bytes // 4):
        fix = f"{setting('record_bytes')} raises that"
        raise TooLargeError.of("too-large", f"the {noun} is larger than {size(most)}", fix)


def _input_for(spec: Agent | Flow, given: Json, context: Context) -> Json:
    given, body = encoded(given)
    _hold_to_size(body, "input", context)
    is_empty = given is None or (isinstance(given, str) and not given.strip())
    if isinstance(spec, Flow) or spec.input is not None:
        return value_from({} if is_empty else given, spec.input, context.limits, "input")
    if is_empty:
        raise GreenroomError.of("bad-input", "the input is empty", "give the agent a request")
    return given


def _earlier_turns(context: Context, connection: Connection, request: RunRequest) -> list[Record]:
    if request.conversation is None:
        return []
    found = find_jobs(connection, JobFilter(conversation=request.conversation), 0, 0).jobs
    jobs = [one.job for one in found if one.job.agent == request.name]
    jobs = [job for job in jobs if job.origin is Origin.LIVE]
    for job in jobs:
        if job.starter is None or job.starter.name != context.person.name:
            context.require(VIEW_CONTENT, "going on with another person's conversation")
        if job.status in (Status.RUNNING, Status.WAITING):
            message = f"the conversation's job {job.id} is still {job.status}"
            raise ConflictError.of("busy", message, "let it end, or cancel it")
    stored = stored_jobs(connection, (job.id for job in jobs))
    return [stored[job.id].record() for job in jobs]
