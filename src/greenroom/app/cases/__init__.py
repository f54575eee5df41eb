"""Keeping, reading, editing, importing and exporting cases."""
