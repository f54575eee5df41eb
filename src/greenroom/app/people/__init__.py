"""Users, teams, tokens and signing in."""
