"""flows/*.yaml: steps in a fixed order, joined by expressions."""

from greenroom.core.diagnostic import Diagnostic
from greenroom.spec.flow.checks import FlowChecker
from greenroom.spec.flow.steps import Flow
from greenroom.spec.flow.walking import Reference, references
from greenroom.spec.validate import diagnostic_of, validate
from greenroom.spec.yaml.document import Document

__all__ = ["Flow", "Reference", "read_flow", "references"]


def read_flow(document: Document, problems: list[Diagnostic]) -> Flow | None:
    """The flow; or None, with what is wrong added to `problems`."""
    flow = validate(Flow, document, problems)
    if flow is None:
        return None
    mistakes = FlowChecker(flow, document).mistakes()
    found = [diagnostic_of(mistake, document, path) for path, mistake in mistakes]
    problems += found
    return None if found else flow
