"""`greenroom test`, and what it shows."""
