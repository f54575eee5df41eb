"""A test run as people and CI read it."""
