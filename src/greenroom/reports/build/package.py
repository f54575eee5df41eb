"""The files of a flow's package. The same plugin gives the same bytes, and none holds a secret."""

import msgspec

from greenroom.authoring.build.report import QualityReport
from greenroom.authoring.build.subject import Subject
from greenroom.reports.build import markdown

QUALITY, REPORT, DRAWING, SOURCE = "quality.json", "report.md", "drawing.svg", "source"
_MOST_STEPS_DRAWN = 300  # the layout of more takes seconds


def package_of(report: QualityReport, subject: Subject | None, *, draw: bool) -> dict[str, str]:
    """Each text by its path. There is no subject when the plugin's files do not load."""
    files: dict[str, str] = {}
    withheld: list[str] = []
    if subject is not None:
        own = [subject.program.lines[name].file for name in subject.reached]
        withheld = [file for file in own if subject.secrets[file]]
        files = {f"{SOURCE}/{f}": subject.program.files[f] for f in own if f not in withheld}
        if draw and not withheld and len(list(subject.steps())) <= _MOST_STEPS_DRAWN:
            files[DRAWING] = _drawing(subject)
    quality = msgspec.json.format(msgspec.json.encode(report)).decode()
    readable = markdown.render(report, DRAWING if DRAWING in files else None, withheld)
    return {QUALITY: f"{quality}\n", REPORT: readable, **files}


def _drawing(subject: Subject) -> str:
    from greenroom.reports.explain.flow_chart import flow_chart  # few builds draw
    from greenroom.reports.explain.gather import flow_facts
    from greenroom.reports.explain.svg import drawn

    flow, functions = flow_facts(subject.program, subject.name)
    return drawn(flow_chart(flow, functions), f"The flow {subject.name}")
