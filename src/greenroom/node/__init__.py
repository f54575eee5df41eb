"""A node: the Temporal worker that runs one pool's jobs, for every tenant of its database."""
