"""`greenroom keep`, and what it shows."""
