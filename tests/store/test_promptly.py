"""Short work is done on the loop, but the loop never waits for the store."""

import asyncio
import threading
from contextlib import closing

import pytest

from greenroom.store import sqlite
from greenroom.store.database import Store, is_postgres
from greenroom.store.promptly import promptly
from greenroom.store.settings import jobs_version, note_jobs_changed


def count(store, flush=False):
    """Returns whether it ran on the loop."""
    with store.writing(flush=flush) as connection:
        note_jobs_changed(connection)
    return threading.current_thread() is threading.main_thread()


def counted(store):
    with store.reading() as connection:
        return jobs_version(connection)


def test_only_an_embedded_store_is_written_on_the_loop(store):
    with store.reading() as connection:
        is_embedded = not is_postgres(connection)
    assert (asyncio.run(promptly(count, store)), counted(store)) == (is_embedded, 1)


@pytest.mark.parametrize("is_another_process", [False, True])
def test_the_loop_goes_on_while_another_writes(store, location, is_another_process):
    async def write_behind(other):
        with other.writing() as connection:
            note_jobs_changed(connection)
            behind = asyncio.create_task(promptly(count, store))
            assert not (await asyncio.wait([behind], timeout=0.1))[0]
        return await behind

    with closing(location.open()) as another:
        on_the_loop = asyncio.run(write_behind(another if is_another_process else store))
    assert (on_the_loop, counted(store)) == (False, 2)


def test_work_that_has_written_is_not_begun_again(store, monkeypatch):
    def write_twice():
        count(store)
        monkeypatch.setattr(store._backend, "_flushes_slowly", True, raising=False)
        count(store, flush=True)

    asyncio.run(promptly(write_twice))
    assert counted(store) == 2


def test_a_slow_disk_is_flushed_from_a_thread(tmp_path, monkeypatch):
    with closing(Store.open(tmp_path / "store.db")) as store:
        on_the_loop = []
        for slow_from in (0, 3600):
            monkeypatch.setattr(sqlite, "_SLOW_FLUSH_SECONDS", slow_from)
            count(store, flush=True)
            on_the_loop.append(asyncio.run(promptly(count, store, True)))
    assert on_the_loop == [False, True]


def test_endless_work_leaves_the_loop_to_others(store):
    async def race():
        other = asyncio.create_task(asyncio.sleep(0))
        for _ in range(50):
            await promptly(count, store)
        return other.done()

    assert asyncio.run(race())
