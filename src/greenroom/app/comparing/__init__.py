"""Comparing a draft with its baseline."""
