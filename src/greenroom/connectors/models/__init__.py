"""Live models, through Pydantic AI's direct API."""

from greenroom.connectors.models.live import LiveModels

__all__ = ["LiveModels"]
