"""No job waits for a process, or for something that its process lacked."""

from collections.abc import Iterator

from greenroom.app.doctor.examination import Examination, Finding
from greenroom.app.runs.holders import edge_holder
from greenroom.app.runs.waking import due_jobs
from greenroom.core.figures import count
from greenroom.store import approvals
from greenroom.store.health import jobs_in_want

_MOST_COUNTED = 10_000


def check(examination: Examination) -> Iterator[Finding]:
    context, now, commands = examination.context, examination.now, examination.commands
    with examination.reading() as connection:
        in_want = jobs_in_want(connection)
        is_served = context.is_edge or edge_holder(connection, now)  # it takes up what is due
        late = {one.job for one in approvals.overdue(connection, now, _MOST_COUNTED)}
    due = set() if is_served else late.union(due_jobs(context.tenant, now, _MOST_COUNTED))
    for job, problem in in_want.items():
        message = f"The job {job} cannot go on: {problem}"
        yield Finding("job_blocked", "warning", message, commands.here("job", "resume", job))
    if stuck := due - in_want.keys():
        message = f"No process is carrying on {count(len(stuck), 'job')} whose time has come."
        yield Finding("jobs_stuck", "warning", message, commands.here("job", "resume"))
