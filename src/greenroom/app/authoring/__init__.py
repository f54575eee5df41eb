"""Authoring a flow from a brief, and measuring how well a model does it."""
