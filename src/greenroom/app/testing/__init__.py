"""Running cases: against recordings, or live."""
