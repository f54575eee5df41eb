"""Flows from text, and those of the docs."""

import re
from pathlib import Path

from greenroom.core.limits import Limits
from greenroom.spec.flow import read_flow
from greenroom.spec.yaml.read import read_document

_PAGE = Path(__file__).parents[1] / "docs/flows.md"
DOCUMENTED = dict(re.findall(r"```yaml\n# (\S+)\n(.*?)```", _PAGE.read_text(), re.DOTALL))


def read(text):
    """The flow, and its problems as text."""
    problems = []
    document = read_document(text, "f", Limits(), problems)
    flow = None if problems else read_flow(document, problems)
    return flow, [str(problem) for problem in problems]


def flow_of(text):
    flow, problems = read(text)
    assert problems == []
    return flow
