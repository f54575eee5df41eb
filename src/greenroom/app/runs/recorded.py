"""The recordings that a run can be given, and the one that a job's record holds."""

import os
from contextlib import suppress
from typing import NamedTuple

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.jobs.finding import no_such_job, resolve_job
from greenroom.app.operation import Name, Request, operation
from greenroom.app.plugins.versions import context_of, running_version
from greenroom.app.testing.secrets import secrets_in
from greenroom.core.access import ADMINISTER, VIEW_CONTENT
from greenroom.core.diagnostic import Place, did_you_mean
from greenroom.core.errors import ConflictError, GreenroomError, NotFoundError
from greenroom.core.message import Json
from greenroom.core.redaction import Redactor
from greenroom.evals.cassettes.format import (
    CASSETTES,
    STEPS,
    Cassette,
    cassette_text,
    file_of,
    read_cassette,
)
from greenroom.evals.cassettes.recording import cassette_of
from greenroom.evals.cassettes.redacting import redacted
from greenroom.spec.case import Case
from greenroom.spec.program import Program
from greenroom.spec.yaml.compose import too_large
from greenroom.store.job_reader import stored_jobs

_PASTED = "the pasted recording"


class ReplayRequest(Request):
    """Give one of `recording`, `text` and `after`."""

    recording: Name | None = None  # a name that `run.recordings` gives
    text: str | None = None
    history: list[dict[str, Json]] | None = None  # chat messages; None: its case's, if it has one
    live_tools: bool = False
    after: Name | None = None  # a replay, whose recording's next turn this one plays


class RecordingsQuery(Request):
    name: Name  # of an agent or a flow
    recording: Name | None = None  # only this one
    content: bool = True  # False: no input and no history, and so no look at content


class Recording(Struct):
    name: str
    case: str | None
    turns: int  # a run replays one
    has_content: bool = False
    input: Json = None
    history: list[dict[str, Json]] = []


class Recordings(Struct):
    recordings: list[Recording]


class StepsQuery(Request):
    job: Name


class RecordedSteps(Struct):
    text: str
    outputs: int  # of tools, models and people
    placeholders: int


class Picked(NamedTuple):
    cassette: Cassette
    name: str | None
    case: Case | None


@operation("run.recordings", ADMINISTER)
def list_recordings(context: Context, query: RecordingsQuery) -> Recordings:
    """The recordings of an agent or a flow. Their cases' input and history need `content`."""
    context = context_of(context, running_version(context))
    program = context.tenant.programs.draft()
    cases = _cases_by_recording(context, program, query.name)
    names = [_named(query.recording, query.name, cases)] if query.recording else cases
    found = []
    for name in names:
        case = cases[name]
        one = Recording(name, case.id if case else None, len(case.turns) or 1 if case else 1)
        if case and query.content and context.person.content:
            one.has_content, one.input, one.history = True, input_of(case), case.history
        found.append(one)
    if shown := sum(one.has_content for one in found):
        context.record("content.view", query.recording, route="run.recordings", count=shown)
    return Recordings(found)


@operation("run.steps", VIEW_CONTENT)
def recorded_steps(context: Context, query: StepsQuery) -> RecordedSteps:
    """The recording of a job that ran here and has ended, redacted. Nothing is written."""
    job_id = resolve_job(context, query.job)
    with context.store().reading() as connection:
        stored = stored_jobs(connection, [job_id]).get(job_id)
    if stored is None:
        raise no_such_job(context, job_id)
    record = stored.record()
    if record.job.starter is None or record.job.ended_at is None or record.job.parent:
        message = f"the job {job_id} was imported, is a child job, or has not ended"
        raise ConflictError.of("no-steps", message)
    context.look("run.steps", [job_id])
    redactor = Redactor(secrets_in(os.environ))
    cassette = redacted(cassette_of([record]), redactor)
    outputs = len(cassette.results) + len(cassette.replies) + len(cassette.answers)
    return RecordedSteps(cassette_text(cassette), outputs, len(redactor.report()))


def input_of(case: Case, turn: int = 1) -> Json:
    inputs = case.turns or [case.input]
    return inputs[turn - 1] if turn <= len(inputs) else None


def case_of(context: Context, program: Program, target: str, recording: str) -> Case | None:
    running = context_of(context, running_version(context))
    return _cases_by_recording(running, program, target).get(recording)


def pick(context: Context, program: Program, target: str, request: ReplayRequest) -> Picked:
    if (request.recording is None) == (request.text is None):
        raise GreenroomError.of("usage", "pick a recording or paste one, and not both")
    if request.recording is None:
        text = request.text or ""
        if len(text) > context.limits.authored_bytes:
            raise too_large(Place(_PASTED), context.limits)
        return Picked(read_cassette(text, _PASTED), None, None)
    context = context_of(context, running_version(context))
    cases = _cases_by_recording(context, program, target)
    try:
        name = _named(request.recording, target, cases)
    except NotFoundError as error:
        if not context.folder.is_read_only:
            raise
        message = f"in the installed revision, {error.diagnostics[0].message}"
        fix = "a recording that only the draft has must be installed first, or pasted"
        raise NotFoundError.of("no-recording", message, fix) from None
    try:
        return Picked(_read(context, name), name, cases[name])
    except GreenroomError:
        if context.person.content:
            raise
        fix = "someone with the `content` permission sees why"
        message = "the recording cannot be read"
        raise GreenroomError.of("bad-cassette", message, fix, Place(name)) from None


def _read(context: Context, name: str) -> Cassette:
    return read_cassette(context.folder.read_text(name) or "", name)


def _cases_by_recording(context: Context, program: Program, target: str) -> dict[str, Case | None]:
    """A recording belongs to its case's agent or flow, else to the one that it names itself."""
    program.runnable(target)
    is_flow = target in program.flows
    files = context.folder.json_files_in(STEPS if is_flow else CASSETTES)
    cases = context.folder.load().cases if files else ()
    by_file = {file_of(case.id, is_flow=is_flow): case for case in cases}
    found = {}
    for file in files:
        case = by_file.get(file)
        owner = case.target if case else None
        if owner is None:
            with suppress(GreenroomError):  # it is listed, and picking it says what is wrong
                owner = _read(context, file).target
        if owner in (None, target):
            found[file] = case
    return found


def _named(asked: str, target: str, cases: dict[str, Case | None]) -> str:
    """By its path in the plugin, its file's name, or its case's id."""
    for name, case in cases.items():
        own = name.rpartition("/")[2]
        if asked in (name, own, own.removesuffix(".json"), case and case.id):
            return name
    stems = [name.rpartition("/")[2].removesuffix(".json") for name in cases]
    fix = did_you_mean(asked.rpartition("/")[2].removesuffix(".json"), stems)
    fix = fix or "`greenroom test --record` writes one for each case"
    raise NotFoundError.of("no-recording", f"{target} has no recording {asked!r}", fix)
