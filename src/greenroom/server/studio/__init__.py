"""The studio: server-rendered pages over the table of operations."""
