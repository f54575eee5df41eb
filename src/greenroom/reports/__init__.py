"""Results as documents for people. Pure."""
