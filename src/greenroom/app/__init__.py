"""The operations: each use case, from a typed request to a typed result."""
