"""A tenant's schema."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import Connection, text

from greenroom.store import migrate
from greenroom.store.backend import Layout
from greenroom.store.database import Store
from greenroom.store.location import TENANT_NAME
from greenroom.store.postgres.address import read_address
from greenroom.store.postgres.backend import PostgresBackend
from greenroom.store.postgres.failures import explained
from greenroom.store.postgres.server import server_at

_PREFIX = "greenroom_"
_THIS = text(
    "SELECT has_schema_privilege(oid, 'USAGE') FROM pg_namespace WHERE nspname = :name "
    "AND EXISTS (SELECT FROM pg_class WHERE relnamespace = pg_namespace.oid)"
)
_ALL = text(
    "SELECT nspname FROM pg_namespace JOIN pg_class ON relnamespace = pg_namespace.oid "
    "WHERE relname = 'alembic_version' AND has_schema_privilege(pg_namespace.oid, 'USAGE')"
)


class SchemaLocation:
    file = None

    def __init__(self, url: str, tenant: str, own_folder: Path) -> None:
        self.own_folder = own_folder
        self.schema = f"{_PREFIX}{tenant}"
        self._server = server_at(read_address(url))

    def __str__(self) -> str:
        return f"{self._server.address.name} (schema {self.schema})"

    def exists(self) -> bool:
        """An empty schema, which an administrator may have made for it, is no store yet."""
        with self._asking() as connection:
            may_use = connection.scalar(_THIS, {"name": self.schema})
            if may_use is False:  # have the server say so: it would only hide the tables
                connection.exec_driver_sql(f'SELECT FROM "{self.schema}".alembic_version')
        return may_use is not None

    def layout(self) -> Layout:
        with self._asking() as connection:
            return Layout(migrate.revision_of(connection), has_tables=True)

    def tenants(self) -> list[str]:
        with self._asking() as connection:
            schemas = connection.scalars(_ALL).all()
        names = (one.removeprefix(_PREFIX) for one in schemas if one.startswith(_PREFIX))
        return sorted(filter(TENANT_NAME.fullmatch, names))

    def open(self) -> Store:
        return Store(PostgresBackend(self._server, self.schema, str(self)))

    @contextmanager
    def filling(self) -> Iterator[Connection]:
        backend = PostgresBackend(self._server, self.schema, str(self))
        with closing(backend), backend.filling() as connection:
            yield connection

    def close(self) -> None:
        self._server.close_if_unused()

    @contextmanager
    def _asking(self) -> Iterator[Connection]:
        def begin(connection: Connection) -> None:
            connection.exec_driver_sql(f'BEGIN READ ONLY; SET LOCAL search_path = "{self.schema}"')

        server = self._server
        with explained(str(self)), server.turn(to_write=False), server.transaction(begin) as view:
            yield view
