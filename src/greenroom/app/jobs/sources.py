"""The operations that lead from a job back to its agent's file, and to its input."""

from contextlib import suppress
from typing import Literal

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.jobs.finding import no_such_job, resolve_job
from greenroom.app.operation import Name, Request, operation
from greenroom.app.plugins.versions import opened, running_version
from greenroom.core.access import KEEP, VIEW
from greenroom.core.errors import NotFoundError, PluginError
from greenroom.core.job import Job, StepKind
from greenroom.core.message import Json
from greenroom.spec.agent import agent_name_for
from greenroom.spec.flow.walking import walk
from greenroom.spec.program import Program
from greenroom.store.files.git_source import GitSource
from greenroom.store.job_reader import shape_of, stored_jobs
from greenroom.store.revisions import has_revision, saves_of


class JobQuery(Request):
    job: Name


class AgentFile(Struct):
    file: str
    keys: dict[str, int]  # the line of each of its top keys
    steps: dict[str, int]  # of a flow: the line of each step, by its id


class JobSource(Struct):
    known: Literal["ran", "installed", "draft"]  # the last two: the job records no revision
    revision: str | None  # None for the draft
    git: GitSource | None
    agents: dict[str, AgentFile]  # the job's agents and flows that it has, by the job's names
    runnable: list[str]  # those of the job's that the bench can run now


class JobInput(Struct):
    agent: str  # as the plugin names it
    input: Json
    subject: str | None
    is_later_turn: bool  # its conversation's earlier messages are not part of the input


@operation("job.source", VIEW)
def job_source(context: Context, query: JobQuery) -> JobSource:
    """The files of a job's agents and flows: in the revision that ran, else in what runs now."""
    job = _job(context, query)
    with context.store().reading() as connection:
        ran = job.revision if job.revision and has_revision(connection, job.revision) else None
    running = running_version(context)
    version = opened(context, ran) if ran else running
    source = JobSource("ran" if ran else "installed", None, None, {}, [])
    if version.is_draft:
        source.known = "draft"
    else:
        with context.store().reading() as connection:
            source.revision, saves = version.revision, saves_of(connection, version.revision)
        source.git = next((save.git for save in saves if save.git), None)
    named = [job.agent, *(s.name if s.kind is StepKind.CHILD else s.agent for s in job.steps)]
    with suppress(PluginError):
        program = version.program()
        # A job that is under way has yet to store the names of its children.
        names = sorted({*filter(None, named), *(program.lines if ran else ())})
        source.agents = {name: file for name in names if (file := _file_of(program, name))}
        now = running.program().lines
        source.runnable = [name for name in names if agent_name_for(name) in now]
    return source


@operation("job.input", KEEP)
def job_input(context: Context, query: JobQuery) -> JobInput:
    """What a job was started with, to run it again. It is a look at content."""
    job = _job(context, query)
    with context.store().reading() as connection:
        stored = stored_jobs(connection, [job.id]).get(job.id)
    content = stored.record().content if stored else None
    if content is None or job.agent is None or (content.given, content.request) == (None, None):
        raise NotFoundError.of("no-input", f"the job {job.id} has no recorded agent and input")
    context.look("job.input", [job.id])
    sent = next((content.sent_by(step) for step in content.steps if step.sent), [])
    return JobInput(
        agent_name_for(job.agent),
        content.request if content.given is None else content.given,
        content.subject,
        any(message.role == "assistant" for message in sent),
    )


def _job(context: Context, query: JobQuery) -> Job:
    job_id = resolve_job(context, query.job)
    with context.store().reading() as connection:
        shape = shape_of(connection, job_id)
    if shape is None:
        raise no_such_job(context, job_id)
    return shape.job


def _file_of(program: Program, traced: str) -> AgentFile | None:
    name = agent_name_for(traced)
    if name not in program.lines:
        return None
    lines, flow = program.lines[name], program.flows.get(name)
    keys = {str(path[0]): line for path, line in lines.by_path.items() if len(path) == 1}
    steps = {one.id: lines.place(*path).line or 1 for path, one in walk(flow.steps if flow else [])}
    return AgentFile(lines.file, keys, steps)
