"""A comparison as Markdown, for a pull request. Users' text stands only in code blocks."""

from greenroom.evals.comparing.report import Comparison
from greenroom.reports.comparing import wording
from greenroom.reports.testing.summary import code_block

_FIRST_LINE = "<!-- greenroom compare -->"
MARKS = ("".join(_FIRST_LINE.split()),)


def render(report: Comparison) -> str:
    parts = [_FIRST_LINE, f"## Greenroom comparison: {wording.headline(report)}"]
    parts += [" ".join([report.summary, *wording.caveats(report)]), *wording.grounds(report)]
    sides = [f"Baseline: {report.baseline.label}", f"Draft:    {report.draft.label}"]
    parts.append(code_block([f"Agent:    {report.agent}", *sides] if report.agent else sides))
    if figures := [f"| {' | '.join(row)} |" for row in wording.figures(report)]:
        parts.append("\n".join(["| | Baseline | Draft |", "|---|--:|--:|", *figures]))
    cases = [
        f"{wording.change(row):<9}  {row.id}: "
        f"{wording.tallies(row.baseline)} → {wording.tallies(row.draft)}"
        for row in wording.worth_a_row(report)
    ]
    doubt = wording.behaviour_doubt(report)
    sections = {
        "Behaviour": [one.text for one in report.behaviour] + ([doubt] if doubt else []),
        "Cases that differ": cases,
        "Not measured": wording.left_out(report),
        "Notes": wording.notes(report),
    }
    parts += [f"### {title}\n\n{code_block(lines)}" for title, lines in sections.items() if lines]
    return "\n\n".join(parts) + "\n"
