"""A comparison on a terminal."""

from collections.abc import Sequence

from greenroom.cli import output
from greenroom.cli.output import Line
from greenroom.core.phrasing import shortened
from greenroom.evals.comparing.report import Comparison
from greenroom.reports.comparing import wording

_STYLES = {"better": "green", "same": "", "worse": "red", "regressed": "bold red"}
_MOST_ROWS, _MOST_LINES = 40, 12


def print_comparison(report: Comparison) -> None:
    tone = "red" if report.got_worse else _STYLES.get(report.verdict, "yellow")
    output.say(
        (wording.headline(report), f"bold {tone}"),
        report.summary,
        *((line, "yellow") for line in wording.caveats(report)),
        *((line, "dim") for line in wording.grounds(report)),
        "",
        [("Baseline  ", "dim"), report.baseline.label],
        [("Draft     ", "dim"), report.draft.label],
    )
    if figures := wording.figures(report):
        output.say("")
        output.table(("", "Baseline", "Draft"), figures, right=[1, 2])
    _section("Behaviour", [one.text for one in report.behaviour])
    if doubt := wording.behaviour_doubt(report):
        output.say((f"  {doubt}", "dim"))
    _cases(report)
    _section("Not measured", wording.left_out(report))
    if notes := wording.notes(report):
        output.say("", *notes)
    if report.id:
        output.say((f"Stored as {report.id}.", "dim"))


def _section(title: str, lines: Sequence[str]) -> None:
    if lines:
        output.heading(title, _of(_MOST_LINES, len(lines)))
        output.say(*(f"  {line}" for line in lines[:_MOST_LINES]))


def _of(most: int, total: int) -> str:
    return f"{most} of {total:,}; --json has all" if total > most else ""


def _cases(report: Comparison) -> None:
    rows = wording.worth_a_row(report)
    if not rows:
        return
    output.heading("Cases that differ", _of(_MOST_ROWS, len(rows)))
    cells: list[list[Line]] = []
    for row in rows[:_MOST_ROWS]:
        change = wording.change(row)
        why = wording.why_it_fails(row.draft) if row.change == "worse" else None
        cells.append(
            [
                f"  {shortened(row.id, 60)}",
                wording.tallies(row.baseline),
                wording.tallies(row.draft),
                (change, _STYLES[change]),
                (shortened(why or "", 100), "dim"),
            ]
        )
    output.table(("  Case", "Baseline", "Draft", "", ""), cells)
