"""Quality coverage: how much of production behaviour the cases check. Pure."""
