"""The operation that verifies a sealed report of any kind."""

from typing import Annotated

from msgspec import Meta

from greenroom.app.context import Context
from greenroom.app.operation import Request, operation
from greenroom.app.releasing.standing import claim_of, release_standing
from greenroom.core.access import VIEW
from greenroom.core.errors import ForbiddenError, GreenroomError
from greenroom.reports.release.report import ReleaseReport
from greenroom.reports.sealed.verifying import Step, Verification, Verified, verify


class SentFiles(Request):
    files: Annotated[dict[str, bytes], Meta(max_length=20)]  # the report's, by name


@operation("report.verify", VIEW)
def verify_report(context: Context, request: SentFiles) -> Verification:
    """Check a report's sidecar, and recompute each total and verdict from its rows. With
    `governance.read`, a release report is also held to the store. Nothing is kept."""
    return verified(context, request).verification


def verified(context: Context, request: SentFiles, *, whole_trail: bool = True) -> Verified:
    reports = [name for name in request.files if name.lower().endswith(".json")]
    if len(reports) != 1:
        fix = "give one report's JSON, with its .sha256 file and any other that lies beside it"
        raise GreenroomError.of("usage", f"{len(reports)} of the files are JSON", fix)
    found = verify(reports[0], request.files)
    if isinstance(found.report, ReleaseReport):
        claim = claim_of(found.report, found.verification, whole_trail=whole_trail)
        try:
            found.verification.add(release_standing(context, claim).checks)
        except ForbiddenError as error:
            found.verification.add([store_not_asked(error)])
    return found


def store_not_asked(error: GreenroomError) -> Step:
    why = error.diagnostics[0].message.replace(release_standing.name, "that")
    return Step("sealed", "not_measured", f"the store could not be asked: {why}")
