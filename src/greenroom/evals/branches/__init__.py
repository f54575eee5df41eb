"""Policy-path coverage: a plugin's decision branches, and those that its cases reached."""
