"""Runs a corpus of fixtures from the caller's folder. It needs no store and no edge."""
