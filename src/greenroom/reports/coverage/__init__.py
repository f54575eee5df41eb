"""The coverage report, in words and as a page."""
