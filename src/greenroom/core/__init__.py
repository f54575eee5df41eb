"""The types that every other package shares. Pure."""
