"""What the command and the studio say of the catalog."""

from greenroom.core.figures import count
from greenroom.core.function import ClassFrom

CLASS_FROM: dict[ClassFrom, str] = {
    "tools.yaml": "tools.yaml",
    "annotations": "MCP annotations",
    "mcp-defaults": "MCP's defaults",
    "method": "HTTP method",
    "name": "guessed from the name",
    "built-in": "built in",
}


def standing(size: int, guessed: int, doubtful: int) -> str:
    parts = [f"{n:,} {word}" for n, word in ((guessed, "guessed"), (doubtful, "doubtful")) if n]
    return f"{count(size, 'function')}: {' and '.join(parts) or 'none guessed or doubtful'}"
