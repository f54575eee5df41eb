"""The operation that reads a version's policy-path coverage from its file."""

from collections import Counter
from typing import Literal

import msgspec
from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.operation import operation
from greenroom.app.plugins.versions import Opened, context_of, opened
from greenroom.app.workspace.reading import VersionQuery
from greenroom.core.access import VIEW
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import count
from greenroom.evals.branches.report import FILE, FORMAT, PathCoverage


class StoredCoverage(Struct):
    status: Literal["read", "absent", "broken", "outdated"]
    reason: str | None = None
    coverage: PathCoverage | None = None


@operation("workspace.coverage", VIEW)
def stored_coverage(context: Context, query: VersionQuery) -> StoredCoverage:
    """Policy-path coverage as evals/coverage.json has it. Nothing is run."""
    version = opened(context, query.revision)
    if FILE not in version.snapshot:
        return StoredCoverage("absent")
    try:
        found = msgspec.json.decode(version.snapshot[FILE], type=PathCoverage)
    except (msgspec.DecodeError, RecursionError) as error:
        return StoredCoverage("broken", str(error).replace("`$.", "`"))
    if found.format != FORMAT:
        return StoredCoverage("broken", f"its format is not {FORMAT}")
    shares = (found.share or 0, found.threshold or 0)
    if not (0 <= found.reached <= found.total < 10**9 and all(0 <= one <= 1 for one in shares)):
        return StoredCoverage("broken", "its figures are out of range")
    try:
        reason = _bring_up_to_date(context, version, found)
    except GreenroomError:
        reason = "the plugin's files do not load, so it cannot be held against them"
    return StoredCoverage("outdated" if reason else "read", reason, found)


def _bring_up_to_date(context: Context, version: Opened, found: PathCoverage) -> str | None:
    """Gives each missed branch its present line, and says how the files differ from those that
    were measured, as far as the file can show that."""
    from greenroom.app.testing.branches import branches_of  # with the whole test runner

    now = {one.id: one for one in branches_of(context_of(context, version), version.program())}
    is_same = all(one.id in now and now[one.id].words == one.words for one in found.missed)
    found.missed = [now.get(one.id, one) for one in found.missed]
    cases, measured = len(version.folder.load().cases), found.cases + found.left_out
    if len(now) != found.total:
        return f"it counts {count(found.total, 'branch', 'branches')}, and there are {len(now):,}"
    totals = Counter({kind: counts.total for kind, counts in found.kinds.items()})
    if not is_same or totals != Counter(one.kind for one in now.values()):
        return "some of its branches have changed"
    if cases != measured:
        return f"it rests on {count(measured, 'case')}, and there are {cases:,}"
    return None
