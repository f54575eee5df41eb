"""`greenroom release`: running a check, and showing its report."""
