"""Each YAML example of an authored file is read by the product's own loader."""

import re
import textwrap

import pytest

from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.policy.reading import read_policy
from greenroom.spec.agent import Agent
from greenroom.spec.flow import read_flow
from greenroom.spec.load import PluginLoader
from greenroom.spec.validate import validate
from greenroom.spec.yaml.read import read_document
from tests.manual.pages import WRITTEN, blocks_of

OF_OTHER_PROGRAMS = re.compile(r"(?m)^(?:on|scrape_configs):")
LIMITS = Limits()


def has(text, keys):
    return re.search(f"(?m)^(?:{keys})", text)


def load(text):
    """A fragment gets the least that makes it a file."""
    loader = PluginLoader(LIMITS)
    if has(text, "steps:"):
        read_flow(read_document(text, "f", LIMITS, loader.problems), loader.problems)
    elif has(text, "model:|harness:|price:"):
        whole = text if has(text, "model:|harness:") else f"model: openai:gpt-4o\n{text}"
        validate(Agent, read_document(whole, "f", LIMITS, loader.problems), loader.problems)
    elif has(text, "rules:|egress:"):
        read_policy(text, "f", LIMITS, 0)
    elif has(text, "- {match:"):
        read_policy(f"rules:\n{textwrap.indent(text, '  ')}", "f", LIMITS, 0)
    elif has(text, "sources:|functions:"):
        loader.add_tools(text, "f")
    elif has(text, "capabilities:|failures:"):
        loader.add_map(text, "f")
    elif has(text, "id:|- id:"):
        loader.add_cases(text, "f")
    else:
        loader.add_about(text, "f")
    loader.finish()


EXAMPLES = [
    pytest.param(text, id=page)
    for page in WRITTEN
    for text in blocks_of(page, "yaml")
    if not OF_OTHER_PROGRAMS.search(text)
]


@pytest.mark.parametrize("text", EXAMPLES)
def test_it_loads_and_would_not_with_a_mistake(text):
    load(text)
    with pytest.raises(GreenroomError):
        load(text + ("- {nonsense: 1}\n" if text.startswith("- ") else "nonsense: 1\n"))
