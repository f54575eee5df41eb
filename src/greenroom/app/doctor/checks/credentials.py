"""The variables that jobs need are set here. Only their names are ever said."""

import os
from collections.abc import Iterator

from greenroom.app.doctor.examination import Examination, Finding
from greenroom.app.plugins.versions import running_version
from greenroom.connectors.models.keys import key_variables
from greenroom.spec.agent import SCRIPTED
from greenroom.spec.flow.steps import CommandStep
from greenroom.spec.flow.walking import walk
from greenroom.spec.harness import Harness
from greenroom.spec.program import Program
from greenroom.spec.tools import McpServer, Source, is_url

_Need = tuple[str, tuple[str, ...]]  # who needs it, and the variables of which one will do


def check(examination: Examination) -> Iterator[Finding]:
    program = running_version(examination.context).program()
    wanting: dict[str, dict[str, None]] = {}
    for who, ways in _needs(program, examination.left_out):
        if not any(os.environ.get(name, "").strip() for name in ways):
            wanting.setdefault(ways[0], {})[who] = None
    where = "where the edge runs" if examination.context.is_edge else "here"
    for variable, users in wanting.items():
        message = f"{variable} is not set {where}, and is used by {', '.join(users)}."
        yield Finding("credential_missing", "warning", message, f"export {variable}='<its value>'")


def _needs(program: Program, left_out: list[str]) -> Iterator[_Need]:
    for name, agent in program.agents.items():
        if agent.harness:
            yield from _each(f"the agent {name}", _variables_of(agent.harness))
        elif ways := key_variables(agent.model):
            yield f"the agent {name}", ways
        elif agent.model != SCRIPTED:
            left_out.append(f"Only its SDK knows what {agent.model} needs.")
    for name, source in program.plugin.tools.sources.items():
        yield from _each(f"the source {name}", _variables_of(source.mcp or source))
    for name, flow in program.flows.items():
        for _, step in walk(flow.steps):
            if isinstance(step, CommandStep):
                yield from _each(f"the flow {name}", step.env)


def _each(who: str, variables: list[str]) -> Iterator[_Need]:
    return ((who, (name,)) for name in variables)


def _variables_of(user: Source | McpServer | Harness) -> list[str]:
    named = [user.url] if user.url and not is_url(user.url) else []
    named += user.headers.values()
    named += [] if isinstance(user, Harness) else user.credentials.values()
    return named + ([] if isinstance(user, Source) else user.env)
