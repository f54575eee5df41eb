"""No change request waits for approval."""

from collections.abc import Iterator

from greenroom.app.changes.catalogs import undone_in_files
from greenroom.app.doctor.examination import Examination, Finding
from greenroom.core.figures import moment
from greenroom.core.phrasing import shortened
from greenroom.store.changes import latest_changes


def check(examination: Examination) -> Iterator[Finding]:
    with examination.reading() as connection:
        pending = latest_changes(connection, "pending")
        undone = {one.id for one, _ in undone_in_files(examination.context, connection)}
    for one in (one for one in reversed(pending) if one.id not in undone):
        since = f"has waited since {moment(one.proposed_at)}"
        message = f"{one.id}, by {one.proposed_by}, {since}: {shortened(one.summary, 200)}"
        fix = examination.commands.here("change", "show", one.id)
        yield Finding("change_pending", "warning", message, fix)
