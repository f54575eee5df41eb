"""The operations on the tool policy."""
