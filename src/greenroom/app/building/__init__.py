"""Building flows, and writing their packages."""
