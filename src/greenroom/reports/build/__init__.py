"""A flow's build, for its reviewer."""
