"""Starts harnesses, and serves each session its gateway and its gate."""

from greenroom.connectors.harness.live import LiveHarnesses

__all__ = ["LiveHarnesses"]
