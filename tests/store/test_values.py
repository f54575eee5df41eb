"""Text, numbers and order mean the same on each database."""

import random
from contextlib import closing

from sqlalchemy import func, select

from greenroom.store.audit import append_entry, find_entries
from greenroom.store.call_totals import totals
from greenroom.store.copying import sums_of
from greenroom.store.database import Store
from greenroom.store.dismissals import next_alike
from greenroom.store.erasure import erase, ids_of_subject
from greenroom.store.job_entry import Entry
from greenroom.store.job_reader import ids_starting_with, stored_jobs
from greenroom.store.job_search import JobFilter, find_jobs
from greenroom.store.job_writer import write_jobs
from greenroom.store.schema import call_totals
from greenroom.store.traffic_sample import latest_conversations
from greenroom.traces.chat import read_chat_record
from tests.support import chat

AWKWARD = ["\0", "\1", "\1\1", "\1\2", "\0\1", "\2", "%s", "'", "\\", "B", "a", "é", "\uffff", "😀"]


def write(store, *records):
    with store.writing() as connection:
        write_jobs(connection, [Entry.of(one) for one in records], now=2**62)


def job(job_id, *calls, started_at=None, conversation=None, subject=None):
    record = read_chat_record(chat(*calls, request=f"for {job_id}"))
    record.job.id, record.job.started_at, record.job.conversation = job_id, started_at, conversation
    record.content.subject = subject
    return record


def test_any_text_is_kept_found_and_ordered_by_its_code_points(store, tmp_path):
    records = [job(f"j{text}", f"f{text}", subject=f"s{text}") for text in AWKWARD]
    write(store, records[0])  # one row is written another way than many
    write(store, *records[1:])
    with store.reading() as connection:
        assert ids_starting_with(connection, "j", 99) == sorted(f"j{text}" for text in AWKWARD)
        assert totals(connection).keys() == {f"f{text}" for text in AWKWARD}
        for text, record in zip(AWKWARD, records, strict=True):
            assert stored_jobs(connection, [f"j{text}"])[f"j{text}"].record() == record
            assert ids_of_subject(connection, f"s{text}") == {f"j{text}"}
        held = sums_of(connection)
    store.copy_to(tmp_path / "backup.db")
    with closing(Store.open(tmp_path / "backup.db")) as copy, copy.reading() as connection:
        assert sums_of(connection) == held


def test_a_conversation_subject_and_function_may_be_of_any_length(store):
    long = random.Random(1).randbytes(10_000).hex()  # it does not compress
    write(store, *(job(name, long, conversation=long, subject=long) for name in "ab"))
    with store.writing() as connection:
        assert find_jobs(connection, JobFilter(conversation=long), 0, 0).total == 2
        assert totals(connection) == {long: (2, 0, 2)}
        assert erase(connection, ids_of_subject(connection, long)) == 2


def test_a_job_with_no_time_is_the_earliest(store):
    write(store, job("old", started_at=1), job("new", started_at=2**62), job("untimed"))
    with store.reading() as connection:
        assert latest_conversations(connection, 1, None, 2) == ["old", "new"]
        assert next_alike(connection, "old", "conversation", None) == "new"


def test_numbers_have_64_bits_and_their_sum_is_an_integer(store):
    write(store, job("a", "pay", "ask"))
    with store.reading() as connection:
        assert find_jobs(connection, JobFilter(), limit=2**40, offset=2**40).jobs == []
        total = connection.scalar(select(func.sum(call_totals.c.calls)))
    assert (total, type(total)) == (2, int)


def test_a_search_of_the_trail_ignores_the_case_of_ascii_alone_and_has_no_wildcards(store):
    with store.writing() as connection:
        append_entry(connection, 10**18, "a", "job.erase", None, {"jobs": ["Ab", "É", "x\\y"]})
        nothing_else = {"actor": None, "action": None, "since": None, "limit": 0, "offset": 0}
        wanted = ["aB", "É", "x\\y", "é", "A_", "%", "\0"]
        found = [find_entries(connection, target=one, **nothing_else)[0] for one in wanted]
    assert found == [1, 1, 1, 0, 0, 0, 0]
