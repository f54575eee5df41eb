"""The coverage report as one self-contained HTML page."""

from collections.abc import Sequence

from greenroom.coverage.report import Report, Snapshot
from greenroom.reports.chips import Chains
from greenroom.reports.coverage import wording
from greenroom.reports.drawings import history_chart, path_map
from greenroom.reports.templating import standalone


def render(report: Report, history: Sequence[Snapshot], *, title: str, generated_at: str) -> str:
    """`title` names what was measured, such as the plugin. `history` runs from the oldest."""
    return standalone(
        "coverage/page.html",
        title=title,
        generated_at=generated_at,
        history_chart=history_chart.draw(history),
        path_map=path_map.draw(report),
        **template_values(report),
    )


def template_values(report: Report) -> dict[str, object]:
    """What the templates in coverage/ need, besides the macros imported as `offer`."""
    return {
        "report": report,
        "parts": wording.named_parts(report),
        "formula": wording.formula(report),
        "rescaling": wording.rescaling(report),
        "basis": wording.basis(report),
        "chains": Chains(report.functions),
    }
