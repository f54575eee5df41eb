"""The audit trail's entries are as they were written."""

from collections.abc import Iterator

from greenroom.app.doctor.examination import Examination, Finding
from greenroom.core import audit
from greenroom.store.audit import all_entries, head_before

LATEST = 20_000  # entries


def check(examination: Examination) -> Iterator[Finding]:
    with examination.reading() as connection:
        start = (0, audit.START) if examination.thorough else head_before(connection, LATEST)
        verdict = audit.verify(all_entries(connection, after=start[0]), start=start)
    if start[0]:
        said = f"Only the latest {LATEST:,} entries; `greenroom audit verify` reads them all."
        examination.left_out.append(said)
    if verdict.problem:
        message = f"In the audit trail, {verdict.problem}. Export it, to compare with a backup."
        fix = examination.commands.here("audit", "export", "-o", "audit-broken.jsonl")
        yield Finding("audit_broken", "error", message, fix)
