"""YAML and JSON text: read with its lines, written, and changed in place."""
