"""Runs a plugin's cases as pytest's tests."""
