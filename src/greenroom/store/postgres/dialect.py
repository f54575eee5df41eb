"""SQLAlchemy's dialect, changed so that one schema and one query mean what they do on SQLite."""

from typing import Any

from sqlalchemy import BigInteger, BindParameter, Integer, String, type_coerce
from sqlalchemy.dialects import registry
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.dialects.postgresql.base import PGTypeCompiler
from sqlalchemy.dialects.postgresql.psycopg import (
    PGCompiler_psycopg,
    PGDialect_psycopg,
    PGExecutionContext_psycopg,
)

SCHEME = "postgresql+greenroom://"
CURSORS = "cursors"  # in a connection's `info`: those that this transaction streams from


class _Types(PGTypeCompiler):
    def visit_text(self, type_: Any, **options: Any) -> str:
        """Ordered by code point, whatever the database's language."""
        return 'TEXT COLLATE "C"'

    def visit_integer(self, type_: Any, **options: Any) -> str:
        return "BIGINT"


class _Statements(PGCompiler_psycopg):
    def render_bind_cast(self, type_: Any, dbapi_type: Any, sqltext: str) -> Any:
        """The driver sends an integer in as many bits as it needs."""
        if isinstance(type_, Integer) and not isinstance(type_, BigInteger):
            return sqltext
        return super().render_bind_cast(type_, dbapi_type, sqltext)  # type: ignore[no-untyped-call]

    def visit_in_op_binary(self, binary: Any, operator: Any, **options: Any) -> Any:
        """A list goes as one array: thousands of parameters cost more than the query."""
        listed = binary.right
        is_sent = isinstance(listed, BindParameter) and not listed.literal_execute
        if not (is_sent and isinstance(listed.type, Integer | String)):
            return self._generate_generic_binary(binary, " IN ", **options)
        array = type_coerce(listed, ARRAY(listed.type)).typed_expression
        array.expanding = False
        return f"{self.process(binary.left, **options)} = ANY ({self.process(array, **options)})"

    def visit_like_op_binary(self, binary: Any, operator: Any, **options: Any) -> Any:
        """Under the collation "C", ILIKE ignores the case of ASCII letters alone."""
        return self.visit_ilike_op_binary(binary, operator, **options)  # type: ignore[no-untyped-call]


class _Execution(PGExecutionContext_psycopg):
    def create_server_side_cursor(self) -> Any:
        cursor = super().create_server_side_cursor()  # type: ignore[no-untyped-call]
        self.root_connection.info[CURSORS].append(cursor)
        return cursor


class StoreDialect(PGDialect_psycopg):
    supports_statement_cache = True
    execution_ctx_cls = _Execution
    statement_compiler = _Statements
    type_compiler_cls = _Types


registry.register("postgresql.greenroom", __name__, StoreDialect.__name__)
