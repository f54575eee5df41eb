"""Coverage over time: a snapshot whenever the store's number is measured and has moved."""

import msgspec
from msgspec import Struct, structs

from greenroom.app.context import Context
from greenroom.app.selection import Selection
from greenroom.core.diagnostic import warning
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import timestamp
from greenroom.coverage.report import Report, Snapshot
from greenroom.store.history import add_snapshot, read_history

_MOST = 365


class History(Struct):
    history: list[Snapshot]  # oldest first


def coverage_history(context: Context, selection: Selection, limit: int = _MOST) -> History:
    """Each choice of agent, window and unit has a history of its own. A limit of 0 is all."""
    with context.store().reading() as connection:
        return History(read_history(connection, _scope(selection), limit or None))


def note_in_history(context: Context, selection: Selection, report: Report) -> None:
    """An unchanged number is noted once a day, so that a quiet week shows as flat."""
    parts = report.parts
    values = (parts.risk.value, parts.traffic.value, parts.failure.value, parts.behavioral.value)
    now = timestamp(context.now() // 10**9 * 10**9)
    snapshot = Snapshot(now, report.score, report.jobs, report.cases, *values)
    for last in coverage_history(context, selection, 1).history:
        if last.at[:10] == now[:10] and structs.replace(last, at=now) == snapshot:
            return
    try:
        with context.store().writing() as connection:
            add_snapshot(connection, _scope(selection), snapshot)
    except GreenroomError as error:  # a store that is full or read-only can still be measured
        report.warnings.append(warning("no-history", f"not added to the history: {error}"))


def _scope(selection: Selection) -> str:
    return msgspec.json.encode([selection.by, selection.agent, selection.since]).decode()
