"""An agent that is a program of its own: its session, and the steps read from its traffic."""
