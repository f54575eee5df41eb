"""One file for each code. Each has `check(review)`, which gives its findings."""
