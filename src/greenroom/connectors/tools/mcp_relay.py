"""The way back from an MCP server to the client whose call the gate passed on."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass, replace

from greenroom.core.message import Json


class NoOneToAskError(Exception):
    """The client cannot be asked. The text is for the server."""


@dataclass(frozen=True)
class Relay:
    client: object  # the same for all the calls of one client
    on_progress: Callable[[float, float | None, str | None], Awaitable[None]]
    elicit: Callable[[Json], Awaitable[Json]]  # as the protocol spells them

    async def progress(self, progress: float, total: float | None, message: str | None) -> None:
        await self.on_progress(progress, total, message)

    def cleaned(self, clean: Callable[[Json], Json]) -> "Relay":
        return replace(
            self,
            on_progress=lambda done, total, said: self.on_progress(done, total, clean(said)),
            elicit=lambda question: self.elicit(clean(question)),
        )


# The gate's ports know nothing of MCP, so this passes beside them. A call that has a relay gets
# the server's whole result, and not only its text or its structured content.
RELAY: ContextVar[Relay | None] = ContextVar("relay", default=None)
