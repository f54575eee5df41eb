"""A process that hangs over a call's intent, and wakes when its job is another's."""

import time

from greenroom.app.runs.stored_journal import StoredJournal
from greenroom.store import runs
from tests.runtime.shop import Shop


def test_it_does_not_make_the_call(greenroom, monkeypatch):
    write = StoredJournal._write_in_turn

    def write_and_hang(self, commit):
        written = write(self, commit)
        if commit.entries[0].state == "intent":
            with self._store.writing() as connection:  # a successor comes and goes
                runs.release(connection, runs.take(connection, self._run, "other", 0), None)
            time.sleep(0.6)  # the hang itself
        return written

    monkeypatch.setattr(StoredJournal, "_write_in_turn", write_and_hang)
    shop = Shop(greenroom)
    shop.run_flow(("note", {"text": "late"}))

    assert shop.ledger == []
