"""Starting a comparison on the edge, following it, and reading the finished ones."""

from typing import Annotated

from msgspec import Meta, Struct, field
from msgspec.structs import replace
from sqlalchemy import Connection

from greenroom.app.comparing.background import Background, as_of
from greenroom.app.comparing.drafts import begin, paired, usual_baseline
from greenroom.app.comparing.plan import Plan
from greenroom.app.context import Context
from greenroom.app.operation import Count, Name, Request, operation
from greenroom.app.plugins.versions import DRAFT, Opened, opened, opened_files
from greenroom.core.access import ADMINISTER, OPERATE, VIEW, VIEW_CONTENT
from greenroom.core.errors import ConflictError, NotFoundError
from greenroom.evals.comparing.report import Comparison, without_content
from greenroom.store import comparisons
from greenroom.store.comparisons import Entry

MOST_AT_ONCE = 4
_LOOKED_AT = 200


class Sent(Struct, forbid_unknown_fields=True):
    """A version from the caller's machine. It is held in memory while the comparison runs."""

    label: Annotated[str, Meta(min_length=1, max_length=300)]
    files: dict[str, str]


class Start(Request):
    agent: Name | None = None  # it may be left out when there is one
    baseline: Name | Sent | None = None  # installed, head, draft or a digest; by default installed
    draft: Name | Sent = DRAFT
    plan: Plan = field(default_factory=Plan)


class Named(Request):
    id: Name


class Query(Named):
    rows: bool = True  # False gives only its progress and totals
    content: bool = True  # False leaves out answers and arguments, and is no look at content


class Shown(Struct):
    entry: Entry
    report: Comparison | None  # once it has finished


class Page(Request):
    agent: Name | None = None
    limit: Count = 20
    offset: Count = 0


class Listed(Struct):
    total: int
    comparisons: list[Entry]


@operation("compare.start", OPERATE)
def start_comparison(context: Context, request: Start) -> Entry:
    """Run two versions of an agent or flow on its cases, in the background. The model is live, and
    no changing call runs. Sending files, or letting reads go live, needs the admin role."""
    draft = version_named(context, request.draft)
    if request.baseline is None:
        baseline = usual_baseline(context, for_own_folder=draft.is_draft)
    else:
        baseline = version_named(context, request.baseline)
    pairing = paired(context, request.agent, baseline, draft, request.plan)
    store = context.store(create=True)
    with store.reading() as connection:
        _require_room(context, connection)
    entry = begin(context, pairing, request.plan)
    with store.writing() as connection:
        _require_room(context, connection)
        comparisons.add_entry(connection, entry)
    Background(context, entry, pairing, request.plan).start()
    return entry


def version_named(context: Context, version: str | Sent) -> Opened:
    if isinstance(version, str):
        return opened(context, version)
    context.require(ADMINISTER, "comparing files that are sent, which are code,")
    return opened_files(context, version.files, version.label)


def _require_room(context: Context, connection: Connection) -> None:
    _, latest = comparisons.latest_entries(connection, None, _LOOKED_AT)
    if sum(as_of(one, context.now()).is_under_way for one in latest) >= MOST_AT_ONCE:
        message = f"{MOST_AT_ONCE} comparisons are running already"
        raise ConflictError.of("busy", message, "wait for one, or stop it")


@operation("compare.show", VIEW)
def show_comparison(context: Context, request: Query) -> Shown:
    """A comparison's progress or, once it has finished, its report. Answers, arguments and the
    messages of checks need the `content` permission."""
    with context.store().reading() as connection:
        entry = _entry(context, connection, request.id)
        report = comparisons.read_report(connection, entry.id) if request.rows else None
    if report and request.content and context.may(VIEW_CONTENT):
        context.record("content.view", entry.id, route="compare.show")
        return Shown(entry, report)
    return Shown(entry, report and without_content(report))


@operation("compare.list", VIEW)
def list_comparisons(context: Context, request: Page) -> Listed:
    """The comparisons, the newest first, each with its verdict but without its cases."""
    with context.store().reading() as connection:
        total, found = comparisons.latest_entries(
            connection, request.agent, request.limit, request.offset
        )
    return Listed(total, [as_of(one, context.now()) for one in found])


@operation("compare.stop", OPERATE)
def stop_comparison(context: Context, request: Named) -> Entry:
    """End a comparison early. What it measured so far becomes a partial report."""
    with context.store().writing() as connection:
        entry = _entry(context, connection, request.id)
        if entry.status == "running":
            entry = replace(entry, status="stopping")
            comparisons.write_entry(connection, entry)
            context.audit(connection, "compare.stop", entry.id)
    return entry


@operation("compare.remove", ADMINISTER)
def remove_comparison(context: Context, request: Named) -> Entry:
    """Delete a comparison with all that its trials said. One that is running stops."""
    with context.store().writing() as connection:
        entry = _entry(context, connection, request.id)
        comparisons.remove_entry(connection, entry.id)
        context.audit(connection, "compare.remove", entry.id)
    return entry


def _entry(context: Context, connection: Connection, comparison: str) -> Entry:
    found = comparisons.read_entry(connection, comparison)
    if found is None:
        fix = "`greenroom compare --list` lists them"
        raise NotFoundError.of("no-comparison", f"there is no comparison {comparison!r}", fix)
    return as_of(found, context.now())
