"""A release report on a terminal."""

from collections.abc import Iterator, Sequence

from greenroom.cli import output
from greenroom.cli.output import Line
from greenroom.core.figures import moment, timestamp
from greenroom.core.phrasing import shortened
from greenroom.reports.release import wording
from greenroom.reports.release.checks.base import Check
from greenroom.reports.release.report import ReleaseReport
from greenroom.store.releases import Entry

_STYLES = {"Passed": "green", "Failed": "red", "Errored": "red", "Not measured": "yellow"}
_MOST_ROWS = 8


def print_report(report: ReleaseReport) -> None:
    style = "bold green" if report.verdict == "passed" else "bold red"
    output.say([(f"{wording.headline(report)}.", style), f" {wording.detail(report)}"], "")
    width = max(len(check.title) for check in report.checks)
    for check in report.checks:
        word = wording.outcome(check)
        outcome = (f"  {word:14}", _STYLES.get(word, ""))
        blocks = (" (blocks)" if check.blocks else "", "red")
        details = (f"{'':18}{line}" for line in _details(report, check))
        output.say([outcome, f"{check.title:{width}}  {check.summary}", blocks], *details)
    ties = wording.ties(report)
    output.say("", *((f"{name + ':':14}{ties[name]}", "dim") for name in ties if name != "Command"))
    for note in report.notes:
        output.complain("warning", note)


def _details(report: ReleaseReport, check: Check) -> Iterator[str]:
    rows = [f"{line.subject}: {line.text}" for line in wording.amiss(check)]
    left_out = (one for one in report.not_measured if one.check == check.name and one.what)
    rows += [f"{one.what}: not measured: {one.why}" for one in left_out]
    yield from (shortened(" ".join(row.split()), 300) for row in rows[:_MOST_ROWS])
    if len(rows) > _MOST_ROWS:
        yield f"and {len(rows) - _MOST_ROWS:,} more, in the report"
    yield from check.notes
    if check.blocks:
        yield check.hint


def print_list(entries: Sequence[Entry]) -> None:
    rows: list[list[Line]] = [
        [
            one.id,
            one.verdict or ("running" if one.status == "running" else "no result"),
            one.revision[:12],
            moment(timestamp(one.started_at)),
            one.started_by,
        ]
        for one in entries
    ]
    output.table(("Report", "Verdict", "Revision", "Checked", "By"), rows)
