"""Questions about a store's own condition. None changes it."""

from collections import Counter
from collections.abc import Collection

from sqlalchemy import Connection, func, inspect, select

from greenroom.store.schema import inbox, metadata, runs

_LARGE_ROWS = 10_000


def missing_parts(connection: Connection) -> list[str]:
    """The tables and columns of the schema that the store lacks."""
    inspector, missing = inspect(connection), []
    present = set(inspector.get_table_names())
    for name, table in metadata.tables.items():
        if name not in present:
            missing.append(name)
            continue
        columns = {column["name"] for column in inspector.get_columns(name)}
        missing += [f"{name}.{one.name}" for one in table.columns if one.name not in columns]
    return missing


def large_tables(connection: Connection) -> list[str]:
    def is_large(name: str) -> bool:
        query = select(1).select_from(metadata.tables[name]).limit(1).offset(_LARGE_ROWS)
        return connection.scalar(query) is not None

    return list(filter(is_large, _table_names(connection)))


def _table_names(connection: Connection) -> list[str]:
    return sorted(metadata.tables.keys() & inspect(connection).get_table_names())


def first_damage(connection: Connection, leaving_out: Collection[str] = ()) -> str | None:
    """SQLite's own words. It reads every page of the tables that it checks."""
    names = (name for name in _table_names(connection) if name not in leaving_out)
    for scope in [f'"{name}"' for name in names] if leaving_out else ["1"]:
        said = str(connection.exec_driver_sql(f"PRAGMA quick_check({scope})").scalar())
        if said != "ok":
            return next(line for line in said.splitlines() if not line.startswith("***"))
    return None


def traces_set_aside(connection: Connection) -> Counter[str]:
    """By why they are no job."""
    query = select(inbox.c.problem, func.count(inbox.c.trace.distinct()))
    query = query.where(inbox.c.problem.is_not(None)).group_by(inbox.c.problem)
    rows = connection.execute(query.order_by(inbox.c.problem))
    return Counter(dict(rows.all()))


def jobs_in_want(connection: Connection) -> dict[str, str]:
    """Each job that waits for something that its process lacked, and what that is."""
    query = select(runs.c.job, runs.c.problem).where(runs.c.problem.is_not(None))
    return dict(connection.execute(query).all())
