"""What an MCP client was offered and answered, as a file; and a gate that answers from one."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec
from msgspec import Struct

from greenroom.app.runs.open_client import OpenClient, Visitor, check_name
from greenroom.app.runs.stored_journal import PresentPolicy
from greenroom.core.codec import digest, encoded
from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError
from greenroom.core.job import Origin, Record
from greenroom.core.message import Json
from greenroom.core.redaction import Redactor
from greenroom.evals.cassettes.format import FORMAT, Cassette, Result, Said
from greenroom.evals.cassettes.masks import Masks, brought_along
from greenroom.evals.cassettes.recording import cassette_of
from greenroom.evals.cassettes.redacting import redacted
from greenroom.evals.playback import Playback
from greenroom.evals.staged_tools import StagedTools
from greenroom.policy.decide import Decider
from greenroom.runtime.execution import Execution, World
from greenroom.runtime.journal import Commit, Resumed, Start
from greenroom.runtime.outside import OutsideCalls, outside_calls
from greenroom.runtime.ports import ToolResult
from greenroom.spec.catalog import Catalog
from greenroom.spec.listing import listed_tool


class GateRecording(Struct, forbid_unknown_fields=True):
    format: int
    tools: dict[str, list[dict[str, Json]]]  # as each source that was started listed them
    results: list[Result]
    answers: list[Said]
    masked: list[str] = []  # placeholders in the arguments, each of which stands for any text


class Recorder:
    def __init__(self, client: OpenClient) -> None:
        self._client, self._records = client, list[Record]()
        self._tools: dict[str, dict[str, dict[str, Json]]] = {}
        client.on_end = self._note

    def _note(self, record: Record) -> None:
        self._records.append(record)
        self._note_tools()

    def _note_tools(self) -> None:
        for catalog in (job.world.catalog for job in {*self._client.jobs, self._client.job} if job):
            for one in catalog.listed.values():
                if one.whole and catalog.sources[one.source].is_started:
                    self._tools.setdefault(one.source, {})[one.name] = one.whole

    def text(self, secrets: Sequence[str]) -> str:
        """Of the jobs that have ended, redacted."""
        self._note_tools()
        records = sorted(self._records, key=lambda record: record.job.started_at or 0)
        cassette = cassette_of(records) if records else Cassette(format=FORMAT)
        redactor = Redactor(secrets)
        cassette = redacted(cassette, redactor)
        masked = brought_along(cassette.results, redactor)
        tools = {source: list(listed.values()) for source, listed in self._tools.items()}
        made = GateRecording(FORMAT, tools, cassette.results, cassette.answers, masked)
        return msgspec.json.format(encoded(made)[1], indent=2).decode() + "\n"


def read_recording(text: str, file: str) -> GateRecording:
    try:
        found = msgspec.json.decode(text.removeprefix("\ufeff"), type=GateRecording)
        if any(not isinstance(t.get("name"), str) for ts in found.tools.values() for t in ts):
            raise ValueError("a tool has no name")
    except (ValueError, RecursionError) as error:
        fix = "`greenroom mcp --record FILE` makes one"
        message = f"the recording cannot be read: {error}"
        raise GreenroomError.of("bad-cassette", message, fix, Place(file)) from None
    if found.format > FORMAT:
        message = f"the recording has format {found.format}, and this reads up to {FORMAT}"
        raise GreenroomError.of("newer-cassette", message, "upgrade Greenroom", Place(file))
    return found


def replaying(visitor: Visitor, recording: GateRecording, real: World) -> OutsideCalls:
    """`real` has no source started, and only its hooks run. Nothing is stored."""
    context, program = visitor.context, real.program
    check_name(visitor.agent, program)
    listed = [
        listed_tool(source, "tools.yaml", tool)
        for source, tools in recording.tools.items()
        if source in program.plugin.tools.sources
        for tool in tools
    ]
    catalog = Catalog(replace(program.plugin, listed=(*program.plugin.listed, *listed)))
    cassette = Cassette(format=FORMAT, results=recording.results, answers=recording.answers)
    playback = Playback(cassette, None, catalog)
    tools = _Recorded(playback, real, Masks(recording.masked))
    world = World(program, catalog, playback, tools, real.limits, real.now, playback)
    start = Start(
        job=f"{Origin.REPLAY.id_prefix}mcp",
        kind="agent",
        name=visitor.agent,
        given="",
        plugin=context.folder.name_of(program.plugin),
        revision=program.revision,
        starter=context.person,
        started_at=time.time_ns(),
        origin=Origin.REPLAY,
    )
    with context.store().reading() as connection:
        policy = PresentPolicy()(connection)
    return outside_calls(Execution(world, _Unstored(policy), Resumed(start, [], {}, []), policy))


@dataclass
class _Unstored:
    present: tuple[int, Decider]

    async def commit(self, commit: Commit) -> None:
        pass

    async def policy(self) -> tuple[int, Decider]:
        return self.present


class _Recorded(StagedTools):
    """Only the result of the same arguments will do."""

    def __init__(self, playback: Playback, real: World, masks: Masks) -> None:
        super().__init__(playback, real.tools.hook, None, is_trial=False)
        self._masks = masks
        self._taken_for: dict[str, str] = {}  # a recorded call's digest, to that of the real one

    async def call(
        self, key: str, source: str, function: str, args: dict[str, Json], seconds: float
    ) -> ToolResult:
        found = self._playback.recorded_result(key, function, args, exact=True)
        if found is None and (masked := self._as_recorded(function, args)):
            found = self._playback.recorded_result(key, function, masked, exact=True)
        return found or ToolResult(error=f"the recording has no such call of {function}")

    def _as_recorded(self, function: str, args: dict[str, Json]) -> Json:
        """The first recorded arguments that fit, and were not taken for other real ones."""
        real = digest(args)
        for one in self._playback.cassette.results:
            fits = one.function == function and self._masks.fit(one.args, args)
            if fits and self._taken_for.setdefault(digest([function, one.args]), real) == real:
                return one.args
        return None
