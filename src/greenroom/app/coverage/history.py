"""Coverage over time: a snapshot whenever the store's number is measured and has moved."""

import msgspec
from msgspec import Struct, structs

from greenroom.app.context import Context
from greenroom.app.operation import Count, operation
from greenroom.app.selection import Selection
from greenroom.core.access import VIEW
from greenroom.core.diagnostic import warning
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import to_the_second
from greenroom.coverage.report import Report, Snapshot
from greenroom.store.history import add_snapshot, read_history

_DRIFT = 0.005  # how far live traffic may move the score within an hour, unnoted


class HistoryRequest(Selection):
    limit: Count = 365  # 0: all


class History(Struct):
    history: list[Snapshot]  # oldest first


@operation("coverage.history", VIEW)
def coverage_history(context: Context, request: HistoryRequest) -> History:
    """The score over time. Each choice of agent, window and unit has a history of its own."""
    with context.store().reading() as connection:
        return History(read_history(connection, _scope(request), request.limit or None))


def note_in_history(context: Context, selection: Selection, report: Report) -> None:
    parts = report.parts
    values = (parts.risk.value, parts.traffic.value, parts.failure.value, parts.behavioral.value)
    now = to_the_second(context.now())
    snapshot = Snapshot(now, report.score, report.jobs, report.cases, *values)
    with context.store().reading() as connection:
        latest = read_history(connection, _scope(selection), 1)
    if latest and not _is_news(latest[0], snapshot, is_live=context.is_edge):
        return
    try:
        with context.store().writing() as connection:
            add_snapshot(connection, _scope(selection), snapshot)
    except GreenroomError as error:
        report.warnings.append(warning("no-history", f"not added to the history: {error}"))


def _is_news(last: Snapshot, now: Snapshot, *, is_live: bool) -> bool:
    """An unchanged number is noted once a day, so that a quiet week shows as flat."""
    if last.at[:10] == now.at[:10] and structs.replace(last, at=now.at) == now:
        return False
    only_jobs_came = last.cases == now.cases and last.jobs != now.jobs
    has_drifted = abs((last.score or 0) - (now.score or 0)) > _DRIFT
    return not (is_live and only_jobs_came and last.at[:13] == now.at[:13] and not has_drifted)


def _scope(selection: Selection) -> str:
    return msgspec.json.encode([selection.by, selection.agent, selection.since]).decode()
