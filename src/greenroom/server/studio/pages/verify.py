"""Verify a sealed report of any kind, and read it."""

from starlette.responses import Response

from greenroom.app.sealing.verifying import SentFiles, verified
from greenroom.core.access import VIEW
from greenroom.core.errors import GreenroomError
from greenroom.reports.corpus import wording as corpus_wording
from greenroom.reports.release import wording
from greenroom.reports.sealed import wording as verifying
from greenroom.server.studio.visit import Pages, Visit

pages = Pages()
_PATH, _TEMPLATE = "/studio/verify", "studio/release/verify.html"


@pages.get(_PATH)
def form(visit: Visit) -> Response:
    return visit.page(_TEMPLATE, found=None)


@pages.post(_PATH, VIEW)
def verify(visit: Visit) -> Response:
    try:
        found, kind, report = verified(visit.context, SentFiles(files=visit.files()))
    except GreenroomError as error:
        return visit.page(_TEMPLATE, error, found=None)
    words = {"wording": wording, "verifying": verifying, "corpus_wording": corpus_wording}
    return visit.page(_TEMPLATE, None, found=found, kind=kind, report=report, **words)
