"""Comparing a draft with its baseline on production jobs."""
