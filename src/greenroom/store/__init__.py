"""The database and the plugin's files."""
