"""Greenroom: what a tool-using agent does in production that no test checks."""

__version__ = "0.1.0"
