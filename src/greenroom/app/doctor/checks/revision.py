"""What runs is the newest revision that was saved."""

from collections.abc import Iterator

from greenroom.app.doctor.examination import Examination, Finding
from greenroom.store.installs import last_install
from greenroom.store.revisions import head_revision


def check(examination: Examination) -> Iterator[Finding]:
    with examination.reading() as connection:
        install, head = last_install(connection), head_revision(connection)
    if install and head and head != install[1]:
        # Only a note: after a rollback it is as it should be.
        message = f"Jobs run revision {install[1][:12]}, and the newest saved is {head[:12]}."
        fix = examination.commands.here("plugin", "install", head)
        yield Finding("revision_not_installed", "note", message, fix)
