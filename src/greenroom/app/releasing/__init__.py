"""Checking a revision for release, and keeping the sealed evidence."""
