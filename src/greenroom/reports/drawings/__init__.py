"""Inline SVG. Each module lays one drawing out; its template of the same name writes it."""
