"""Rules, and what they would do, in words."""
