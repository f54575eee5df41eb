"""Says whom approvals and four eyes do not bind."""

from collections.abc import Iterator

from greenroom.app.doctor.examination import Examination, Finding

_MESSAGE = (
    "Approvals and four eyes bind only those who cannot open the store: whoever can is its owner. "
    "Serve it from an account of its own, and give people tokens."
)


def check(examination: Examination) -> Iterator[Finding]:
    yield Finding("store_owner", "note", _MESSAGE, examination.commands.here("serve"))
