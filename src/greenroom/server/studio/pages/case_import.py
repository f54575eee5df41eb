"""Import other tools' tests as cases."""

from starlette.responses import Response

from greenroom.app.cases.sent_tests import SentTests, import_sent_tests
from greenroom.core.access import ADMINISTER
from greenroom.core.errors import GreenroomError
from greenroom.evals.foreign.spreadsheet import ROLES
from greenroom.server.studio.visit import Pages, Visit

pages = Pages()
_PATH, _TEMPLATE = "/studio/cases/import", "studio/cases/import.html"


@pages.get(_PATH, ADMINISTER)
def form(visit: Visit) -> Response:
    return visit.page(_TEMPLATE, result=None, roles=ROLES)


@pages.post(_PATH, ADMINISTER)
def import_tests(visit: Visit) -> Response:
    headers = {role: visit.form.get(f"column-{role}", "").strip() for role in ROLES}
    columns = [f"{role}={header}" for role, header in headers.items() if header]
    try:
        request = visit.form_as(SentTests, files=visit.files(), columns=columns)
        result = visit.call(import_sent_tests, request)
    except GreenroomError as error:
        return visit.page(_TEMPLATE, error, result=None, roles=ROLES)
    return visit.page(_TEMPLATE, result=result, roles=ROLES)
