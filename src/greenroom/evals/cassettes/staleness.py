"""Whether a model would be sent what it was sent when its answers were recorded."""

import difflib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from greenroom.core.codec import digest
from greenroom.core.function import ToolSchema
from greenroom.core.message import Json, Message
from greenroom.core.names import matches
from greenroom.core.phrasing import few
from greenroom.evals.cassettes.format import Setup, as_lines, as_text
from greenroom.runtime.ports import ModelRequest
from greenroom.spec.agent import SCRIPTED, Agent

_VOLATILE = "\ufffc"
_MOST_LINES = 12
_MOST_TOOLS = 3
_SENTENCE_END = re.compile(r"(?<=[.!?]) +|\n+")
_DATED = re.compile(r"-(?:20[0-9]{2}-?[0-9]{2}-?[0-9]{2}|[0-9]{4})")


class Staleness(NamedTuple):
    what: list[str]  # such as "the instructions differ"
    diff: list[str]


def model_of(agent: Agent) -> str:
    """A script is its model."""
    if agent.model != SCRIPTED:
        return agent.model
    return f"{SCRIPTED}:{digest(agent.model_dump_json(include={'script'}))[:8]}"


def settings_of(agent: Agent) -> dict[str, Json]:
    return agent.settings.model_dump(exclude={"timeout", "retries"}, exclude_none=True)


def instructions_in(messages: Sequence[Message]) -> str:
    return "\n\n".join(one.text for one in messages if one.role == "system" and one.text)


def settle_on(setup: Setup, agent: Agent) -> None:
    """A record lacks the agent file's model and settings. A harness's are in what it sent."""
    if agent.harness is None:
        setup.model, setup.settings = model_of(agent), settings_of(agent)


def setup_of(request: ModelRequest) -> Setup:
    if relayed := request.relayed:
        told = as_lines(instructions_in(request.messages))
        tools = list(request.tools)
        return Setup(request.name, relayed.model, told, tools, settings=relayed.settings)
    first = request.messages[0]
    instructions = (first.text or "") if first.role == "system" else ""
    agent, tools = request.agent, list(request.tools)
    setup = Setup(request.name, model_of(agent), as_lines(instructions), tools)
    setup.settings = settings_of(agent)
    return setup


def staleness(
    recorded: Setup, now: Setup, volatile: Sequence[str], name_of: Callable[[str], str]
) -> Staleness | None:
    found = Staleness([], [])
    if recorded.model and now.model and not _is_same_model(recorded.model, now.model):
        is_script = recorded.model.startswith(SCRIPTED) and now.model.startswith(SCRIPTED)
        change = f"the model was {recorded.model} and is {now.model}"
        found.what.append("the script differs" if is_script else change)
    if recorded.settings is not None and recorded.settings != now.settings:
        was_set, is_set = (json.dumps(one.settings) for one in (recorded, now))
        found.what.append(f"the model's settings were {was_set} and are {is_set}")
    if recorded.instructions is not None and recorded.instructions != now.instructions:
        was, text = (_steady(as_text(one.instructions or ""), volatile) for one in (recorded, now))
        if not _fits(was, recorded.masked, text):
            found.what.append("the instructions differ")
            found.diff.extend(_changed(_SENTENCE_END.split(was), _SENTENCE_END.split(text)))
    if recorded.tools is not None and recorded.tools != now.tools:
        were = {name_of(tool.name): tool for tool in recorded.tools}
        named = ((name_of(tool.name), tool) for tool in now.tools or ())
        are = {name: tool for name, tool in named if name not in recorded.withheld}
        if recorded.has_more_tools:
            are = {name: tool for name, tool in are.items() if name in were}
        _compare_tools(were, are, volatile, found)
    return found if found.what else None


def _compare_tools(
    were: dict[str, ToolSchema],
    are: dict[str, ToolSchema],
    volatile: Sequence[str],
    found: Staleness,
) -> None:
    both = [name for name in were if name in are]
    texts = {
        name: (_described(were[name], volatile), _described(are[name], volatile)) for name in both
    }
    changed = [name for name, (before, after) in texts.items() if before != after]
    sayings = {
        "{} {} no longer offered": [name for name in were if name not in are],
        "{} {} offered now": [name for name in are if name not in were],
        "{} {} described otherwise": changed,
    }
    for saying, names in sayings.items():
        listed, verb = few(names, _MOST_TOOLS), "is" if len(names) == 1 else "are"
        found.what.extend([saying.format(listed, verb)] if names else [])
    for name in changed[:_MOST_TOOLS]:
        found.diff.extend([f"  {name}", *_changed(*texts[name])])


def _is_same_model(recorded: str, now: str) -> bool:
    """A trace names no provider, and may name the dated model that an alias stood for."""
    own = now.partition(":")[2]
    if recorded in (now, own) or (recorded == SCRIPTED and now.startswith(SCRIPTED)):
        return True
    return recorded.startswith(own) and bool(_DATED.fullmatch(recorded.removeprefix(own)))


def _steady(text: str, volatile: Sequence[str]) -> str:
    if volatile:
        import re2  # few agents have volatile parts

        for pattern in volatile:
            text = re2.sub(pattern, _VOLATILE, text)
    return text.replace("\r\n", "\n").strip()


def _fits(recorded: str, masked: Sequence[str], text: str) -> bool:
    """A placeholder stands for whatever is in its place, within one line."""
    if not masked:
        return recorded == text
    splitter = re.compile("|".join(map(re.escape, sorted(masked, key=len, reverse=True))))
    lines, given = recorded.split("\n"), text.split("\n")
    return len(lines) == len(given) and all(map(_has_pieces, map(splitter.split, lines), given))


def _has_pieces(pieces: list[str], line: str) -> bool:
    return matches("*".join(piece.replace("*", "\0") for piece in pieces), line.replace("*", "\0"))


def _described(tool: ToolSchema, volatile: Sequence[str]) -> list[str]:
    schema = json.dumps(tool.parameters or {}, indent=1, sort_keys=True, ensure_ascii=False)
    lines = _steady(f"{(tool.description or '').strip()}\n{schema}", volatile).split("\n")
    return [line.strip().removesuffix(",") for line in lines]


def _changed(before: list[str], after: list[str]) -> Iterator[str]:
    lines = list(difflib.unified_diff(before, after, n=0, lineterm=""))[2:]
    changed = [f"{line[0]} {line[1:].replace(_VOLATILE, '…')}" for line in lines if line[0] != "@"]
    yield from changed[:_MOST_LINES] or ["  only in spaces or line breaks"]
    if len(changed) > _MOST_LINES:
        yield f"  and {len(changed) - _MOST_LINES:,} more lines"
