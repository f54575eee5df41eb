"""Sealed reports: where one came from, writing it, and verifying it."""
