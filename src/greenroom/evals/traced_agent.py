"""An agent as its traces show it: its model, instructions and functions, and how far it loops."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec import Struct

from greenroom.core.codec import digest
from greenroom.core.function import PLATFORM, ToolSchema
from greenroom.core.job import Record, StepKind
from greenroom.core.message import Json
from greenroom.core.redaction import Replacement
from greenroom.core.turns import turns
from greenroom.evals.cassettes.format import as_text
from greenroom.evals.cassettes.from_trace import arguments_of, as_listed, setup_in
from greenroom.evals.keep.plan import redactor_for
from greenroom.runtime.continuing import size_of

_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", type(None): "null"}
_DEEPEST = 4
_MOST_FIELDS = 50
_FIELD = re.compile(r"[A-Za-z_][A-Za-z_-]{0,62}[0-9]?")  # other keys are more likely data


class TracedAgent(Struct):
    job: str
    name: str | None
    model: str | None  # as the trace has it
    instructions: str | None  # redacted
    replaced: list[Replacement]
    tools: list[ToolSchema]
    inferred: list[str]  # the functions whose schemas come from their calls
    jobs: int  # that were read
    turns: int  # the most model calls that a turn may need
    repeats: int  # the most calls alike in a turn
    history: int  # the longest conversation, in tokens


def traced_agent(job_id: str, records: Sequence[Record], others: Iterable[Record]) -> TracedAgent:
    """`records` are the job's conversation, and `others` more jobs of its agent."""
    conversation = turns(records)
    asked = [t for t in conversation if any(one.step.kind is StepKind.MODEL for one in t.steps)]
    own = (turn for turn in asked if turn.record and turn.record.job.id == job_id)
    setup = setup_in(next(own, (asked or conversation)[0]))
    survey = _Survey()
    for record in records:
        survey.add(record)
    for record in others:
        survey.add(record)
    tools = {tool.name: tool for tool in setup.tools or ()}
    inferred = []
    for name in sorted(survey.shapes) if setup.tools is None or setup.has_more_tools else ():
        tool = tools.get(name) or survey.described.get(name) or ToolSchema(name)
        if tool.parameters is None:
            tool = ToolSchema(name, tool.description, survey.shapes[name].schema())
            inferred.append(name)
        tools[name] = tool
    redactor = redactor_for(records, ())
    told = None if setup.instructions is None else redactor.redact(as_text(setup.instructions))
    return TracedAgent(
        job=job_id,
        name=next((record.job.agent for record in records if record.job.agent), None),
        model=setup.model,
        instructions=told,
        replaced=redactor.report(),
        tools=[tool for name, tool in tools.items() if not name.startswith(f"{PLATFORM}.")],
        inferred=inferred,
        jobs=len(survey.jobs),
        turns=survey.turns,
        repeats=survey.repeats,
        history=survey.history,
    )


def tools_seen(records: Iterable[Record]) -> tuple[dict[str, ToolSchema], set[str]]:
    """Each function that these jobs describe or call, and those whose schemas come from calls."""
    survey = _Survey()
    for record in records:
        survey.add(record)
    tools = dict(survey.described)
    inferred = {n for n in survey.shapes if n not in tools or tools[n].parameters is None}
    for name in sorted(inferred):
        about = tools[name].description if name in tools else None
        tools[name] = ToolSchema(name, about, survey.shapes[name].schema())
    return tools, inferred


class _Shape:
    """The types of the values seen at one place. Its schema fits them all, and requires nothing."""

    def __init__(self) -> None:
        self._types: set[str] = set()
        self._fields: dict[str, _Shape] = {}
        self._items: _Shape | None = None

    def add(self, value: Json, depth: int = 0) -> None:
        if isinstance(value, dict):
            self._types.add("object")
            for key, item in value.items() if depth < _DEEPEST else ():
                has_room = len(self._fields) < _MOST_FIELDS and _FIELD.fullmatch(key)
                if key in self._fields or has_room:
                    self._fields.setdefault(key, _Shape()).add(item, depth + 1)
        elif isinstance(value, list | tuple):
            self._types.add("array")
            self._items = self._items or _Shape()
            for item in value if depth < _DEEPEST else ():
                self._items.add(item, depth + 1)
        else:
            self._types.add(_TYPES.get(type(value), "string"))

    def schema(self) -> dict[str, Json]:
        types = sorted(self._types)
        schema: dict[str, Json] = {}
        if self._types - {"null"}:
            schema["type"] = types[0] if len(types) == 1 else types
        if "object" in types:
            schema["properties"] = {key: self._fields[key].schema() for key in sorted(self._fields)}
        if self._items:
            schema["items"] = self._items.schema()
        return schema


class _Survey:
    def __init__(self) -> None:
        self.jobs: set[str] = set()
        self.shapes: dict[str, _Shape] = {}
        self.described: dict[str, ToolSchema] = {}
        self.turns = self.repeats = self.history = 0

    def add(self, record: Record) -> None:
        self.jobs.add(record.job.id)
        self.history = max(self.history, size_of(record.content.messages))
        for tool in record.content.tools:
            known = self.described.get(tool.name)
            if known is None or known.parameters is None:
                self.described[tool.name] = as_listed(tool)
        for turn in turns([record]):
            alike = Counter(digest([call.name, call.arguments]) for call in turn.calls)
            self.turns = max(self.turns, len(turn.calls) + 1)
            self.repeats = max(self.repeats, *alike.values(), 0)
            for call in turn.calls:
                arguments = arguments_of(call.arguments, failed=call.failed)
                shape = self.shapes.setdefault(call.name, _Shape())
                shape.add(arguments if isinstance(arguments, dict) else {})
