"""An agent file from a job's trace. The files are the caller's, so the writing stays local."""

import json
import re
from collections.abc import Iterator
from itertools import count as counter

from msgspec import Struct

from greenroom.app.cases.keeping import JobToKeep, conversation_of
from greenroom.app.context import Context
from greenroom.app.operation import operation
from greenroom.core.access import KEEP
from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import count
from greenroom.core.function import ToolSchema
from greenroom.core.job import Record
from greenroom.evals.traced_agent import TracedAgent, traced_agent
from greenroom.spec.agent import LoopRules, agent_name_for
from greenroom.spec.catalog import Catalog
from greenroom.spec.edits.add_source import add_source
from greenroom.spec.yaml import emit
from greenroom.store.job_reader import latest_with

DEFAULT_MODEL = "openai-chat:gpt-4o"
_MOST_ON_A_PATH = 1000  # of the agent's jobs; every function is still seen
_SPELLED = re.compile(r"(?:openai(?:-chat|-responses)?|anthropic):.+")
_OPENAIS = re.compile(r"(?:ft:)?(?:gpt-|chatgpt-|o[0-9]).*")


class WrittenAgent(Struct):
    name: str
    files: list[str]  # the agent's first
    model: str
    model_is_guessed: bool
    functions: list[str]
    reused: list[str]  # those that a source had already
    inferred: list[str]  # those whose schemas come from their calls
    notes: list[str]


@operation("agent.traced", KEEP)
def agent_of_job(context: Context, request: JobToKeep) -> TracedAgent:
    """A job's agent as the traces show it, from which the command line writes an agent file."""
    found = conversation_of(context, request, "agent.traced", leaves=context.is_edge)
    job = found.records[0].job
    if job.is_flow:
        message = f"the job ran the flow {job.agent!r}, and no agent"
        raise GreenroomError.of("not-an-agent", message, "name a job of an agent")
    name = next((record.job.agent for record in found.records if record.job.agent), None)
    read: list[str] = []
    traced = traced_agent(found.job, found.records, _jobs_of(context, name, read))
    context.look("agent.traced", read)
    return traced


def _jobs_of(context: Context, agent: str | None, read: list[str]) -> Iterator[Record]:
    with context.store().reading() as connection:
        for number, signature in list(context.tenant.signatures.all(connection).items()):
            if (signature.agent or None) == agent and signature.functions:
                for stored in latest_with(connection, number, _MOST_ON_A_PATH):
                    record = stored.record()
                    read.append(record.job.id)
                    yield record


def write_agent(
    context: Context, traced: TracedAgent, name: str | None, model: str | None
) -> WrittenAgent:
    """Nothing is written unless all can be, and no file is overwritten but tools.yaml."""
    folder, catalog = context.folder, Catalog(context.folder.load())
    name = _free_agent_name(context, traced, name)
    if model is not None and not all(model.partition(":")):
        fix = "write PROVIDER:MODEL, as in openai-chat:gpt-4o"
        raise GreenroomError.of("usage", f"--model {model!r} names no provider", fix)
    spelled, doubt = (model, None) if model else model_for(traced.model)
    tools = {catalog.name_of(tool.name): tool for tool in traced.tools}
    new = {key: tool for key, tool in tools.items() if not _has_source(catalog, key)}
    inferred = sorted(catalog.names_of(traced.inferred) & new.keys())
    file = f"agents/{name}.yaml"
    texts = _source_files(context, catalog, name, new) if new else {}
    for written, text in {**texts, file: _agent_text(traced, spelled, doubt, list(tools))}.items():
        folder.write_text(written, text, overwrite=written == folder.find("tools"))
    result = WrittenAgent(
        name=name,
        files=[file, *texts],
        model=spelled,
        model_is_guessed=doubt is not None,
        functions=list(tools),
        reused=[key for key in tools if key not in new],
        inferred=inferred,
        notes=[f"The model {spelled} is a guess: {doubt}."] if doubt else [],
    )
    result.notes += _notes(traced, result, catalog, is_model_given=model is not None)
    return result


def _free_agent_name(context: Context, traced: TracedAgent, given: str | None) -> str:
    name = agent_name_for(traced.name or "") if given is None else given
    if name != agent_name_for(name):
        message = f"an agent's name is letters, digits and _ . -, which {name!r} is not"
        raise GreenroomError.of("bad-name", message, f"give --name {agent_name_for(name)}")
    for kind in ("agents", "flows"):
        if taken := context.folder.find(f"{kind}/{name}"):
            fix = "move it away, or give another --name"
            raise GreenroomError.of("exists", "the file already exists", fix, Place(taken))
    return name


def model_for(traced: str | None) -> tuple[str, str | None]:
    """As an agent file spells it, and what about that is not known."""
    if traced is None or traced == "scripted":
        return DEFAULT_MODEL, "the trace names none"
    if _SPELLED.fullmatch(traced):
        return traced, None
    if traced.startswith("claude-"):
        return f"anthropic:{traced}", None
    doubt = None if _OPENAIS.fullmatch(traced) else "the trace does not say who serves it"
    return f"openai-chat:{traced}", doubt


def _has_source(catalog: Catalog, function: str) -> bool:
    source = catalog.source_of(function)
    return function in catalog.listed or (source is not None and catalog.sources[source].is_started)


def _source_files(
    context: Context, catalog: Catalog, agent: str, tools: dict[str, ToolSchema]
) -> dict[str, str]:
    """The listing, then tools.yaml. It has no annotations: what traces teach sets no class."""
    folder = context.folder
    stems = (agent if number == 1 else f"{agent}-{number}" for number in counter(1))
    stem = next(
        stem
        for stem in stems
        if f"{stem}-traced" not in catalog.sources and not folder.find(f"{stem}.tools")
    )
    entries = [
        {"name": name, "description": tool.description, "parameters": tool.parameters}
        for name, tool in tools.items()
    ]
    listed = [{key: part for key, part in one.items() if part is not None} for one in entries]
    listing, file = f"{stem}.tools.json", folder.find("tools") or "tools.yaml"
    source = {"listing": listing, "prefix": False}
    before = folder.read_text(file) or ""
    return {
        listing: json.dumps({"tools": listed}, indent=2, ensure_ascii=False) + "\n",
        file: add_source(before, f"{stem}-traced", source, file, context.limits),
    }


def _agent_text(traced: TracedAgent, model: str, doubt: str | None, tools: list[str]) -> str:
    """The loop has twice the room that the traces needed, and never less than by default."""
    usual = LoopRules()
    loop = {
        "turns": max(usual.turns, 2 * traced.turns),
        "repeats": max(usual.repeats, 2 * traced.repeats),
    }
    if 2 * traced.history > usual.history:
        loop["history"] = 2 * traced.history
    rest = {"tools": tools, "loop": loop, "instructions": traced.instructions or ""}
    return (
        f"model: {emit.inline(model)}{f' # a guess: {doubt}' if doubt else ''}\n{emit.block(rest)}"
    )


def _notes(
    traced: TracedAgent, written: WrittenAgent, catalog: Catalog, *, is_model_given: bool
) -> Iterator[str]:
    if traced.instructions is None:
        yield "The trace holds no instructions. Write the agent's own into the file."
    if traced.replaced:
        shown = ", ".join(one.placeholder for one in traced.replaced)
        yield f"The instructions have placeholders for secrets or personal details: {shown}."
    if written.inferred:
        yield (
            f"The traces hold no schema for {count(len(written.inferred), 'function')}, so loose "
            f"ones were inferred from the calls in {count(traced.jobs, 'job')}. A live model does "
            f"better with the real ones: put them in {written.files[1]}."
        )
    if is_model_given and traced.model not in (
        None,
        written.model.partition(":")[2],
        written.model,
    ):
        yield f"The job ran on {traced.model}, and a recording of another model is stale."
    if traced.name and agent_name_for(traced.name) != written.name:
        yield f"Kept cases name the traces' agent, {traced.name}; change theirs to {written.name}."
    listed = {one.source for one in catalog.listed.values()}
    unlisted = [name for name, one in catalog.sources.items() if name not in listed]
    if unlisted and len(written.files) > 1:
        yield (
            f"What {', '.join(unlisted)} offers is not known until `greenroom plugin check "
            f"--start`. Take any function that it has out of {written.files[1]}."
        )
