"""Traces on their way into the store, from files or live."""
