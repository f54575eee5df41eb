"""SQLAlchemy's dialect, changed so that one schema and one query mean what they do on SQLite."""

from typing import Any

from sqlalchemy.dialects import registry
from sqlalchemy.dialects.postgresql.base import PGTypeCompiler
from sqlalchemy.dialects.postgresql.psycopg import PGCompiler_psycopg, PGDialect_psycopg

SCHEME = "postgresql+greenroom://"


class _Types(PGTypeCompiler):
    def visit_text(self, type_: Any, **options: Any) -> str:
        """Ordered by code point, whatever the database's language."""
        return 'TEXT COLLATE "C"'

    def visit_integer(self, type_: Any, **options: Any) -> str:
        return "BIGINT"


class _Statements(PGCompiler_psycopg):
    def visit_like_op_binary(self, binary: Any, operator: Any, **options: Any) -> Any:
        """Under the collation "C", ILIKE ignores the case of ASCII letters alone."""
        return self.visit_ilike_op_binary(binary, operator, **options)  # type: ignore[no-untyped-call]


class StoreDialect(PGDialect_psycopg):
    supports_statement_cache = True
    statement_compiler = _Statements
    type_compiler_cls = _Types


registry.register("postgresql.greenroom", __name__, StoreDialect.__name__)
