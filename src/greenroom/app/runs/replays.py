"""A job that is answered from its stored recording. Its world is built with no provider."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

from msgspec import structs
from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from greenroom.app.runs.expiring import REPLAY_DAYS
from greenroom.app.runs.worlds import Worlds
from greenroom.core.approval import Approval
from greenroom.core.durations import MINUTE
from greenroom.core.errors import GreenroomError
from greenroom.core.job import Status
from greenroom.evals.cassettes.format import Cassette, read_cassette
from greenroom.evals.cassettes.listings import is_needed, listed_in
from greenroom.evals.playback import Playback
from greenroom.evals.staged_tools import Live, StagedTools
from greenroom.policy.decide import Decider
from greenroom.runtime.doing import JobFailedError, Stopped
from greenroom.runtime.execution import World
from greenroom.runtime.journal import Commit, Journal
from greenroom.runtime.record import Standing
from greenroom.spec.catalog import Catalog
from greenroom.spec.listed import Listed
from greenroom.spec.program import Program
from greenroom.store import recordings, runs
from greenroom.store.database import Store
from greenroom.store.recordings import Replayed

_GONE = f"its recording is no longer kept, as a replay lives at most {REPLAY_DAYS} days"
_MOST_DIFFERING = 100


class NoRecordingError(Exception):
    def __init__(self, why: str, *, is_gone: bool) -> None:
        super().__init__(why)
        self._is_gone = is_gone

    def rest(self, now: int) -> tuple[Standing, int | None, str | None]:
        """Where the job stands, when it is tried again, and why."""
        if self._is_gone:
            return Standing(Status.FAILED, None, str(self), now), None, None
        return Standing(Status.WAITING), now + MINUTE, str(self)


def recorded_listings(
    program: Program, name: str, cassette: Cassette, *, live_tools: bool
) -> dict[str, list[Listed]]:
    """Of the MCP sources, which only live tools start."""
    found = {}
    for source in program.sources_to_start(program.reached_from(name)):
        if program.plugin.tools.sources[source].mcp and not live_tools:
            listed = listed_in(cassette, source)
            if listed is None and is_needed(source, program, name):
                message = f"the recording does not say what the MCP source {source} lists"
                raise GreenroomError.of("unlisted", message, "record it again, or use live tools")
            found[source] = listed or []
    return found


def catalog_with(
    program: Program, started: Catalog, listings: Mapping[str, Sequence[Listed]]
) -> Catalog:
    if not listings:
        return started
    listed = (*started.listed.values(), *(one for some in listings.values() for one in some))
    return Catalog(replace(program.plugin, listed=listed))


def start_over(connection: Connection, job: str, now: int) -> None:
    """Without live tools a replay has changed nothing, so it resumes from its start. The answers
    that it gave in people's place, which are not stored, are then given again."""
    about = recordings.replayed(connection, job)
    if about and not about.live_tools and recordings.recording_of(connection, job, now):
        runs.clear_journal(connection, job)
        anew = Replayed(about.recording, live_tools=False, turn=about.turn, turns=about.turns)
        recordings.note_replayed(connection, job, anew)


class Replay:
    """One run of a replay, under its lease: `world`, then `journal`, then `conclude`."""

    _playback: Playback
    _journal: Journal

    def __init__(self, store: Store, run: runs.Run) -> None:
        """Raises `NoRecordingError`."""
        self._store, self._run = store, run
        try:
            with store.reading() as connection:
                body = recordings.recording_of(connection, run.job, time.time_ns())
                about = recordings.replayed(connection, run.job)
            if body is None or about is None:
                raise NoRecordingError(_GONE, is_gone=True)
            self._cassette = read_cassette(body.decode(), "its recording")
        except (GreenroomError, ValueError) as error:
            raise NoRecordingError(str(error), is_gone=False) from None
        except SQLAlchemyError:
            raise NoRecordingError("the store cannot give its recording", is_gone=False) from None
        self._noted = about

    @asynccontextmanager
    async def world(self, worlds: Worlds, program: Program) -> AsyncIterator[World]:
        """Python sources are imported for their schemas, and hooks run."""
        name, is_live = self._run.start.name, self._noted.live_tools
        listings = recorded_listings(program, name, self._cassette, live_tools=is_live)
        sources = program.sources_to_start(program.reached_from(name))
        started = [one for one in sources if one not in listings]
        plugin = self._run.start.plugin
        async with worlds.of(program, started, is_live=is_live, plugin=plugin) as real:
            catalog = catalog_with(program, real.catalog, listings)
            playback = self._playback = Playback(self._cassette, None, catalog)
            playback.turn = self._noted.turn
            # The gate has decided under the tenant's policy by the time that a live tool runs.
            live = Live(real.tools, False, lambda _function, _args: None) if is_live else None
            tools = StagedTools(playback, real.tools.hook, live, is_trial=False)
            people = None if is_live else self
            yield replace(real, catalog=catalog, models=playback, tools=tools, people=people)

    def answer(self, key: str, approval: Approval) -> Approval:
        name, playback = approval.function, self._playback
        if all(one.name != name for one in self._cassette.answers):
            if approval.kind == "question":
                playback.ran_out(f"the question {name} ({key})")
            else:
                playback.notes.append(f"{name} ({key}) has no recorded approval; it got a yes.")
        return playback.answer(key, approval)

    def journal(self, stored: Journal) -> Journal:
        self._journal = stored
        return self

    async def commit(self, commit: Commit) -> None:
        """Past the end nothing more begins, so no handler acts on a failure that is not real."""
        await self._note()
        if commit.begins and self._noted.past_the_end:
            raise JobFailedError(self._noted.past_the_end)
        is_real = self._noted.live_tools
        await self._journal.commit(commit if is_real else structs.replace(commit, audit=()))

    async def policy(self) -> tuple[int, Decider]:
        return await self._journal.policy()

    async def conclude(self, standing: Standing) -> Standing:
        await self._note()
        if self._noted.past_the_end:
            return Standing(Status.FAILED, None, self._noted.past_the_end, time.time_ns())
        return standing

    async def _note(self) -> None:
        """Before the step that it is about, which a resumed job does not make again."""
        noted, playback = self._noted, self._playback
        differing = dict.fromkeys([*noted.differing, *playback.notes[:_MOST_DIFFERING]])
        stale, diff = playback.stale if playback.stale and not noted.stale else ([], [])
        found = structs.replace(
            noted,
            differing=list(differing)[:_MOST_DIFFERING],
            stale=noted.stale or stale,
            diff=noted.diff or diff,
            past_the_end=noted.past_the_end or playback.overrun,
        )
        if found != noted:
            self._noted = found
            await asyncio.to_thread(self._write)

    def _write(self) -> None:
        with self._store.writing(flush=False) as connection:
            if runs.is_cancelled(connection, self._run) is None:
                raise Stopped
            recordings.note_replayed(connection, self._run.job, self._noted)
