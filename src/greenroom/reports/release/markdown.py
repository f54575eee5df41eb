"""A release for a pull request. Users' text stands only in code, where nothing is markup, a link
or a mention. It fits a comment, which holds 65,536 characters.

Its text is part of the report's schema, so that any later build can tell that it was edited.
"""

import re
from collections.abc import Sequence

from greenroom.core.figures import count
from greenroom.core.phrasing import shortened
from greenroom.reports.release import wording
from greenroom.reports.release.report import SCHEMA, ReleaseReport
from greenroom.reports.testing.summary import code_block
from greenroom.reports.testing.wording import visible

_MOST_LINES, _LONGEST_LINE = 15, 220


def render(report: ReleaseReport) -> str:
    parts = [f"<!-- {SCHEMA} -->", f"## Release check: {wording.headline(report).lower()}"]
    rows = ["| Check | Outcome | Found |", "|---|---|---|"]
    for check in report.checks:
        outcome = wording.outcome(check)
        outcome = f"**{outcome}: blocks**" if check.blocks else outcome
        rows.append(f"| {check.title} | {outcome} | {_cell(check.summary)} |")
    parts += [wording.detail(report), "\n".join(rows)]
    for check in report.checks:
        lines = [*(f"{one.subject}  {one.text}" for one in wording.amiss(check)), *check.notes]
        if lines or check.blocks:
            hint = f"{wording.capital(check.hint)}." if check.blocks else ""
            parts += [f"### {check.title}", _block(lines), hint]
    if listed := wording.unmeasured(report):
        whole_first = sorted(listed, key=lambda one: bool(one[1]))
        parts += ["### Not measured", _block([": ".join(filter(None, o)) for o in whole_first])]
    ties = [f"{name + ':':14}{value}" for name, value in wording.ties(report).items()]
    parts += ["### Tied to", _block(ties), _block(report.notes)]
    parts.append("`greenroom report verify release.json` checks this report against its rows.")
    return "\n\n".join(filter(None, parts)) + "\n"


def _block(lines: Sequence[str]) -> str:
    shown = [shortened(visible(" ".join(one.splitlines())), _LONGEST_LINE) for one in lines]
    more = len(lines) - _MOST_LINES
    rest = [f"… and {count(more, 'more line')} in release.json"] if more > 0 else []
    return code_block([*shown[:_MOST_LINES], *rest]) if lines else ""


def _cell(text: str) -> str:
    """Plain words and figures stand as they are."""
    text = shortened(visible(" ".join(text.split())), 400)
    if re.fullmatch(r"(?:[a-zA-Z0-9 ,;%()-]|[.:](?=[ 0-9]))*", text):
        return text
    return "`" + text.replace("`", "'").replace("\\", "/").replace("|", "\\|") + "`"
