"""Run by their paths, in other processes. They import only the standard library."""
