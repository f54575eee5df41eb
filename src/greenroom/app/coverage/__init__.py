"""Measuring coverage, and finding the jobs that would raise it."""
