"""A scorecard, as `report verify` knows it."""

from greenroom.authoring.corpus.scorecard import SCHEMA, Scorecard, recompute
from greenroom.core.sealed import RELEASE_EVIDENCE, ReportKind
from greenroom.reports.corpus.wording import headline

SCORECARD = ReportKind(
    schema=SCHEMA,
    name="scorecard",
    title="Corpus scorecard",
    type=Scorecard,
    retention=RELEASE_EVIDENCE,
    recompute=recompute,
    passed=lambda report: report.passed,
    summary=headline,
)
