"""The operation that lints a policy, and the facts that the lint reads."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

from greenroom.app.commands import Commands
from greenroom.app.context import Context
from greenroom.app.operation import Request, operation
from greenroom.app.plugins.standing import gate_plugin
from greenroom.app.policy.drafts import Draft, draft_or_present
from greenroom.app.policy.shadow_report import first_watched
from greenroom.app.selection import Selection
from greenroom.core.access import OWNER, VIEW_GOVERNANCE
from greenroom.core.function import ToolSchema
from greenroom.core.job import StepKind
from greenroom.core.message import Json
from greenroom.policy.lint import Facts, Linted, lint
from greenroom.policy.lint.facts import ArgumentPath, Seen, is_name
from greenroom.policy.rules import Policy
from greenroom.spec.catalog import Catalog
from greenroom.spec.plugin import Plugin
from greenroom.store import sql

if TYPE_CHECKING:
    from sqlalchemy import Connection

JOBS_SAMPLED = 5000
MOST_NAMES = 200  # with more, a function's arguments are a map, and its keys are content


class LintQuery(Request):
    draft: Draft | None = None
    thorough: bool = False  # judge every idle rule for `unused`, however many overlap it


@operation("policy.lint", VIEW_GOVERNANCE)
def lint_operation(context: Context, query: LintQuery) -> Linted:
    """Warnings about rules that do nothing, or not what they seem, each with its fix."""
    policy = draft_or_present(context, query.draft)
    return lint_policy(context, policy, query.draft, is_thorough=query.thorough)


def lint_policy(
    context: Context, policy: Policy, draft: Draft | None, *, is_thorough: bool = False
) -> Linted:
    plugin, _, notes = gate_plugin(context)
    with lint_facts(context, draft, plugin) as facts:
        linted = lint(policy, replace(facts, is_thorough=is_thorough))
    linted.notes += notes
    return linted


@contextmanager
def lint_facts(
    context: Context, draft: Draft | None = None, plugin: Plugin | None = None
) -> Iterator[Facts]:
    """Under the catalog that the gate decides by, unless a plugin is given."""
    plugin = plugin or gate_plugin(context).plugin
    catalog = Catalog(plugin)
    commands = Commands(context, Selection())

    def command(*words: str) -> str:
        is_of_rules = words[0] == "policy" and words[1] in ("edit", "remove", "lint")
        return commands.here(*words, *(("--policy", draft.file) if draft and is_of_rules else ()))

    listed = catalog.listed
    of_files = Facts(
        catalog=catalog,
        plugin=context.folder.name_of(plugin),
        functions=catalog.names_of(catalog.declared),
        unlisted_sources=set(catalog.sources) - {one.source for one in plugin.listed},
        schema_of=cache(lambda name: listed[name].inputs().schema if name in listed else None),
        description_of=lambda name: (listed[name].description or "") if name in listed else "",
        seen_in_calls=lambda _wanted: {},
        called_since=lambda _since: (),
        first_watched=lambda _rule: None,
        history_days=None,
        audiences=lambda: {f"user:{OWNER.name}"},
        command=command,
        now=context.now(),
        is_draft=draft is not None,
    )
    if context.tenant.is_new:
        yield of_files
        return
    with context.store().reading() as connection:
        recorded = _Recorded(context, connection, of_files)
        retention = sql.settings.read_setting(connection, "retention_days")
        yield replace(
            of_files,
            functions=catalog.names_of({*catalog.declared, *recorded.offered, *recorded.called}),
            schema_of=recorded.schema_of,
            description_of=recorded.description_of,
            seen_in_calls=recorded.seen_in_calls,
            called_since=recorded.called_since,
            first_watched=partial(first_watched, connection),
            history_days=int(retention) if retention else None,
            audiences=partial(sql.people.audiences, connection),
        )


class _Recorded:
    """What the traces say of functions. Only names and types leave it, never a value."""

    def __init__(self, context: Context, connection: "Connection", of_files: Facts) -> None:
        self._tenant, self._connection, self._of_files = context.tenant, connection, of_files
        self._catalog = catalog = of_files.catalog
        self.offered = {
            catalog.name_of(one.name): one for one in sql.call_totals.offered(connection)
        }
        self.called = list(sql.call_totals.totals(connection))

    def schema_of(self, name: str) -> Json:
        taught = self._taught(name)
        return taught.parameters if taught else self._of_files.schema_of(name)

    def description_of(self, name: str) -> str:
        taught = self._taught(name)
        return (taught.description or "") if taught else self._of_files.description_of(name)

    def _taught(self, name: str) -> ToolSchema | None:
        """A trace's definition, where no source has one."""
        return None if name in self._catalog.listed else self.offered.get(name)

    def called_since(self, since: int) -> Collection[str]:
        signatures = self._tenant.signatures.all(self._connection)
        counted = sql.past_jobs.count_jobs(self._connection, since)
        return self._catalog.names_of(name for one in counted for name in signatures[one].functions)

    def seen_in_calls(self, wanted: Mapping[str, Collection[ArgumentPath]]) -> dict[str, Seen]:
        name_of = self._catalog.name_of
        spelled = {name for name in self.called if name_of(name) in wanted}
        if not spelled:
            return {}
        signatures = self._tenant.signatures.all(self._connection)
        calling = [n for n, one in signatures.items() if not spelled.isdisjoint(one.functions)]
        keys: dict[str, set[str]] = defaultdict(set)
        as_text: dict[str, set[ArgumentPath]] = defaultdict(set)
        for past in sql.past_jobs.latest_with_arguments(self._connection, calling, JOBS_SAMPLED):
            assert past.content is not None
            for index, step in enumerate(past.job.steps):
                if step.kind is StepKind.TOOL and step.name in spelled:
                    name, arguments = name_of(step.name), past.content.steps[index].input
                    if len(keys[name]) <= MOST_NAMES and isinstance(arguments, dict):
                        keys[name].update(arguments)
                    for path in wanted[name]:
                        if any(isinstance(value, str) for value in _at(arguments, path)):
                            as_text[name].add(path)
        return {
            name: Seen({*filter(is_name, given)} if len(given) <= MOST_NAMES else (), as_text[name])
            for name, given in keys.items()
        }


def _at(value: Json, path: ArgumentPath) -> Iterator[Json]:
    if not path:
        yield value
    elif path[0] is None and isinstance(value, list):
        for item in value:
            yield from _at(item, path[1:])
    elif isinstance(value, dict) and path[0] in value:
        yield from _at(value[path[0]], path[1:])
