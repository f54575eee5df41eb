"""Turns trace files into jobs: a reader per container, a dialect per convention. Pure."""
