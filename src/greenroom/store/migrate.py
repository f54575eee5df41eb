"""Brings a database to this version's schema."""

from functools import cache
from pathlib import Path

from sqlalchemy import Connection, ExecutableDDLElement, create_mock_engine, inspect, text

from greenroom.core.errors import GreenroomError
from greenroom.store.schema import REVISION, metadata


def revision_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(text("SELECT version_num FROM alembic_version"))  # type: ignore[no-any-return]


def prepare(connection: Connection, name: str) -> None:
    """Runs in one transaction. Alembic is slow to import, so only an older store loads it."""
    revision = revision_of(connection)
    if revision == REVISION:
        return
    if revision is not None:
        upgrade(connection, name)
    elif inspect(connection).get_table_names():
        fix = "point GREENROOM_DB at a new file or database"
        raise GreenroomError.of("not-a-store", f"{name} is another program's database", fix)
    else:
        _create_tables(connection)
        connection.execute(
            text("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)")
        )
        connection.execute(text("INSERT INTO alembic_version VALUES (:now)"), {"now": REVISION})


def _create_tables(connection: Connection) -> None:
    if connection.dialect.name == "sqlite":
        for statement in _sqlite_schema():
            connection.connection.cursor().execute(statement)
    else:
        metadata.create_all(connection, checkfirst=False)


@cache
def _sqlite_schema() -> list[str]:
    """Compiled once, since each set of trace files that is read gets a store of its own."""
    statements: list[ExecutableDDLElement] = []
    recorder = create_mock_engine("sqlite://", lambda statement, *_: statements.append(statement))
    metadata.create_all(recorder, checkfirst=False)
    return [str(statement.compile(dialect=recorder.dialect)) for statement in statements]


def upgrade(connection: Connection, name: str) -> None:
    from alembic import command, util
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    scripts = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    try:
        command.upgrade(config, REVISION)
    except util.CommandError:
        message = f"{name} was written by a newer Greenroom, or by another program"
        raise GreenroomError.of("newer-store", message, "upgrade Greenroom") from None
