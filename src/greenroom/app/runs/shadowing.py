"""Records what shadow rules would have said of a live job's calls."""

from collections.abc import Sequence

from sqlalchemy import Connection

from greenroom.core.access import ITSELF
from greenroom.core.job import Origin
from greenroom.policy.shadow import ShadowCall
from greenroom.runtime.journal import Entry, Start
from greenroom.runtime.shadow import fate_of
from greenroom.store import approvals, runs
from greenroom.store.audit import append_entry
from greenroom.store.shadow_calls import count_call


def record_fate(connection: Connection, start: Start, call: ShadowCall, now: int) -> None:
    """Replays, trials and tests never count."""
    if start.origin is not Origin.LIVE:
        return
    watch = call.watch
    details = {
        "function": watch.function,
        "class": watch.function_class,
        "agent": watch.agent,
        "would_have": [{"rule": v.rule, "decision": v.decision.value} for v in watch.verdicts],
        "happened": call.happened,
    }
    append_entry(connection, now, ITSELF, "toolpolicy.would_have", start.job, details)
    count_call(connection, call, now)


def record_unsettled(
    connection: Connection, start: Start, entries: Sequence[Entry], now: int
) -> None:
    """Of a job that ends while calls wait: they never run, whatever a person has said of them."""
    if not any(entry.watch for entry in entries):
        return
    stored, _ = runs.entries_of(connection, start.job)  # a stopped job's own may be behind
    answers = {one.id: one.status for one in approvals.approvals_of(connection, start.job)}
    by_call = {e.inside: answers.get(e.step.approval) for e in stored if e.step.approval}
    for entry in stored:
        if entry.watch:
            record_fate(connection, start, fate_of(entry, by_call.get(entry.key)), now)
