"""Sealing a report with a sidecar of digests, and verifying one from its rows."""
