"""The audit trail: its entries, its verification, and its downloads."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from starlette.responses import Response, StreamingResponse

from greenroom.app.audit import trail
from greenroom.app.audit.files import exported
from greenroom.core.access import VIEW_GOVERNANCE
from greenroom.core.errors import GreenroomError
from greenroom.server.studio.visit import Pages, Visit

PAGE_SIZE = 50
_MEDIA_TYPES = {"jsonl": "application/jsonl", "csv": "text/csv"}

pages = Pages()


class Download(Struct):
    format: Literal["jsonl", "csv"] = "jsonl"


@pages.get("/studio/audit", VIEW_GOVERNANCE)
def audit_page(visit: Visit) -> Response:
    try:
        query = visit.query_as(trail.AuditQuery, limit=PAGE_SIZE)
        found = visit.call(trail.list_entries, query)
    except GreenroomError as error:
        return visit.page("studio/audit/entries.html", error, found=None)
    return visit.page("studio/audit/entries.html", query=query, found=found)


@pages.get("/studio/audit/verify", VIEW_GOVERNANCE)
def verify_page(visit: Visit) -> Response:
    try:
        check = visit.query_as(trail.AuditCheck)
        verdict = visit.call(trail.verify_trail, check)
    except GreenroomError as error:
        return visit.page("studio/audit/verify.html", error, verdict=None)
    return visit.page("studio/audit/verify.html", verdict=verdict, saved=check.head)


@pages.get("/studio/audit/download", VIEW_GOVERNANCE)
def download(visit: Visit) -> Response:
    form = visit.query_as(Download).format
    headers = {"Content-Disposition": f'attachment; filename="audit.{form}"'}
    return StreamingResponse(_pieces(visit, form), 200, headers, _MEDIA_TYPES[form])


def _pieces(visit: Visit, form: Literal["jsonl", "csv"]) -> Iterator[str]:
    header = exported([], form)
    yield header
    after = 0
    while entries := visit.call(trail.export_entries, trail.AuditPage(after=after)).entries:
        yield exported(entries, form).removeprefix(header)
        after = entries[-1].number
