"""What a transaction promises, on each database."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import delete, exc, select, update

from greenroom.core.audit import verify
from greenroom.store import inbox
from greenroom.store.audit import all_entries, append_entry
from greenroom.store.database import insert_rows, replace_rows
from greenroom.store.schema import audit, contents
from greenroom.store.settings import jobs_version, note_jobs_changed


def test_those_who_make_a_store_at_once_and_then_race_to_write_lose_nothing(location):
    def write(_):
        with closing(location.open()) as own:
            for turn in range(10):
                with own.writing(flush=turn % 2 == 0) as connection:
                    note_jobs_changed(connection)
                    append_entry(connection, 10**18, "a", "job.import", None, {})
                with own.appending() as connection:
                    inbox.add_to_inbox(connection, 1, [("a", b"1"), ("b", b"2")])

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write, range(4)))
    with closing(location.open()) as store, store.reading() as connection:
        assert jobs_version(connection) == 40
        assert [entry.number for entry in all_entries(connection)] == list(range(1, 41))
        assert verify(all_entries(connection)).problem is None
        assert len(inbox.oldest_waiting(connection, 10**6)) == 80


def test_a_reader_keeps_its_view_and_does_not_wait_for_the_writer(store):
    with store.reading() as early:
        assert jobs_version(early) == 0
        with store.writing() as connection:
            note_jobs_changed(connection)
            with store.reading() as meanwhile:
                assert jobs_version(meanwhile) == 0
        assert jobs_version(early) == 0
    with store.reading() as late:
        assert jobs_version(late) == 1


def test_a_write_that_raises_leaves_nothing(store):
    with pytest.raises(ZeroDivisionError), store.writing() as connection:
        note_jobs_changed(connection)
        raise ZeroDivisionError
    with store.writing() as connection:
        assert jobs_version(connection) == 0


@pytest.mark.parametrize("change", [delete(audit), update(audit).values(actor="b")])
def test_the_audit_trail_only_grows(store, change):
    with store.writing() as connection:
        append_entry(connection, 10**18, "a", "job.import", None, {})
    with pytest.raises(exc.DBAPIError, match="append-only"), store.writing() as connection:
        connection.execute(change)


@pytest.mark.parametrize("count", [0, 1, 20, 21])
def test_rows_are_replaced_alike_however_many_they_are(store, count):
    kept, *stored = [(number, "ana", "old", b"old") for number in (0, 1, 3)]
    rows = [(4**power, None, "a\0b" if power else None, b"new") for power in range(count)]
    with store.writing() as connection:
        insert_rows(connection, contents, [kept, *stored])
        replace_rows(connection, contents, [1, 3], rows)
    with store.reading() as connection:
        assert set(map(tuple, connection.execute(select(contents)))) == {kept, *rows}


class Name(str):
    pass


@pytest.mark.parametrize(
    ("given", "read"),
    [
        (float("nan"), None),
        (10**30, 10**30),
        ({10: "a", 9: "b"}, {"10": "a", "9": "b"}),
        ({None: 1, True: 2}, {"null": 1, "true": 2}),
        (Name("ana"), "ana"),
        ("cut \ud83d", "cut \ufffd"),
    ],
)
def test_an_audit_entry_with_an_odd_value_is_sealed_as_it_is_read_back(store, given, read):
    with store.writing() as connection:
        append_entry(connection, 10**18, "a", "job.import", None, {"value": given})
        entries = list(all_entries(connection))
    assert (entries[0].details, verify(entries).ok) == ({"value": read}, True)
