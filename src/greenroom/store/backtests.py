"""Backtests' reports. An erased job leaves a report's rows, and stays in its totals."""

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection, delete, func, insert, select

from greenroom.policy.backtest import Changed
from greenroom.policy.report import Report
from greenroom.policy.rules import Policy
from greenroom.store.database import in_chunks, insert_rows
from greenroom.store.erasure import were_erased
from greenroom.store.interned import next_number
from greenroom.store.policies import decode_policy
from greenroom.store.schema import backtest_changes, backtests

_encode = msgspec.json.encode
_decode_report = msgspec.json.Decoder(Report).decode
_decode_changed = msgspec.json.Decoder(Changed).decode


def add_report(connection: Connection, report: Report, tried: Policy) -> None:
    number = next_number(connection, backtests)
    body = _encode(replace(report, changed=[]))
    row = {"number": number, "id": report.id, "body": body, "policy": _encode(tried)}
    connection.execute(insert(backtests), row)
    for chunk in in_chunks(range(len(report.changed))):
        gone = were_erased(connection, (report.changed[place].job for place in chunk))
        rows: list[tuple[object, ...]] = [
            (number, place, one.job, one.rule, one.agent, _encode(one))
            for place in chunk
            if (one := report.changed[place]).job not in gone
        ]
        insert_rows(connection, backtest_changes, rows)


def latest_reports(connection: Connection, limit: int, offset: int) -> tuple[int, list[Report]]:
    """How many there are, and some without their changed jobs, the newest first."""
    query = select(backtests.c.body).order_by(backtests.c.number.desc())
    found = connection.scalars(query.limit(limit or None).offset(offset))
    reports = [_decode_report(body) for body in found]
    return connection.scalar(select(func.count()).select_from(backtests)) or 0, reports


def read_report(
    connection: Connection, report_id: str, only: dict[str, str | None], limit: int, offset: int
) -> tuple[Report, Policy] | None:
    """`only` narrows the changed jobs by `rule` or `agent`."""
    row = connection.execute(select(backtests).where(backtests.c.id == report_id)).first()
    if row is None:
        return None
    rows = backtest_changes
    fitting = [rows.c.backtest == row.number, *(rows.c[key] == one for key, one in only.items())]
    query = select(rows.c.body).where(*fitting).order_by(rows.c.place)
    report = _decode_report(row.body)
    report.changed = [
        _decode_changed(body)
        for body in connection.scalars(query.limit(limit or None).offset(offset))
    ]
    report.matching = connection.scalar(select(func.count()).select_from(rows).where(*fitting)) or 0
    return report, decode_policy(row.policy)


def remove_report(connection: Connection, report_id: str) -> bool:
    number = connection.scalar(select(backtests.c.number).where(backtests.c.id == report_id))
    connection.execute(delete(backtest_changes).where(backtest_changes.c.backtest == number))
    connection.execute(delete(backtests).where(backtests.c.number == number))
    return number is not None
