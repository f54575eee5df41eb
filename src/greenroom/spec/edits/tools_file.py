"""What the edits of tools.yaml, or of tools.json, share."""

import json
import re
from typing import Any

from greenroom.core.limits import Limits
from greenroom.spec.load import PluginLoader
from greenroom.spec.tools import ToolsFile


def laid_out_like(text: str, data: Any) -> str:
    """JSON with the indentation of `text`."""
    margin = re.search(r"(?m)^[ \t]+", text)
    return json.dumps(data, indent=margin[0] if margin else 2, ensure_ascii=False) + "\n"


def load_tools(text: str, file: str, limits: Limits) -> ToolsFile:
    loader = PluginLoader(limits)
    loader.add_tools(text, file)
    return loader.finish().tools
