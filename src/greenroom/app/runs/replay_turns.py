"""A recorded conversation is replayed a job at a time, each going on from the one before."""

import re
from typing import NamedTuple

from greenroom.app.context import Context
from greenroom.app.jobs.finding import resolve_job
from greenroom.app.runs.recorded import Picked, ReplayRequest, case_of
from greenroom.core.access import VIEW_CONTENT
from greenroom.core.errors import ConflictError, GreenroomError
from greenroom.core.job import Record, Status
from greenroom.evals.cassettes.format import Cassette, read_cassette
from greenroom.spec.program import Program
from greenroom.store import recordings
from greenroom.store.job_reader import stored_jobs

_LATER_TURN = re.compile(r"([0-9]{1,6}):")


class Turn(NamedTuple):
    picked: Picked
    number: int = 1
    after: Record | None = None


def turns_in(cassette: Cassette) -> int:
    later = (_LATER_TURN.match(reply.step) for reply in cassette.replies)
    return max((int(found[1]) for found in later if found), default=1)


def turn_after(context: Context, program: Program, name: str, asked: ReplayRequest) -> Turn:
    """From the recording that the earlier replay was given."""
    assert asked.after is not None
    context.require(VIEW_CONTENT, "going on with a replay's conversation")
    if asked.recording or asked.text or asked.history or asked.live_tools:
        message = "a later turn has the earlier one's recording and messages, and no live tools"
        raise GreenroomError.of("usage", message)
    job = resolve_job(context, asked.after)
    with context.store().reading() as connection:
        about = recordings.replayed(connection, job)
        body = recordings.recording_of(connection, job, context.now())
        stored = stored_jobs(connection, [job]).get(job)
    record = stored.record() if stored else None
    if not (about and body and record) or record.job.agent != name:
        raise ConflictError.of("no-turn", f"{job} is no replay of {name} whose recording is kept")
    if record.job.status is not Status.COMPLETED:
        raise ConflictError.of("no-turn", f"{job} has not completed, so no turn follows it")
    if about.turn >= about.turns:
        raise ConflictError.of("no-turn", f"{job} replayed its recording's last turn")
    case = case_of(context, program, name, about.recording) if about.recording else None
    picked = Picked(read_cassette(body.decode(), "its recording"), about.recording, case)
    return Turn(picked, about.turn + 1, record)
