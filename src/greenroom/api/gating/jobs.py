"""`greenroom.job` and `greenroom.join`, which say whose calls a decorated function's are."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Self

from greenroom.api.gating.errors import error_text
from greenroom.api.gating.links import LINK, Link, SessionLink, session_link
from greenroom.api.gating.signatures import result_of

if TYPE_CHECKING:
    from greenroom.api.gating.opened import OpenedJob


class RunningJob:
    """What `job` returns, for `with` or `async with`."""

    id: str | None = None  # None inside a harness session, whose job it is
    answer: object = None  # set it, and it is recorded as the job's answer

    def __init__(
        self, agent: str, request: object, subject: str | None, place: tuple[str, str]
    ) -> None:
        self._opening, self._place = (agent, result_of(request).value, subject), place
        self._opened: OpenedJob | None = None
        self._linked = ExitStack()

    def __enter__(self) -> Self:
        self._linked.enter_context(_linked(self._open()))
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._linked.close()
        self._close(error)

    async def __aenter__(self) -> Self:
        opening = asyncio.ensure_future(asyncio.to_thread(self._open))
        try:
            self._linked.enter_context(_linked(await asyncio.shield(opening)))
        except asyncio.CancelledError as error:
            await asyncio.wait([opening])
            await asyncio.to_thread(self._close, error)
            raise
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._linked.close()
        await asyncio.to_thread(self._close, error)

    def _open(self) -> Link:
        present = LINK.get() or session_link()
        if isinstance(present, SessionLink):
            return present
        from greenroom.api.gating.opened import OpenedJob  # a session needs no store

        self._opened = OpenedJob(*self._opening, *self._place)
        self.id = self._opened.id
        return self._opened.turn

    def _close(self, error: BaseException | None) -> None:
        opened, self._opened = self._opened, None
        if opened:
            opened.close(result_of(self.answer).value, None if error is None else error_text(error))


def job(
    agent: str,
    request: object = "",
    *,
    subject: str | None = None,
    plugin: str | os.PathLike[str] = ".",
    tenant: str = "default",
) -> RunningJob:
    """The calls of decorated functions inside the block are one job of this agent, in the plugin's
    store or on the edge of GREENROOM_URL. Inside a harness session they are that session's.

    `request` is what the user asked: a value in it has the user as its origin.
    """
    return RunningJob(agent, request, subject, (os.fspath(plugin), tenant))


@contextmanager
def join(url: str, token: str) -> Iterator[None]:
    """For a harness that is an HTTP endpoint: the calls inside the block are that session's."""
    with _linked(SessionLink(url, token)):
        yield


@contextmanager
def _linked(link: Link) -> Iterator[None]:
    token = LINK.set(link)
    try:
        yield
    finally:
        LINK.reset(token)
