"""Makes cases from jobs."""
