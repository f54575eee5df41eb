"""Two sides on the same cases: the paired test, the verdict, and what changed in words."""
