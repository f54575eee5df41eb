"""The install gate: what a revision must show before it runs."""
