"""A corpus's results: their words, and their kinds of sealed report."""
