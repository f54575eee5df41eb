"""Starting a release check on the edge, following it, and reading the sealed reports."""

from msgspec import Struct, field

from greenroom.app.comparing.operations import Sent, version_named
from greenroom.app.context import Context
from greenroom.app.operation import Count, Name, Request, operation
from greenroom.app.plugins.versions import DRAFT
from greenroom.app.releasing.background import Background, as_of
from greenroom.app.releasing.inputs import Inputs, Origin, with_named_files
from greenroom.app.releasing.sealing import entry_of, prepare
from greenroom.core.access import ADMINISTER, VIEW_GOVERNANCE
from greenroom.core.errors import ConflictError, NotFoundError
from greenroom.store import releases
from greenroom.store.releases import Entry

MOST_AT_ONCE = 4
_LOOKED_AT = 200


class Start(Request):
    revision: Name | Sent = DRAFT  # or head, installed or a digest
    baseline: Name | Sent | None = None  # of the comparison; by default what is installed
    inputs: Inputs = field(default_factory=Inputs)
    origin: Origin = field(default_factory=lambda: Origin(words=["release", "check"]))


class Query(Request):
    id: Name
    files: bool = True  # False gives only its progress and verdict


class Shown(Struct):
    entry: Entry
    files: dict[str, str]  # by name, once it is sealed


class Page(Request):
    limit: Count = 20  # 0: all
    offset: Count = 0


class Listed(Struct):
    total: int
    releases: list[Entry]


@operation("release.start", ADMINISTER)
def start_release_check(context: Context, request: Start) -> Entry:
    """Check a revision for release, in the background, and seal the report. This starts its Python
    and MCP sources. A model is called only with `inputs.compare`."""
    version, inputs = version_named(context, request.revision), request.inputs
    if not isinstance(request.revision, Sent):
        inputs = with_named_files(inputs, version.folder, context.root, context.limits)
    baseline = version_named(context, request.baseline) if request.baseline else None
    store = context.store(create=True)
    checking = prepare(context, version, baseline, inputs, request.origin)
    entry = entry_of(checking)
    with store.writing() as connection:
        _, latest = releases.latest_entries(connection, _LOOKED_AT)
        if sum(as_of(one, context.now()).status == "running" for one in latest) >= MOST_AT_ONCE:
            message = f"{MOST_AT_ONCE} release checks are running already"
            raise ConflictError.of("busy", message, "wait for one to end")
        releases.put_entry(connection, entry)
        context.audit(connection, "release.start", entry.id, revision=entry.revision)
    Background(checking, entry).start()
    return entry


@operation("release.show", VIEW_GOVERNANCE)
def show_release(context: Context, request: Query) -> Shown:
    """A release check's progress or, once it has finished, its sealed files."""
    with context.store().reading() as connection:
        entry = releases.read_entry(connection, request.id)
        if entry is None:
            fix = "`greenroom release list` lists them"
            raise NotFoundError.of("no-release", f"there is no release check {request.id!r}", fix)
        is_wanted = request.files and entry.status == "finished"
        files = releases.read_files(connection, entry.id) if is_wanted else {}
    return Shown(as_of(entry, context.now()), files)


@operation("release.list", VIEW_GOVERNANCE)
def list_releases(context: Context, request: Page) -> Listed:
    """The release checks, the newest first, each with its verdict."""
    with context.store().reading() as connection:
        total, found = releases.latest_entries(connection, request.limit, request.offset)
    return Listed(total, [as_of(one, context.now()) for one in found])
