"""What is in files and not in the database: a plugin, its commits, traces, and other tests."""
