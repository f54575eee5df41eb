"""Has nodes list the sources and ask the models of a comparison on traffic."""

import asyncio
from collections.abc import Collection, Sequence

from greenroom.app.context import Context
from greenroom.app.lending.lending import as_lent, lend
from greenroom.app.lending.loan import Loan, LostError, calling_here
from greenroom.app.lending.terms import AskModel, ForTraffic, Listing, ListSource, Terms
from greenroom.app.plugins.versions import Opened, context_of
from greenroom.runtime.ports import ModelError, ModelReply, ModelRequest
from greenroom.runtime.scripted import scripted_reply
from greenroom.spec.listed import Listed
from greenroom.spec.listing import listed_tool
from greenroom.store import loans
from greenroom.store.erasure import were_erased

_OF_A_CALL = {"model", "settings", "price"}


class LentModels:
    """Make it on the event loop that uses it, and close it."""

    def __init__(self, context: Context, pool: str, versions: Sequence[Opened]) -> None:
        self._context, self._versions = context, versions
        lent = [as_lent(context_of(context, one), one.label, _what_runs(one)) for one in versions]
        receipt = lend(context, pool, Terms(ForTraffic(), lent), None)
        self._loan = Loan(calling_here(context), receipt)

    async def functions(self, version: Opened, source: str) -> Sequence[Listed]:
        listing = await self._loan.ask(ListSource(self._versions.index(version), source), Listing)
        return [listed_tool(source, file, tool) for file, tool in listing.tools]

    async def will_hear(self, jobs: Collection[str]) -> None:
        """Call it before their content is sent, so that erasing them reaches it."""
        await asyncio.to_thread(self._note, jobs)

    def _note(self, jobs: Collection[str]) -> None:
        with self._context.store().writing(flush=False) as connection:
            if were_erased(connection, jobs):
                raise ModelError("it was erased")
            if loans.standing_of(connection, self._loan.id, self._context.now()):
                loans.note_jobs(connection, self._loan.id, jobs)

    async def reply(self, request: ModelRequest) -> ModelReply:
        if request.agent.script is not None:
            return scripted_reply(request)
        agent = request.agent.model_dump(mode="json", include=_OF_A_CALL, exclude_none=True)
        task = AskModel(request.key, agent, list(request.messages), list(request.tools))
        try:
            return await self._loan.ask(task, ModelReply)
        except LostError as error:  # what was measured so far is still reported
            raise ModelError(str(error)) from None

    async def close(self) -> None:
        await self._loan.close()


def _what_runs(version: Opened) -> dict[str, str]:
    snapshot, needed = version.snapshot, version.program().files
    return {file: snapshot[file] for file in snapshot if file in needed or file[:6] != "evals/"}
