"""Says whom approvals and four eyes do not bind."""

from collections.abc import Iterator

from greenroom.app.doctor.examination import Examination, Finding

_MESSAGE = (
    "Approvals and four eyes bind only those who cannot open the store: whoever can is its owner."
)
_FOR_A_FILE = "Serve it from an account of its own, and give people tokens."
_FOR_A_SERVER = (
    "On PostgreSQL that is whoever has GREENROOM_DB, for every tenant, and the server's "
    "administrators. Give it only to edges and nodes, and give people tokens."
)


def check(examination: Examination) -> Iterator[Finding]:
    location = examination.context.tenant.location
    advice = _FOR_A_SERVER if location and location.file is None else _FOR_A_FILE
    yield Finding("store_owner", "note", f"{_MESSAGE} {advice}", examination.commands.here("serve"))
