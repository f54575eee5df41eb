"""Does lent tasks on a node: takes each from the store, and puts its answer there."""

import asyncio
import logging
import time
from collections.abc import Mapping

import msgspec
from sqlalchemy import Connection

from greenroom.app.lending.borrowed import Borrowed, in_store
from greenroom.app.lending.terms import Answer, Task
from greenroom.app.runs.holders import Post
from greenroom.app.tenant import Tenant
from greenroom.app.testing.secrets import without_secrets
from greenroom.core.codec import encoded
from greenroom.core.errors import GreenroomError
from greenroom.runtime.ports import ModelError, SetupError, SourceError
from greenroom.store import loans

_MOST_ATTEMPTS = 3
_decode_task = msgspec.json.Decoder(Task).decode
_log = logging.getLogger(__name__)


class RefusedError(Exception):
    """The loan is not for this node. None of its files was read."""


class Borrower:
    """One for each tenant of a node. Use it on one event loop."""

    def __init__(self, tenant: Tenant, post: Post, environment: Mapping[str, str]) -> None:
        self._tenant, self._post, self._environment = tenant, post, environment
        self.held: dict[str, Borrowed] = {}
        self.running = 0

    async def do(self, loan: str, number: int) -> None:
        """Raises `RefusedError` and `UnavailableError`. Cancelled, it leaves no answer."""
        taken = await in_store(self._tenant, lambda c: self._take(c, loan, number), writes=True)
        if taken is None:
            return
        request, attempt = taken
        self.running += 1
        try:
            answer = await self._answer(loan, request, attempt)
        finally:
            self.running -= 1
        body = encoded(without_secrets(answer, self._environment))[1]
        await in_store(
            self._tenant, lambda c: loans.answer_task(c, loan, number, attempt, body), writes=True
        )

    def _take(self, connection: Connection, loan: str, number: int) -> tuple[bytes, int] | None:
        standing = loans.standing_of(connection, loan, time.time_ns())
        if standing and standing.pool != self._post.pool:
            raise RefusedError(f"{loan} is refused, as it is to the pool {standing.pool}")
        if standing and not self._post.takes_drafts:
            raise RefusedError(f"{loan} is refused, as this node takes no drafts")
        return loans.take_task(connection, loan, number) if standing else None

    async def _answer(self, loan: str, request: bytes, attempt: int) -> Answer:
        if attempt > _MOST_ATTEMPTS:
            return Answer(problem=("lost", f"its node was lost {_MOST_ATTEMPTS} times"))
        try:
            work = self._borrowed(loan).begin(_decode_task(request), attempt)
            try:
                await asyncio.wait([work])
            finally:
                work.cancel()
            if work.cancelled():
                return Answer(problem=("lost", "the loan has ended"))
            return Answer(msgspec.to_builtins(encoded(work.result())[0]))
        except ModelError as error:
            return Answer(problem=("model", str(error)))
        except SourceError as error:
            return Answer(problem=("source", str(error)))
        except (SetupError, GreenroomError) as error:
            return Answer(problem=("setup", str(error)))
        except Exception:
            _log.exception("a task of %s crashed", loan)
            return Answer(problem=("lost", "it ended with an error; the node's log has details"))

    def _borrowed(self, loan: str) -> Borrowed:
        if loan not in self.held:
            self.held[loan] = Borrowed(self._tenant, loan, self._environment)
            self.held[loan].ended.add_done_callback(lambda _: self.held.pop(loan))
        return self.held[loan]
