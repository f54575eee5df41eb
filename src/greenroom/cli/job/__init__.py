"""`greenroom job`: finished jobs, and those that still run."""
