"""The doctor's findings."""

from starlette.responses import Response

from greenroom.app.doctor.examining import DoctorQuery, examine
from greenroom.reports import doctor_wording
from greenroom.server.studio.visit import Pages, Visit

pages = Pages()


@pages.get("/studio/doctor")
def doctor(visit: Visit) -> Response:
    found = visit.call(examine, DoctorQuery())
    return visit.page("studio/doctor.html", found=found, wording=doctor_wording)
