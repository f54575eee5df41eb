"""The jobs of a client that has no session, and so may come to any edge, or to a restarted one."""

import secrets
from collections.abc import Sequence

from sqlalchemy import Connection

from greenroom.core.durations import DAY
from greenroom.core.errors import ConflictError
from greenroom.core.job import Status
from greenroom.policy.past import Conversation, PastJob
from greenroom.policy.state import JobState
from greenroom.runtime.journal import Start
from greenroom.spec.catalog import Catalog
from greenroom.store.job_entry import decode_content, decode_job
from greenroom.store.job_reader import live_turns, stored_jobs

_JOBS_WITH_TEXTS = 20  # of older ones, only which functions they called is read


class ClientTrail:
    def __init__(self, known_as: str) -> None:
        self._prefix = f"client-{known_as}-"
        self._conversation = self._prefix + secrets.token_hex(4)
        self._counted: set[str] = set()  # the jobs that the client's state holds

    def catch_up(
        self, connection: Connection, start: Start, catalog: Catalog, states: Sequence[JobState]
    ) -> None:
        """Adds to each state what the client did elsewhere, and puts the job in its conversation.
        Raises `ConflictError` while it has a job there, whose state is not known here."""
        self._counted.add(start.job)
        turns = live_turns(connection, self._prefix)
        unknown = [one for one in turns if one.job not in self._counted]
        if any(one.status in (Status.RUNNING, Status.WAITING) for one in unknown):
            message = "this client has a job on another edge, which alone knows what it has read"
            raise ConflictError.of("other-edge", message, "send each token to one edge")
        if unknown and unknown[-1] == turns[-1]:
            (latest,) = stored_jobs(connection, [turns[-1].job]).values()
            if (decode_job(latest.shape).ended_at or 0) > start.started_at - DAY:
                self._conversation = turns[-1].conversation
        start.conversation = self._conversation
        missed = [one.job for one in unknown if one.conversation == self._conversation]
        for number, job in enumerate(missed):
            for stored in stored_jobs(connection, [job]).values():
                has_texts = len(missed) - number <= _JOBS_WITH_TEXTS
                content = decode_content(stored.body) if has_texts else None
                for state in states:
                    _add(PastJob(decode_job(stored.shape), content), state, catalog)
            self._counted.add(job)


def _add(past: PastJob, state: JobState, catalog: Catalog) -> None:
    conversation = Conversation(catalog, past.job.plugin or "")
    conversation.state = state
    for _ in conversation.calls(past):
        pass
    state.origins = state.origins.carried_on()
