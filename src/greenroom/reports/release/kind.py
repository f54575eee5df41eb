"""The release report as a kind that is sealed and verified."""

from greenroom.core.sealed import RELEASE_EVIDENCE, ReportKind
from greenroom.reports.release import markdown, wording
from greenroom.reports.release.report import SCHEMA, ReleaseReport
from greenroom.reports.release.verdict import recompute


def _page(report: ReleaseReport) -> str:
    from greenroom.reports.templating import standalone

    page = standalone("release/page.html", report=report, wording=wording)
    return page.replace("<html", f"<!-- {SCHEMA} -->\n<html", 1)


RELEASE = ReportKind(
    schema=SCHEMA,
    name="release",
    title="Release report",
    type=ReleaseReport,
    retention=RELEASE_EVIDENCE,
    recompute=recompute,
    passed=lambda report: report.verdict == "passed",
    summary=lambda report: report.summary,
    renderings={".html": _page, ".md": markdown.render},
    fixed_forms=(".md",),
)
