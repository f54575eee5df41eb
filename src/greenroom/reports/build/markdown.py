"""A build as Markdown. Users' text stands only in code blocks, where nothing is markup."""

from collections.abc import Sequence

from greenroom.authoring.build.report import SCHEMA, QualityReport
from greenroom.reports.build import wording
from greenroom.reports.testing.summary import code_block
from greenroom.reports.testing.wording import visible


def render(report: QualityReport, drawing: str | None, withheld: Sequence[str]) -> str:
    uses = report.uses
    parts = [f"<!-- {SCHEMA} -->", f"# `{report.flow}` {wording.headline(report)}"]
    if report.checks:
        rows = [
            f"| {one.title} | {wording.outcome(one)} | {wording.basis(one)} |"
            for one in wording.made(report)
        ]
        parts.append("\n".join(["| Check | Outcome | Basis |", "|---|---|---|", *rows]))
    if report.limits_not_set:
        keys = ", ".join(f"`{key}`" for key in report.limits_not_set)
        parts.append(f"Limits that plugin.yaml does not set: {keys}.")
    sections = {
        "Mistakes": [[wording.coded(one)] for one in report.failures],
        "Warnings": [[wording.coded(one)] for one in report.warnings],
        "Not measured": [[str(one)] for one in report.not_measured],
        "Operations": [
            [one.function, wording.class_of(one), one.request or "", f"by {', '.join(one.callers)}"]
            for one in uses.operations
        ],
        "Hosts": [[wording.host(one), f"for {one.through}"] for one in uses.hosts],
        "Credentials, by name": [
            [one.variable, f"as {one.used_as}", f"for {one.through}"] for one in uses.credentials
        ],
        "Left out of this package, as they hold a secret": [[file] for file in withheld],
    }
    for title, cells in sections.items():
        parts += [f"## {title}", code_block(_aligned(cells))] if cells else []
    parts += ["## Drawing", f"![The flow]({drawing})"] if drawing else []
    return "\n\n".join(parts) + "\n"


def _aligned(rows: list[list[str]]) -> list[str]:
    cells = [[visible(" ".join(cell.split())) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
