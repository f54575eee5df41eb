"""The client of a Temporal server. Only `client` and `failures` need the extra `cluster`."""
