"""The rows of one job, as its record."""

from collections.abc import Callable
from typing import TypeVar

from greenroom.core.errors import BadRecordError
from greenroom.core.job import Record, StepKind
from greenroom.core.message import Json
from greenroom.core.tables.table import Row
from greenroom.traces.chat import read_chat_record
from greenroom.traces.tables.cells import Cells
from greenroom.traces.tables.dialogue import Dialogue

SOURCE = "table"
# A row of totals, or a note under the table, has none of these.
_SIGNS_OF_A_JOB = (
    "tool",
    "tool_calls",
    "role",
    "content",
    "request",
    "answer",
    "started_at",
    "agent",
)
T = TypeVar("T")


class BadRowError(BadRecordError):
    def __init__(self, row: Row, problem: object) -> None:
        super().__init__(problem)
        self.line = row.line


def read_job(job_id: str, rows: list[Row], cells: Cells) -> Record:
    """`rows` are in the file's order."""
    if not any(cells.value(row, role) for row in rows for role in _SIGNS_OF_A_JOB):
        raise BadRecordError(f"{job_id[:80]!r} has no call, message or time, so it is no job")
    timed = _in_order(rows, cells)
    rows = [row for row, _ in timed]
    dialogue = Dialogue(cells)
    for row, at in timed:
        try:
            dialogue.add(row, at)
        except BadRecordError as error:
            raise BadRowError(row, error) from None
    transcript = dialogue.finish()
    raw = _labels(rows, cells) | {"id": job_id}
    raw["started_at"] = min(filter(None, (at for _, at in timed)), default=None)
    if dialogue.error and not raw["status"]:
        raw["error"] = dialogue.error
    record = read_chat_record(raw, transcript)
    record.job.source = SOURCE
    if not cells.layout.has_messages:
        _keep_only_calls(record)
    return record


def _each(rows: list[Row], read: Callable[[Row], T]) -> list[T]:
    values = []
    for row in rows:
        try:
            values.append(read(row))
        except BadRecordError as error:
            raise BadRowError(row, error) from None
    return values


def _in_order(rows: list[Row], cells: Cells) -> list[tuple[Row, int | None]]:
    """By turn and index where those tell all rows apart; else by time first. With their times."""
    times = _each(rows, lambda row: cells.time(row, "started_at"))
    turns = _each(rows, lambda row: cells.number(row, "turn", whole=True))
    indexes = _each(rows, lambda row: cells.number(row, "index", whole=True))
    counted = list(zip(_filled(turns), _filled(indexes), strict=True))
    clock = _filled(times)
    order = list(range(len(rows)))
    if len(set(counted)) == len(rows):
        order.sort(key=counted.__getitem__)
    else:
        if clock[0] > clock[-1] and clock == sorted(clock, reverse=True):
            order.reverse()  # newest first, and so are rows of the same second
        order.sort(key=lambda at: (clock[at], counted[at]))
    return [(rows[at], times[at]) for at in order]


def _filled(values: list[T | None]) -> list[T | int]:
    """A row without a value stays behind the row above it."""
    filled: list[T | int] = [0]
    for value in values:
        filled.append(filled[-1] if value is None else value)
    return filled[1:]


def _labels(rows: list[Row], cells: Cells) -> dict[str, Json]:
    """What the rows say of the job, which may be on each of them or on one."""
    labels: dict[str, Json] = {
        role: next((value for row in rows if (value := cells.value(row, role))), None)
        for role in ("agent", "conversation", "case", "trial", "subject")
        if role in cells.layout.columns
    }
    scores = [score for score in _each(rows, cells.score) if score is not None]
    failures = _each(rows, lambda row: cells.says_failed(row, "job_status"))
    status = "failed" if any(failures) else "completed" if False in failures else None
    return {**labels, "score": min(scores, default=None), "status": status}


def _keep_only_calls(record: Record) -> None:
    """A table of calls does not say how often a model ran, and may have no content at all."""
    content = record.content
    content.steps = [inner for _, inner in record.calls()]
    record.job.steps = [step for step in record.job.steps if step.kind is StepKind.TOOL]
    if not any(m.text for m in content.messages) and all(s.input is None for s in content.steps):
        content.messages = []
        for step in content.steps:
            step.message = None
