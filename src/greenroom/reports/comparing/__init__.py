"""A comparison, on cases or on traffic, as people read it."""
