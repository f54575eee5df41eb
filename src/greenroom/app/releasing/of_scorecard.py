"""The rows of a corpus's scorecard, once it verifies."""

from greenroom.app.releasing.inputs import SentReport, unread
from greenroom.authoring.corpus.scorecard import SCHEMA, Scorecard
from greenroom.core.errors import GreenroomError
from greenroom.reports.release.checks.scorecard import FixtureRow, Scored
from greenroom.reports.sealed.verifying import verify


def scorecard(sent: SentReport | None, named: str | None, commit: str | None) -> Scored:
    if sent is None and not named:
        return Scored(skipped="no scorecard is named")
    if sent is None or sent.name not in sent.files:
        raise unread(named or "the scorecard", "scorecard")
    found, _, report = verify(sent.name, sent.files)
    if not found.ok:
        failed = [step.message for step in found.checks if step.outcome == "failed"]
        return Scored(sha256=found.sha256, flaws=[*failed, *map(str, found.flaws)])
    if not isinstance(report, Scorecard):
        raise GreenroomError.of("not-a-scorecard", f"{sent.name} is {found.schema}, not {SCHEMA}")
    made, variants = report.provenance, report.variant_summary
    return Scored(
        sha256=found.sha256,
        run_id=made.run_id,
        commit=made.commit,
        notes=[f"It was made at another commit, on {made.generated_at}."] * (made.commit != commit),
        lacks_variants=variants is not None and not variants.coverage.passed,
        rows=[
            FixtureRow(
                name=row.name,
                advisory=row.fixture_class == "advisory",
                mismatches=list(row.mismatches),
            )
            for row in report.rows
        ],
    )
