"""Health checks, metrics and logs, the same for an edge and a node."""
