"""Runs a harness as one durable step. It is never run again: nobody knows how far it came."""

import asyncio
from collections.abc import Sequence
from functools import partial

from greenroom.core.job import StepKind
from greenroom.core.message import Json, Message
from greenroom.runtime.agent import answer_in
from greenroom.runtime.doing import JobFailedError, Outcome, Stopped
from greenroom.runtime.harness.calls import SessionPlace
from greenroom.runtime.harness.notes import REFUSED_HOSTS, refusal
from greenroom.runtime.harness.session import Session
from greenroom.runtime.journal import Commit, Entry
from greenroom.runtime.place import Place
from greenroom.runtime.ports import Harnesses, SetupError
from greenroom.runtime.record import as_text
from greenroom.spec.agent import Agent
from greenroom.spec.approval import seconds_in
from greenroom.spec.harness import Harness
from greenroom.spec.program import Program

_LOOK_SECONDS = 0.1
_SECONDS_TO_END = 1.0  # for a harness that has been told of the job's failure
_CUT_SHORT = (
    "the harness was stopped with its job, and a session cannot be resumed; "
    "see what it had done before you run it again"
)


def require_safe_tools(program: Program, name: str) -> None:
    """Before a replay or a trial. Raises `SetupError`."""
    if not any(agent.harness for agent in program.agents.values()):
        return
    for one in program.reached_from(name):
        harness = program.agents[one].harness if one in program.agents else None
        if harness and harness.own_tools is None:
            raise SetupError(
                f"{program.lines[one].place('harness')}: a test or a replay starts the harness, "
                "and its own tools really run unless they pass the MCP gate or the decorator; "
                "when that can do no harm, write `own_tools: safe` under `harness`"
            )


async def run_harness(
    place: Place, agent: Agent, harness: Harness, given: Json, history: Sequence[Message]
) -> Json:
    execution, key = place.execution, place.key_of("harness")
    entry = execution.entries.get(key)
    if entry is None:
        entry = place.new_entry(key, StepKind.HARNESS, harness.way, "intent")
        entry.sent = (*history, Message("user", as_text(given)))
        await execution.write(Commit([entry], begins=True))
        session = Session(SessionPlace(place, key), agent, harness, given, history)
        return await _to_its_end(session, entry)
    for inner in execution.entries.values():
        if inner.inside == key and inner.reply is not None and not inner.step.failed:
            place.count(inner.step)
    if entry.state != "done":
        stopped = execution.ended(entry, Outcome(None, _CUT_SHORT, "failed"))
        entry = await execution.write(Commit([stopped]))
    if entry.failure:
        raise JobFailedError(entry.error)
    return entry.output


async def _to_its_end(session: Session, entry: Entry) -> Json:
    execution, harnesses = session.execution, session.execution.world.harnesses
    try:
        if harnesses is None:
            raise SetupError("a harness cannot be started here")
        try:
            async with session.gate:
                said = await execution.unless_stopped(partial(_watched, session, harnesses))
        finally:
            session.calls.close()
            await session.writer.flush()
        if session.failure:
            raise session.failure
        answer = _fitting(said, session.agent)
    except Stopped:
        await _end(session, entry, Outcome(None, _CUT_SHORT, "failed"))
        raise JobFailedError(_CUT_SHORT) from None
    except (JobFailedError, SetupError) as error:
        if session.refused_hosts:
            error.args = (f"{error}\n{refusal(session.refused_hosts)}",)
        await _end(session, entry, Outcome(None, str(error), "failed"))
        raise
    await _end(session, entry, Outcome(answer))
    return answer


async def _end(session: Session, entry: Entry, outcome: Outcome) -> None:
    entry.input = {REFUSED_HOSTS: session.refused_hosts} if session.refused_hosts else None
    await session.execution.write(Commit([session.execution.ended(entry, outcome)]))


async def _watched(session: Session, harnesses: Harnesses) -> Json:
    """Whatever ends it, the harness's processes are gone before this returns."""
    running = asyncio.ensure_future(harnesses.run(session))
    watching = [asyncio.ensure_future(watch(session)) for watch in (_overdue, _broken, _failed)]
    try:
        await asyncio.wait([running, *watching], return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in (running, *watching):
            task.cancel()
        await asyncio.gather(running, *watching, return_exceptions=True)
    if failure := session.failure or session.gate.breakage:
        raise failure
    return running.result()


async def _overdue(session: Session) -> None:
    loop, left = asyncio.get_running_loop(), float(seconds_in(session.harness.timeout))
    while left > 0:
        before = loop.time()
        await asyncio.sleep(min(left, _LOOK_SECONDS))
        left -= 0 if session.gate.is_waiting else loop.time() - before
    said = f"the harness did not end within {session.harness.timeout}, and was stopped"
    session.fail(JobFailedError(f"{said}; `timeout` under `harness` raises that"))


async def _broken(session: Session) -> None:
    session.fail(await session.gate.broken())


async def _failed(session: Session) -> None:
    await session.has_failed.wait()
    await asyncio.sleep(_SECONDS_TO_END)


def _fitting(said: Json, agent: Agent) -> Json:
    if said is None or (isinstance(said, str) and not said.strip()):
        raise JobFailedError("the harness gave no answer")
    if agent.output is None:
        return said
    answer, unfit = answer_in(as_text(said), agent)
    if unfit:
        raise JobFailedError(f"the answer does not fit the output schema: {unfit}")
    return answer
