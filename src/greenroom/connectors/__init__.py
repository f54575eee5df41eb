"""Clients of other programs."""
