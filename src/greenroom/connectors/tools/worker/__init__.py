"""The process in which a plugin's Python runs. It imports little, to start quickly."""
