"""Live tools: Python functions, MCP servers, OpenAPI operations and commands."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from greenroom.connectors.tools.live import LiveTools

__all__ = ["LiveTools"]


def __getattr__(name: str) -> Any:
    """The worker lies in this package, and must start without loading the rest of it."""
    if name != "LiveTools":
        raise AttributeError(name)
    from greenroom.connectors.tools.live import LiveTools

    return LiveTools
