"""Databases of their own for tests, on a PostgreSQL server that they share."""

import secrets
from contextlib import contextmanager

from tests.services import POSTGRES_VARIABLE, shared_server


def execute(url, statement):
    """Outside any transaction, and past Greenroom. Returns the rows, if there are any."""
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def new_database(options=""):
    """Its URL. It goes afterwards, whoever is still connected."""
    server, name = shared_server(POSTGRES_VARIABLE), f"test_{secrets.token_hex(8)}"
    execute(server, f"CREATE DATABASE {name} {options}")
    try:
        yield f"{server.rpartition('/')[0]}/{name}"
    finally:
        execute(server, f"DROP DATABASE {name} WITH (FORCE)")


def drop_stores(url):
    for (schema,) in execute(url, "SELECT nspname FROM pg_namespace WHERE nspname ~ '^greenroom_'"):
        execute(url, f'DROP SCHEMA "{schema}" CASCADE')
