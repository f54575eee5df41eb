"""The operation that explains a plugin."""

from dataclasses import replace

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.operation import Name, Request, operation
from greenroom.app.plugins.versions import opened
from greenroom.app.policy.drafts import saved_version
from greenroom.core.access import VIEW, VIEW_GOVERNANCE
from greenroom.core.figures import to_the_second
from greenroom.reports.explain.facts import Facts, Subject
from greenroom.reports.explain.files import files_of
from greenroom.reports.explain.gather import InForce, gather


class ExplainQuery(Request):
    revision: Name = "draft"  # or head, installed, or a digest
    flow: Name | None = None
    files: bool = False  # also draw, and give each file's text


class Explained(Struct):
    facts: Facts
    files: dict[str, str]


@operation("plugin.explain", VIEW)
def explain_plugin(context: Context, query: ExplainQuery) -> Explained:
    """What a plugin's agents and flows may do. Its rules need `governance.read`. It imports and
    starts nothing."""
    version = opened(context, query.revision)
    program, folder = version.program(), version.folder
    unlisted = folder.unlisted(program.plugin)
    program = replace(program, plugin=folder.with_listings(program.plugin))
    now = context.now()
    in_force = None
    if context.may(VIEW_GOVERNANCE):
        saved = saved_version(context)
        in_force = InForce(saved.policy, saved.number, now)
    name = folder.name_of(program.plugin)
    at = to_the_second(now)
    subject = Subject(name, version.label, version.revision, query.flow, at)
    facts = gather(program, unlisted, subject, in_force)
    return Explained(facts, files_of(facts) if query.files else {})
