"""`greenroom coverage`: the report, its history, and the jobs to keep."""
