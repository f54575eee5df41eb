"""Matches the stored jobs against patterns that are new in map.yaml."""

import time

from greenroom.app.progress import Progress
from greenroom.spec.plugin import Plugin
from greenroom.store.database import Store
from greenroom.store.job_entry import Entry, decode_content
from greenroom.store.job_reader import stored_between
from greenroom.store.job_writer import write_jobs
from greenroom.store.text_rules import add_rules, known_rules, note_matched

_BATCH = 500


def match_new_patterns(store: Store, plugin: Plugin, progress: Progress) -> None:
    """Reads every job's content once for a new pattern. If it is stopped, it goes on next time."""
    rules = {rule for flag in plugin.map.failures.custom for rule in flag.text_rules}
    if not rules:
        return
    with store.reading() as connection:
        known = known_rules(connection)
    if not rules <= known.keys():
        with store.writing() as connection:
            add_rules(connection, rules, time.time_ns())
            known = known_rules(connection)
    behind = [rule for rule in rules if known[rule]]
    if not behind:
        return
    latest = max(known[rule] for rule in behind)
    with progress.stage("Matching new patterns", latest) as advance:
        for last in range(latest, 0, -_BATCH):
            before = max(last - _BATCH, 0)
            with store.writing() as connection:
                matching = []
                for stored in stored_between(connection, before + 1, last):
                    content = decode_content(stored.body)
                    if any(rule.find(content) is not None for rule in behind):
                        matching.append(Entry.of(stored.record()))
                write_jobs(connection, matching, time.time_ns())
                note_matched(connection, behind, before)
            advance(last - before)
