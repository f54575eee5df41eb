"""The catalog of functions: reading it, and confirming classes."""
