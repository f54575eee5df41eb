import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine, delete, select, text

from greenroom.core.errors import GreenroomError
from greenroom.core.job import Origin
from greenroom.store import migrate
from greenroom.store.database import ByKeys, Store, insert_rows
from greenroom.store.job_entry import Entry
from greenroom.store.job_reader import stored_jobs
from greenroom.store.job_writer import write_jobs
from greenroom.store.schema import REVISION, metadata, offered_functions
from greenroom.store.traffic_reader import read_traffic
from greenroom.traces.chat import read_chat_record
from tests.support import chat


@pytest.fixture
def file_store(tmp_path):
    with closing(Store.open(tmp_path / "jobs.db")) as opened:
        yield opened


def indexes(connection):
    query = text("SELECT sql FROM sqlite_master WHERE type != 'table' AND sql IS NOT NULL")
    return sorted(connection.scalars(query))


def test_the_migrations_make_the_schema_that_a_new_store_has(file_store):
    with create_engine("sqlite://").begin() as migrated, file_store.reading() as new:
        migrate.upgrade(migrated, "test")
        assert migrate.revision_of(migrated) == migrate.revision_of(new) == REVISION
        assert compare_metadata(MigrationContext.configure(migrated), metadata) == []
        assert indexes(migrated) == indexes(new)


def test_a_job_comes_back_whole_with_its_content_in_no_table_of_shape(store):
    record = read_chat_record(chat(("pay", {"to": "secret"}, "secret"), request="secret", id="j"))
    with store.writing() as connection:
        write_jobs(connection, [Entry.of(record)], now=1)
        assert stored_jobs(connection, ["j"])["j"].record() == record
        tables = metadata.tables.values()
        holding = [t.name for t in tables if "secret" in str(connection.execute(t.select()).all())]
    assert holding == ["contents"]


@pytest.mark.parametrize("origin", Origin)
def test_replays_trials_and_tests_are_never_traffic(store, origin):
    record = read_chat_record(chat("pay"))
    record.job.origin = origin
    with store.writing() as connection:
        write_jobs(connection, [Entry.of(record)], now=1)
        filters = {"agent": None, "since": None, "is_money": bool, "kept_jobs": []}
        traffic = read_traffic(connection, unit="conversation", **filters)
    assert traffic.traces == (origin in ("imported", "live"))


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("CREATE TABLE alembic_version AS SELECT '9999' AS version_num", "a newer Greenroom"),
        ("CREATE TABLE invoices (total)", "another program's database"),
    ],
)
def test_a_database_that_is_not_this_versions_is_refused(tmp_path, statement, message):
    with closing(sqlite3.connect(tmp_path / "other.db")) as connection:
        connection.execute(statement)
    with pytest.raises(GreenroomError, match=message):
        Store.open(tmp_path / "other.db")


def test_a_file_that_is_no_database_is_refused_and_left_as_it_is(tmp_path):
    (file := tmp_path / "notes.db").write_text("my notes " * 100)
    with pytest.raises(GreenroomError, match="file is not a database"):
        Store.open(file)
    assert file.read_text() == "my notes " * 100


def test_a_full_disk_is_a_message_and_undoes_the_batch(file_store):
    store = file_store
    record = read_chat_record(chat(request="long " * 100_000, id="j"))
    with pytest.raises(GreenroomError, match="free some disk space"), store.writing() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count = 1")
        write_jobs(connection, [Entry.of(record)], now=1)
    with store.reading() as connection:
        assert connection.scalar(text("SELECT count(*) FROM jobs")) == 0


@pytest.mark.parametrize("keys", [[], ["a\0"], ["a\0", "b", "unknown"]])
def test_a_statement_by_keys_means_the_same_for_one_key_as_for_several(store, keys):
    rows = {("a\0", b"\0\xff"), ("b", b""), ("c", b"c")}
    reading = ByKeys(select(offered_functions), offered_functions.c.name)
    with store.writing() as connection:
        insert_rows(connection, offered_functions, list(rows))

        found = set(map(tuple, reading.rows(connection, keys)))
        ByKeys(delete(offered_functions), offered_functions.c.name).run(connection, keys)

        assert found == {row for row in rows if row[0] in keys}
        assert set(map(tuple, connection.execute(select(offered_functions)))) == rows - found


def test_closing_a_store_closes_the_connections_that_it_kept(tmp_path):
    store = Store.open(tmp_path / "jobs.db")
    with store.reading(), store.reading(), store.reading(), store.writing():
        pass
    assert (tmp_path / "jobs.db-wal").exists()

    store.close()

    assert [file.name for file in tmp_path.iterdir()] == ["jobs.db"]


def test_a_commit_that_fails_leaves_no_transaction_open(file_store):
    def refuse_commits(action, what, *_):
        is_commit = (action, what) == (sqlite3.SQLITE_TRANSACTION, "COMMIT")
        return sqlite3.SQLITE_DENY if is_commit else sqlite3.SQLITE_OK

    with pytest.raises(Exception, match="not authorized"), file_store.writing() as connection:
        connection.execute(offered_functions.insert().values(name="lost", body=b"{}"))
        driver = connection.connection.dbapi_connection
        driver.set_authorizer(refuse_commits)
    driver.set_authorizer(None)
    with file_store.writing() as connection:
        assert connection.execute(select(offered_functions)).all() == []
